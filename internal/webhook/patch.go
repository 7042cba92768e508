package webhook

import (
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/guard"
)

// ours is the claim that the diff rule of deploy/argocd/webhook ignores.
var ours = claim.Owner{Manager: claim.OwnManager, Operation: metav1.ManagedFieldsOperationUpdate}

// patch sets the count, and says who owns it. The field manager runs before admission, so the entries stay as we
// leave them.
func (r *review) patch(w guard.Write, d guard.Decision, byArgo bool) ([]jsonpatch.Operation, error) {
	patch := []jsonpatch.Operation{{Operation: "add", Path: "/spec/replicas", Value: d.Count}}
	var owners []claim.Owner
	switch {
	case d.Reason == guard.HandedOver:
		// The old owners tell a later release whose zero it is. A server-side apply has just given up its own claim.
		owners = slices.DeleteFunc(slices.Clone(r.old.claims.Owners), func(o claim.Owner) bool {
			return o == claim.Owner{Manager: r.manager, Operation: metav1.ManagedFieldsOperationApply}
		})
	case d.Reason == guard.Initial, !w.Autoscaled:
		// With no autoscaler, our claim would hide Git's later counts from the diff.
		return patch, nil
	case !byArgo && r.appliesServerSide():
		// Only Argo CD always forces conflicts. Our claim would fail the next apply of kubectl or Helm 4.
		return patch, nil
	default:
		owners = []claim.Owner{ours}
	}
	entries, err := claim.Disown(r.next.ManagedFields, func(o claim.Owner) bool { return !slices.Contains(owners, o) })
	for _, owner := range owners {
		if err == nil {
			entries, err = claim.Own(entries, owner, r.next.APIVersion)
		}
	}
	// An object with no entries is not tracked, and one entry would make it so.
	if len(r.next.ManagedFields) > 0 && len(entries) > 0 {
		patch = append(patch, jsonpatch.Operation{Operation: "add", Path: "/metadata/managedFields", Value: entries})
	}
	return patch, err
}
