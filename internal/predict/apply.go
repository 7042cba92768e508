package predict

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/claim"
)

// dropsField reports whether applying a manifest with no count deletes the live one.
// https://github.com/kubernetes/kubectl/blob/v0.34.0/pkg/cmd/apply/apply.go#L900
func (in Input) dropsField(live *claim.Workload, claims claim.Claims, method argocd.Method, migration argocd.Migration) bool {
	if method == argocd.ClientSide {
		return claims.InLastApplied
	}
	// Server-side apply deletes a field that is given up and that nobody else owns. After it, kubectl moves the
	// fields of last-applied's owners to Argo CD's entry and applies again, so those are given up too.
	givenUp := clientSideManagers(live)
	switch from := in.migratesFrom(live); {
	case from == "" || migration == argocd.NoMigration:
	case migration == argocd.MigrateManagedFields:
		givenUp = append(givenUp, from)
	case claims.InLastApplied:
		return true
	default:
		givenUp = []string{from}
	}
	return len(claims.Owners) > 0 && !slices.ContainsFunc(claims.Owners, func(o claim.Owner) bool {
		clientSide := o.Operation == metav1.ManagedFieldsOperationUpdate && o.Subresource == "" && slices.Contains(givenUp, o.Manager)
		return o != claim.ArgoApply && !clientSide
	})
}

// migratesFrom returns the app's migration manager, if it has written to the object.
func (in Input) migratesFrom(live *claim.Workload) string {
	from := in.app().MigratesFrom()
	if slices.ContainsFunc(live.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == from }) {
		return from
	}
	return ""
}

// OneWrite reports whether a server-side sync comes down to one write to the live object as it is now.
func (in Input) OneWrite(p Prediction) bool {
	return p.Applied.Present() || p.AfterHook == in.Live && in.migratesFrom(in.Live) == "" && len(clientSideManagers(in.Live)) == 0
}
