package predict

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Aftermath is a write to the scale subresource that a sync sets off in another controller. No guard sees it.
type Aftermath struct {
	Cause Cause
	// By is the autoscaler that writes. It is zero for the Rollout that had replaced the workload.
	By transform.Ref
	// Count is nil if it was not read, or depends on a race.
	Count *int64
}

// Settled is the count once the aftermath is over, as far as that is known.
func (p Prediction) Settled() int64 {
	count := p.Count
	for _, write := range p.Aftermath {
		count = min(count, ptr.Deref(write.Count, count))
	}
	return count
}

func (in Input) aftermath(p Prediction) []Aftermath {
	var writes []Aftermath
	if by, returns := in.zeroReturns(p); returns {
		writes = append(writes, Aftermath{Cause: ZeroReturns, By: by})
	}
	for _, a := range in.Autoscalers {
		if in.restoresFewer(a, p.Count) {
			writes = append(writes, Aftermath{Cause: KEDARestores, By: a.Ref, Count: a.OriginalCount})
		}
	}
	return writes
}

// zeroReturns is for a workload that starts while what took it to zero is still running.
func (in Input) zeroReturns(p Prediction) (by transform.Ref, returns bool) {
	// Only the manifests show whether that zero is still meant.
	if in.Inferred || in.ZeroRule() == transform.ZeroKeep {
		return transform.Ref{}, false
	}
	for _, a := range slices.Backward(in.Autoscalers) {
		if a.Change == Removed && a.Prune == argocd.PruneLast && a.Idles && (in.Assumed || p.Live == 0) {
			return a.Ref, true
		}
	}
	return transform.Ref{}, p.Claims.Zero == claim.ZeroByRollouts && in.Policy().Prune(nil) != argocd.PruneFirst
}

// restoresFewer follows KEDA's finalizer, which may write after the apply, whenever the prune began.
// https://github.com/kedacore/keda/blob/v2.21.0/controllers/keda/scaledobject_finalizer.go#L50
func (in Input) restoresFewer(a Autoscaler, count int64) bool {
	switch {
	case a.Change != Removed || a.Prune == argocd.PruneNever || !a.RestoresCount:
		return false
	case a.OriginalCount != nil:
		return *a.OriginalCount < count
	}
	startedAtOne := in.Live != nil && HandedOver(in.Live) && !in.KeepsCount()
	return startedAtOne || in.Autoscaled()
}
