package transform

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ZeroRule says what a release does to a handed-over workload that it finds at zero. An HPA never leaves zero, so
// a zero whose writer is gone would last for good. The zero value knows nothing of the release, and ends only Git's.
type ZeroRule string

// The rules. None ends the zero of a person, of Flagger or of a downscaler.
const (
	// ZeroKeep ends no zero: the autoscaler leaves zero itself, or a Rollout still scales the workload down.
	ZeroKeep ZeroRule = "keep"
	// ZeroPaused is for a paused ScaledObject. It is ZeroStart, but KEDA's zero stays.
	ZeroPaused ZeroRule = "paused"
	// ZeroExternal is for an autoscaler outside the source, which may be the one that wrote the zero. It ends the
	// zero of Git, of Argo Rollouts, and of a ScaledObject that the source held until now.
	ZeroExternal ZeroRule = "external"
	// ZeroStart ends the zero of Git, KEDA, Argo Rollouts or an HPA, because none of them would end it any more.
	ZeroStart ZeroRule = "start"
)

// ZeroRule returns the rule for a workload that is handed over.
func (d Decision) ZeroRule() ZeroRule {
	switch {
	case d.LeavesZero() || d.ScaledDownBy != nil:
		return ZeroKeep
	case len(d.Autoscalers) == 0:
		return ZeroExternal
	case slices.ContainsFunc(d.Autoscalers, func(a Autoscaler) bool { return a.Paused }):
		return ZeroPaused
	}
	return ZeroStart
}

// startingAutoscaler returns the autoscaler that the hook asks for when a zero has no owner: if it does not exist
// yet, the zero is older than it is.
func (d Decision) startingAutoscaler() (Ref, bool) {
	if d.ZeroRule() != ZeroStart {
		return Ref{}, false
	}
	ref := d.Autoscalers[0].Ref
	if ref.Group == "extensions" {
		ref.Group = "autoscaling"
	}
	// In a Role, an empty name would stand for no object in particular.
	return ref, ref.Name != ""
}

// ZeroRuleOf reads the rule from the annotations of a workload that is handed over.
func ZeroRuleOf(annotations map[string]string) ZeroRule {
	if rule := annotations[AnnotationAtZero]; rule != "" {
		return ZeroRule(rule)
	}
	return usualZeroRule(annotations[AnnotationAutoscaler])
}

// usualZeroRule spares most workloads AnnotationAtZero, which would turn their apps OutOfSync at an upgrade.
func usualZeroRule(scaledBy string) ZeroRule {
	switch {
	case NamesKEDA(scaledBy):
		return ZeroKeep
	case scaledBy == External:
		return ZeroExternal
	}
	return ZeroStart
}

// NamesKEDA reports whether a value of AnnotationAutoscaler has a ScaledObject or an HTTPScaledObject.
func NamesKEDA(scaledBy string) bool { return strings.Contains(scaledBy, "ScaledObject/") }

// WorkloadRef is an Argo Rollout's reference to the Deployment that holds its pod template.
type WorkloadRef struct {
	Deployment Ref
	// ScalesDown is set if the Rollout takes the Deployment to zero, once its own first revision is healthy.
	ScalesDown bool
}

// ReadWorkloadRef returns false unless obj is a Rollout that refers to a Deployment. An object with no namespace
// is in the given one.
func ReadWorkloadRef(obj *unstructured.Unstructured, namespace string) (WorkloadRef, bool) {
	ref, _ := field(obj.Object, "spec", "workloadRef").(spec)
	if text(ref, "kind") != "Deployment" {
		return WorkloadRef{}, false
	}
	rollout, scaleDown := RefOf(obj, namespace), text(ref, "scaleDown")
	return WorkloadRef{
		Deployment: Ref{Group: "apps", Kind: "Deployment", Namespace: rollout.Namespace, Name: text(ref, "name")},
		ScalesDown: scaleDown == "onsuccess" || scaleDown == "progressively",
	}, rollout.IsRollout()
}
