// Package guard holds the rule of each guard, as pure functions.
//
// The webhook runs [Webhook] on each write, and its reconciler runs [Settle] on what the write left open. The commands
// predict with the same functions. The admission policies in deploy/guard repeat [Keep] and [Refuses] in CEL.
package guard

import "github.com/hpa-handover/hpa-handover/internal/claim"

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

	// Explicit is set if the write shows that its manifest has the count. Helm 3 and Replace show neither this nor GivesUp.
	Explicit bool
	// Releases is set if the write changes the spec, apart from the count.
	Releases bool
	DryRun   bool
	// NoClaim is set if the webhook cannot take the count's claim from the deployer.
	NoClaim bool

	// Exempt is set for a hook, a workload with mode: disabled, and one that has a controlling owner.
	Exempt bool
	// Enabled is set for a workload with mode: enabled.
	Enabled bool
	// Setter is who set the live count, and Record is the live object's.
	Setter claim.Setter
	Record claim.Record
	// Scaling is what the cache has now, and Lately what it had within the last grace.
	Scaling, Lately Scaling
	// Referenced is the count of the Deployment that a Rollout's workloadRef names.
	Referenced int64
}

// Scaling is what a workload's autoscalers say. The zero value is a workload with none.
type Scaling struct {
	// Names has Kind/name for each of them, sorted.
	Names []string
	// LeavesZero is set if one of them scales up from no pods. Paused is set if one is a paused ScaledObject.
	LeavesZero, Paused bool
	// Reported is the most pods that one of them reports.
	Reported int64
}

// Any reports whether there is an autoscaler.
func (s Scaling) Any() bool { return len(s.Names) > 0 }

func (s Scaling) ownsZero() bool { return s.LeavesZero || s.Paused }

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
	// FallsToOne keeps the live count for a while, because the write does not show whether it drops the field.
	FallsToOne Reason = "falls-to-one"
)

// Reasons returns every reason.
func Reasons() []Reason {
	return []Reason{HandedOver, Initial, Recreated, WorkloadRef, Autoscaled, FieldRemoved, FallsToOne}
}

// Decision is the count that is stored. Reason is empty if that is what the writer asked for.
type Decision struct {
	Count  int64
	Reason Reason
	// Record is the one to store. It is nil where the workload's metadata stays as it was written.
	Record *claim.Record
}

func (w Write) untouched() Decision { return Decision{Count: w.Asked} }

func (w Write) set(count int64, reason Reason) Decision {
	if count == w.Asked {
		return w.untouched()
	}
	return Decision{Count: count, Reason: reason}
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
