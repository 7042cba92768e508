package guard

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
)

// Stored is a workload between writes, as the reconciler sees it.
type Stored struct {
	*Object
	Scaling Scaling
	// Deployers are those that the object was read with.
	Deployers deployer.Table
}

// Action is what the reconciler does next.
type Action string

// The actions.
const (
	// Nothing is left to do until something changes. Wait looks again later.
	Nothing Action = "nothing"
	Wait    Action = "wait"
	// Close ends the settling, and leaves the count and its claims.
	Close Action = "close"
	// Scale gives the workload the count that Git asked for. HandBack follows it.
	Scale Action = "scale"
	// HandBack drops the reconciler's claim, on which a server-side apply with no force would fail.
	HandBack Action = "hand-back"
	// Retire leaves the count, and drops the claims that hide it from Argo CD's diff.
	Retire Action = "retire"
	// Reopen has the workload settle. Only [Stored.Pruned] asks for it.
	Reopen Action = "reopen"
)

// Step is an action, with the count for Scale.
type Step struct {
	Action Action
	Count  int64
}

// Settle finishes what [Webhook] could not know. It is level-triggered: a reconciler that starts anew only waits
// for the grace again.
func Settle(s Stored, waited Waited) Step {
	record, setter := s.Claims.Record, s.Claims.Setter
	switch {
	case setter == claim.ByReconciler:
		return Step{Action: HandBack}
	case !record.Settling:
		return s.retire(waited)
	case !setter.Hidden():
		// A person has set the count since the release, and wins.
		return Step{Action: Close}
	case s.missedARelease(s.Deployers):
		return Step{Action: Close}
	}
	count, owes := owed(record.Asked, s.Count())
	// An autoscaler has come, and it cannot scale up from this zero.
	stranded := s.Count() == 0 && s.Scaling.Any()
	switch {
	case !owes, s.Scaled() && waited.Rollout:
		return Step{Action: Close}
	case s.Scaled(), !stranded && !waited.Both():
		return Step{Action: Wait}
	case count == s.Count():
		return Step{Action: HandBack}
	}
	return Step{Action: Scale, Count: count}
}

// retire is for an autoscaler that went with no release. That is a person who pins the count.
func (s Stored) retire(waited Waited) Step {
	switch {
	case !s.Claims.Setter.Hidden(), s.Scaled():
		return Step{Action: Nothing}
	case !waited.Both():
		return Step{Action: Wait}
	}
	return Step{Action: Retire}
}

// Pruned is for a workload whose autoscaler has gone just after an apply that changed nothing, and so left no mark.
// That apply was a release which removes only the autoscaler.
func (s Stored) Pruned() Step {
	_, owes := owed(s.Claims.Record.Asked, s.Count())
	if owes && !s.Claims.Record.Settling && s.Claims.Setter.Hidden() {
		return Step{Action: Reopen}
	}
	return Step{Action: Nothing}
}

// Scaled reports whether something looks after the count.
func (s Stored) Scaled() bool {
	ask := claim.AskUnknown
	if s.Claims.Record.Settling {
		ask = s.Claims.Record.Asked
	}
	return scales(s.Scaling, enabled(&s.ObjectMeta), ask, s.Count())
}

// Marks returns the metadata that an action leaves, for any but Scale.
func (s Stored) Marks(action Action, now *metav1.Time) (claim.Marks, error) {
	marks, record := s.Workload.Marks(), s.Claims.Record
	if s.missedARelease(s.Deployers) {
		record.Asked = claim.AskUnknown
	}
	record.Settling, record.Release = action == Reopen, releaseOf(s.ManagedFields, s.Deployers)
	if action == HandBack || action == Retire {
		record.Kept, record.Pinned = nil, nil
		if action == Retire {
			record.Pinned = new(s.Count())
		}
		drops := func(o claim.Owner) bool {
			setter := s.Claims.SetterOf(o)
			return setter.Hidden() || setter == claim.ByReconciler
		}
		var err error
		marks.ManagedFields, err = claim.Disown(s.ManagedFields, drops)
		if err != nil {
			return claim.Marks{}, err
		}
	}
	return marks.WithRecord(record, s.Deployer().ComparesAnnotations, s.APIVersion, now), nil
}

// Deployer returns the one that wrote last. It has no name if there is none.
func (s Stored) Deployer() deployer.Deployer {
	last, _, found := s.Deployers.Last(s.ManagedFields)
	if !found && s.Annotations[claim.RecordAnnotation] != "" {
		// The workload's managedFields were stripped, but only a deployer's write gets a record.
		return deployer.Deployer{Name: "its deployer"}
	}
	return last
}

// Attention is when the reconciler must look at a workload. It follows from metadata alone, which is all that is watched.
type Attention int

// The kinds of attention.
const (
	Never Attention = iota
	// IfUnscaled is for a claim that would hide the count from Argo CD's diff once the autoscaler has gone.
	IfUnscaled
	Now
)

// AttentionOf may ask for a look that finds nothing to do.
func AttentionOf(claims claim.Claims) Attention {
	switch {
	case claims.Record.Settling, claims.Setter == claim.ByReconciler:
		return Now
	case claims.Record.Kept != nil, claims.Setter.Hidden():
		return IfUnscaled
	}
	return Never
}
