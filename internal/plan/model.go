// Package plan says what a sync would do to the counts of live workloads. It changes nothing.
//
// The API server answers by dry run where it can. A dry run is one write to the object as it is now, so it cannot
// answer for a sequence of writes, or for a user who may only read. [Predict] answers then.
package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Method is how Argo CD writes an object.
type Method string

// The methods.
const (
	ClientSide Method = "client-side"
	ServerSide Method = "server-side"
	Replace    Method = "replace"
	// Recreate is Replace with Force, which deletes the object first.
	Recreate Method = "recreate"
)

// defaultCount is what the API server gives the built-in kinds, and what a Rollout's controller reads for no count.
const defaultCount = 1

// Write is what a sync does to one workload, as far as its count goes.
type Write struct {
	Method Method
	// MigrateFrom is a field manager. If it has an entry, Argo CD 3.2 applies client-side under that name before
	// it applies server-side. Argo CD 2.14 has no such step.
	MigrateFrom string

	// Replicas is the manifest's count. Null is set for "replicas: null", which asks for the default every time.
	Replicas *int64
	Null     bool

	// Hook is set if the claims are cleared first. Zero says which zeros the release ends.
	Hook bool
	Zero transform.ZeroRule
	// GuardStartsAt is the initial count of a workload that the keep guard covers, and otherwise 0.
	GuardStartsAt int64
}

// Predict returns the count after a write. A workload that does not exist yet is nil.
func Predict(live *claim.Workload, w Write) (int64, error) {
	switch {
	case w.Replicas != nil:
		return *w.Replicas, nil
	case live == nil || w.Method == Recreate:
		return max(w.GuardStartsAt, defaultCount), nil
	}
	before, err := w.afterHook(live)
	if err != nil {
		return 0, err
	}
	claims, err := claim.Read(before)
	if err != nil {
		return 0, err
	}
	count := Count(live)
	switch {
	case w.GuardStartsAt > 0 && claims.ZeroEnds(w.Zero):
		return w.GuardStartsAt, nil
	case w.GuardStartsAt == 0 && w.resets(before, claims):
		return defaultCount, nil
	}
	return count, nil
}

// resets reports whether a manifest with no count sends the workload back to the default.
func (w Write) resets(live *claim.Workload, claims claim.Claims) bool {
	switch {
	case w.Null || w.Method == Replace:
		return true
	case w.Method == ClientSide:
		return claims.InLastApplied
	case w.migrates(live) && claims.InLastApplied:
		return true
	}
	// Server-side apply deletes a field that is given up and that nobody else owns. After it, kubectl moves the
	// fields of last-applied's owners to Argo CD's entry and applies again, so those are given up too.
	givenUp := clientSideManagers(live)
	if w.migrates(live) {
		givenUp = []string{w.MigrateFrom}
	}
	return len(claims.Owners) > 0 && !slices.ContainsFunc(claims.Owners, func(o claim.Owner) bool {
		clientSide := o.Operation == metav1.ManagedFieldsOperationUpdate && o.Subresource == "" && slices.Contains(givenUp, o.Manager)
		return o != ArgoApply && !clientSide
	})
}

// ArgoApply is the claim of Argo CD's server-side apply.
var ArgoApply = claim.Owner{Manager: claim.ArgoManager, Operation: metav1.ManagedFieldsOperationApply}

func (w Write) migrates(live *claim.Workload) bool {
	return w.Method == ServerSide && w.MigrateFrom != "" &&
		slices.ContainsFunc(live.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == w.MigrateFrom })
}

// afterHook returns the workload as the apply will find it, which is live itself if the hook writes nothing.
func (w Write) afterHook(live *claim.Workload) (*claim.Workload, error) {
	if !w.Hook {
		return live, nil
	}
	patch, err := claim.Clear(live, claim.Release{Zero: w.Zero, HandedOver: true})
	if err != nil || patch.Body == nil {
		return live, err
	}
	return patch.Apply(live), nil
}

// Count returns the number of pods that a live workload asks for.
func Count(live *claim.Workload) int64 {
	if live.Spec.Replicas == nil {
		return defaultCount
	}
	return *live.Spec.Replicas
}

// Labelled reports whether a live workload has the label of those that are handed over.
func Labelled(live *claim.Workload) bool { return live.Labels[transform.LabelAutoscaled] == "true" }
