// Package guard holds the rule of each guard, as a pure function.
//
// The webhook runs [Webhook], and the commands predict with all three. The admission policies in deploy/guard repeat
// [Keep] and [Refuses] in CEL.
package guard

import "github.com/hpa-handover/hpa-handover/transform"

// Kind names a guard. The zero value is none.
type Kind string

// The guards, by their folders in deploy/guard.
const (
	KindKeep    Kind = "keep"
	KindRefuse  Kind = "refuse"
	KindWebhook Kind = "webhook"
)

// Write is a deployer's write to a workload, as admission sees it.
type Write struct {
	// Creates is set if there is no live object. Otherwise Live is its count.
	Creates bool
	Live    int64
	// Asked is the count that the write would store, which is 1 if it has none.
	Asked int64
	// Defaulted is set if Asked may be the default: it is 1, or a Rollout has no count.
	Defaulted bool
	// GivesUp is set if the writer has let go of the field, so that nobody asked for the default.
	GivesUp bool

	// HandedOver is set if Argo CD writes a workload with our label. Initial is then its initial-replicas, or 0.
	HandedOver bool
	Initial    int64
	// ZeroEnds is set if the live count is a zero that this release must end.
	ZeroEnds bool

	// The rest only the webhook knows.

	// Exempt is set for a hook, a workload with mode: disabled, and one that has a controlling owner.
	Exempt bool
	// Autoscaled is set if a live autoscaler names the workload, or it has mode: enabled.
	Autoscaled bool
	// LeavesZero is set if one of those autoscalers scales up from no pods.
	LeavesZero bool
	// Reported is the most pods that one of them reports.
	Reported int64
	// Referenced is the count of the Deployment that a Rollout's workloadRef names.
	Referenced int64
}

// Reason is why a guard changes a write. The values are those of the webhook's metrics.
type Reason string

// The reasons.
const (
	// HandedOver keeps the live count of a workload with our label, zero included.
	HandedOver Reason = "handed-over"
	// Initial starts a workload with our label at its initial-replicas.
	Initial Reason = "initial-replicas"
	// Recreated starts a workload at the count that its autoscaler reports.
	Recreated Reason = "recreated"
	// WorkloadRef starts a Rollout at the count of the Deployment that it takes over from.
	WorkloadRef Reason = "workload-ref"
	// Autoscaled keeps the live count, and moves its claim to our field manager, which Argo CD's diff then ignores.
	Autoscaled Reason = "autoscaled"
	// FieldRemoved keeps the live count, and takes no claim: one would hide Git's later counts from the diff.
	FieldRemoved Reason = "field-removed"
)

// Reasons returns every reason.
func Reasons() []Reason {
	return []Reason{HandedOver, Initial, Recreated, WorkloadRef, Autoscaled, FieldRemoved}
}

// Decision is the count that is stored. Reason is empty if that is what the writer asked for.
type Decision struct {
	Count  int64
	Reason Reason
}

func (w Write) untouched() Decision { return Decision{Count: w.Asked} }

func (w Write) set(count int64, reason Reason) Decision {
	if count == w.Asked {
		return w.untouched()
	}
	return Decision{count, reason}
}

// Keep is the keep guard's rule.
func Keep(w Write) Decision {
	starts := w.Creates || w.ZeroEnds
	switch {
	case !w.HandedOver:
	// With no claim on a zero, a sync that skips the hook leaves the zero in place.
	case starts && w.Initial > 0 && (w.Defaulted || w.ZeroEnds && w.Asked == 0):
		return w.set(w.Initial, Initial)
	case !starts && w.Defaulted:
		return w.set(w.Live, HandedOver)
	}
	return w.untouched()
}

// Refuses is the refuse guard's rule.
func Refuses(w Write) bool { return w.HandedOver && w.Defaulted && !w.Creates && w.Live > 1 }

// Webhook is the webhook's rule. For a workload without our label, the count is never below what the writer asked.
func Webhook(w Write) Decision {
	d := Keep(w)
	switch {
	case w.Exempt, transform.Parks(w.Asked, w.LeavesZero):
		return d
	case w.Creates && w.Reported > max(d.Count, w.Referenced):
		return Decision{w.Reported, Recreated}
	case w.Creates && w.Referenced > d.Count:
		return Decision{w.Referenced, WorkloadRef}
	case w.Creates, d.Reason != "", w.Asked >= w.Live:
		return d
	case w.Autoscaled:
		return Decision{w.Live, Autoscaled}
	case w.GivesUp:
		return Decision{w.Live, FieldRemoved}
	}
	return d
}
