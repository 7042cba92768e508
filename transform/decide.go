package transform

import (
	"errors"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Exempt returns why obj keeps its own count whatever scales it: ReasonHook or ReasonDisabled.
func Exempt(obj *unstructured.Unstructured) (Reason, bool) {
	switch {
	case IsHook(obj):
		return ReasonHook, true
	case annotation(obj, AnnotationMode) == ModeDisabled:
		return ReasonDisabled, true
	}
	return "", false
}

// Parks reports whether a manifest's count parks its workload: it is 0, and no autoscaler would leave zero.
func Parks(replicas int64, leavesZero bool) bool { return replicas == 0 && !leavesZero }

// decide returns false for an object that is not a workload: it is of another kind, and nothing names it.
func decide(obj *unstructured.Unstructured, i int, m matching) (Decision, bool, error) {
	mode := field(obj.Object, "metadata", "annotations", AnnotationMode)
	if mode != nil && mode != ModeEnabled && mode != ModeDisabled {
		return Decision{}, false, fmt.Errorf("annotation %s is %q; set it to %q or %q, or remove it",
			AnnotationMode, fmt.Sprint(mode), ModeEnabled, ModeDisabled)
	}
	replicas := field(obj.Object, "spec", "replicas")
	// Our own output must stay handed over when it is piped in again without the targets that produced it.
	handedOver := replicas == nil && label(obj, LabelAutoscaled) == "true" && annotation(obj, AnnotationAutoscaler) == External
	d := Decision{
		Workload:     m.refs[i],
		Index:        i,
		Autoscalers:  m.working[i],
		Broken:       m.broken[i],
		ScaledDownBy: m.scaledDown[m.refs[i].Canonical()],
		External:     m.targeted[i] || mode == ModeEnabled || handedOver,
	}
	if n, ok := count(replicas); ok {
		d.Replicas = &n
	}
	_, supported := WorkloadKind(d.Workload)
	named := d.Autoscaled() || len(d.Broken) > 0
	exemption, exempt := Exempt(obj)

	switch {
	case !supported && !named:
		return Decision{}, false, nil
	case exempt:
		d.Outcome, d.Reason = LeftAlone, exemption
	case !named:
		d.Outcome, d.Reason = LeftAlone, ReasonNotAutoscaled
	case !d.Autoscaled():
		d.Outcome, d.Reason = Skipped, ReasonBrokenReference
	case !supported:
		d.Outcome, d.Reason = Skipped, ReasonUnsupportedKind
	case HasSyncOption(obj, "Replace=true"):
		d.Outcome, d.Reason = Skipped, ReasonReplace
	case d.Replicas != nil && Parks(*d.Replicas, d.LeavesZero()):
		d.Outcome, d.Reason = LeftAlone, ReasonParked
	case replicas != nil && d.Replicas == nil:
		return Decision{}, false, errors.New("spec.replicas is not a count; write a whole number of 0 or more, without quotes")
	case d.Workload.Name == "":
		return Decision{}, false, errors.New("it has no metadata.name, so the hook cannot find it; give it one")
	default:
		d.Outcome, d.Reason = HandedOver, ReasonAutoscaled
		var err error
		if d.InitialReplicas, err = initialReplicas(obj, d); err != nil {
			return Decision{}, false, err
		}
	}
	return d, true, nil
}

func initialReplicas(obj *unstructured.Unstructured, d Decision) (int64, error) {
	var n int64
	if d.Replicas != nil {
		n = *d.Replicas
	} else if existing := field(obj.Object, "metadata", "annotations", AnnotationInitialReplicas); existing != nil {
		n, err := strconv.ParseUint(fmt.Sprint(existing), 10, 31)
		if err != nil {
			return 0, fmt.Errorf("annotation %s is %q; set it to a whole number, or remove it", AnnotationInitialReplicas, fmt.Sprint(existing))
		}
		return max(int64(n), 1), nil
	}
	for _, a := range d.Autoscalers {
		if a.Max > 0 {
			n = min(n, a.Max)
		}
	}
	for _, a := range d.Autoscalers {
		n = max(n, a.Min)
	}
	return max(n, 1), nil
}
