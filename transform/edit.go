package transform

import (
	"fmt"
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// edit returns obj as d wants it. It copies each map that it changes: through a YAML anchor, a workload's labels
// can be the very map that is its selector.
func edit(obj *unstructured.Unstructured, d Decision) (*unstructured.Unstructured, error) {
	// An empty value removes the key, so that marks from an earlier run never outlive their decision.
	labels := map[string]string{LabelAutoscaled: ""}
	annotations := map[string]string{AnnotationAutoscaler: "", AnnotationAtZero: "", AnnotationSkipped: ""}
	out := maps.Clone(obj.Object)

	switch d.Outcome {
	case HandedOver:
		labels[LabelAutoscaled] = "true"
		annotations[AnnotationAutoscaler] = d.ScaledBy()
		annotations[AnnotationInitialReplicas] = strconv.FormatInt(d.InitialReplicas, 10)
		if rule := d.ZeroRule(); rule != usualZeroRule(d.ScaledBy()) {
			annotations[AnnotationAtZero] = string(rule)
		}
		if s, ok := out["spec"].(spec); ok {
			s = maps.Clone(s)
			delete(s, "replicas")
			out["spec"] = s
		}
	case Skipped:
		annotations[AnnotationSkipped] = d.Why()
	case LeftAlone:
		if label(obj, LabelAutoscaled) == "" && annotation(obj, AnnotationSkipped) == "" {
			return obj, nil
		}
	}

	metadata, _ := out["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	out["metadata"] = metadata
	if err := setKeys(metadata, "labels", labels); err != nil {
		return nil, err
	}
	if err := setKeys(metadata, "annotations", annotations); err != nil {
		return nil, err
	}
	return &unstructured.Unstructured{Object: out}, nil
}

func setKeys(metadata map[string]any, name string, values map[string]string) error {
	before, ok := metadata[name].(map[string]any)
	if !ok && metadata[name] != nil {
		return fmt.Errorf("metadata.%s is not a map; write it as key: value pairs", name)
	}
	after := make(map[string]any, len(before)+len(values))
	maps.Copy(after, before)
	for key, value := range values {
		if value == "" {
			delete(after, key)
		} else {
			after[key] = value
		}
	}
	if len(after) > 0 {
		metadata[name] = after
	} else if len(before) > 0 {
		delete(metadata, name)
	}
	return nil
}
