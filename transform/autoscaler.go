package transform

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Autoscaler is an object that sets a workload's count.
type Autoscaler struct {
	Ref
	// Index is its place in the input of Apply.
	Index int
	// Target is the workload as the autoscaler's own controller reads the reference.
	Target Ref
	// Min and Max are its range. A Max of 0 is unknown.
	Min, Max int64
	// LeavesZero is set when it is known to scale up a workload that has no pods.
	LeavesZero bool
	// Paused is set for a ScaledObject whose annotations stop KEDA from adding pods.
	Paused bool
	// Idles is set if it takes the workload to zero when there is no load.
	Idles bool
	// RestoresCount is set for a ScaledObject whose deletion sets the workload back to the count that KEDA first saw.
	RestoresCount bool
}

type spec = map[string]any

// autoscalerKinds says how each kind's spec is read. A reader returns false for an object that only watches.
var autoscalerKinds = []struct {
	Kind
	read func(spec) (Autoscaler, bool)
}{
	{kind("autoscaling", "HorizontalPodAutoscaler", "horizontalpodautoscalers"), readHPA},
	{kind("extensions", "HorizontalPodAutoscaler", "horizontalpodautoscalers"), readHPA},
	{kind("keda.sh", "ScaledObject", "scaledobjects"), func(s spec) (Autoscaler, bool) {
		return readKEDA(s, s["minReplicaCount"], s["maxReplicaCount"]), true
	}},
	{kind("http.keda.sh", "HTTPScaledObject", "httpscaledobjects"), func(s spec) (Autoscaler, bool) {
		return readKEDA(s, field(s, "replicas", "min"), field(s, "replicas", "max")), true
	}},
	{kind("datadoghq.com", "WatermarkPodAutoscaler", "watermarkpodautoscalers"), func(s spec) (Autoscaler, bool) {
		return ranged(s["scaleTargetRef"], s), s["dryRun"] != true
	}},
	{kind("datadoghq.com", "DatadogPodAutoscaler", "datadogpodautoscalers"), func(s spec) (Autoscaler, bool) {
		// The mode is in applyPolicy from v1alpha2 on, and in policy before.
		mode := cmp.Or(text(s, "applyPolicy", "mode"), text(s, "policy", "applyMode"))
		return ranged(s["targetRef"], s["constraints"]), mode != "Preview"
	}},
	{kind("autoscaling.gke.io", "MultidimPodAutoscaler", "multidimpodautoscalers"), func(s spec) (Autoscaler, bool) {
		return ranged(s["scaleTargetRef"], field(s, "constraints", "global")), true
	}},
	{kind("custompodautoscaler.com", "CustomPodAutoscaler", "custompodautoscalers"), readCustom},
}

// AutoscalerKinds returns the kinds that ReadAutoscaler knows.
func AutoscalerKinds() []Kind {
	kinds := make([]Kind, len(autoscalerKinds))
	for i, k := range autoscalerKinds {
		kinds[i] = k.Kind
	}
	return kinds
}

// IsAutoscalerKind reports whether r is of one of the [AutoscalerKinds].
func IsAutoscalerKind(r Ref) bool {
	for _, k := range autoscalerKinds {
		if k.Group == r.Group && k.Kind.Kind == r.Kind {
			return true
		}
	}
	return false
}

// ReadAutoscaler returns false unless obj is an autoscaler that writes a count. An object with no namespace is
// in the given one.
func ReadAutoscaler(obj *unstructured.Unstructured, namespace string) (Autoscaler, bool) {
	ref := RefOf(obj, namespace)
	for _, k := range autoscalerKinds {
		if k.Kind.Kind != ref.Kind || k.Group != ref.Group {
			continue
		}
		s, _ := obj.Object["spec"].(spec)
		a, active := k.read(s)
		a.Ref, a.Target.Namespace = ref, ref.Namespace
		switch ref.Kind {
		case "ScaledObject":
			a.Paused = isPaused(obj)
			a.LeavesZero = !a.Paused
		case "HTTPScaledObject":
			// The add-on then only counts requests, for a ScaledObject of the user's own.
			active = annotation(obj, "httpscaledobject.keda.sh/skip-scaledobject-creation") != "true"
		}
		return a, active
	}
	return Autoscaler{}, false
}

// isPaused follows KEDA's apis/keda/v1alpha1/scaledobject_types.go, where a value that is no boolean counts as true.
func isPaused(obj *unstructured.Unstructured) bool {
	value := func(name string) any {
		return field(obj.Object, "metadata", "annotations", "autoscaling.keda.sh/"+name)
	}
	if replicas := value("paused-replicas"); replicas != nil {
		// KEDA itself takes the workload to any other count.
		n, _ := strconv.Atoi(fmt.Sprint(replicas))
		return n <= 0
	}
	return slices.ContainsFunc([]any{value("paused"), value("paused-scale-out")}, func(flag any) bool {
		on, err := strconv.ParseBool(fmt.Sprint(flag))
		return flag != nil && (on || err != nil)
	})
}

func readHPA(s spec) (Autoscaler, bool) {
	a := ranged(s["scaleTargetRef"], s)
	// The controller stands down at zero pods unless minReplicas is 0, which only HPAScaleToZero admits.
	a.LeavesZero, a.Idles = a.Min == 0, a.Min == 0
	return a, true
}

func readKEDA(s spec, minimum, maximum any) Autoscaler {
	ref, _ := s["scaleTargetRef"].(spec)
	return Autoscaler{
		Target: Ref{
			Group: groupOf(cmp.Or(text(ref, "apiVersion"), "apps/v1")),
			Kind:  cmp.Or(text(ref, "kind"), "Deployment"),
			// The HTTP add-on called the name "deployment" before 0.7.
			Name: cmp.Or(text(ref, "name"), text(ref, "deployment")),
		},
		Min:           countOr(minimum, 0),
		Max:           countOr(maximum, 100),
		LeavesZero:    true,
		Idles:         countOr(minimum, 0) == 0 || s["idleReplicaCount"] != nil,
		RestoresCount: field(s, "advanced", "restoreToOriginalReplicaCount") == true,
	}
}

// readCustom finds the range in config, a list of names with string values.
func readCustom(s spec) (Autoscaler, bool) {
	limits := spec{}
	config, _ := s["config"].([]any)
	for _, item := range config {
		entry, _ := item.(spec)
		if n, err := strconv.ParseInt(text(entry, "value"), 10, 32); err == nil {
			limits[text(entry, "name")] = n
		}
	}
	return ranged(s["scaleTargetRef"], limits), true
}

// ranged reads a cross-version object reference, and the object that holds minReplicas and maxReplicas.
func ranged(reference, limits any) Autoscaler {
	ref, _ := reference.(spec)
	l, _ := limits.(spec)
	return Autoscaler{
		Target: Ref{Group: groupOf(text(ref, "apiVersion")), Kind: text(ref, "kind"), Name: text(ref, "name")},
		Min:    countOr(l["minReplicas"], 1),
		Max:    countOr(l["maxReplicas"], 0),
	}
}

func countOr(v any, fallback int64) int64 {
	if n, ok := count(v); ok {
		return n
	}
	return fallback
}
