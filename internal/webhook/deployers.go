package webhook

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/internal/claim"
)

// Deployers are the writers that apply manifests. The match condition "deployer" in deploy/guard/webhook lets only
// their writes through to the webhook.
type Deployers struct {
	// ExtraManagers are field managers beside those of Argo CD, kubectl apply and Helm.
	ExtraManagers []string
	// ArgoUsers tells Argo CD from kubectl when it borrows kubectl's field manager, as it does to move a workload to
	// server-side apply. A user alone makes no deployer: on a remote cluster, Argo CD's UI has the same one.
	ArgoUsers []string
}

// The admission policies have the same list.
var defaultArgoUsers = []string{
	"system:serviceaccount:argocd:argocd-application-controller",
	"system:serviceaccount:kube-system:argocd-manager",
	"system:serviceaccount:openshift-gitops:openshift-gitops-argocd-application-controller",
}

// kubectlServerSide is the field manager of kubectl apply --server-side.
const kubectlServerSide = "kubectl"

// identify reports whether a deployer sent the write, and whether that is Argo CD.
func (d Deployers) identify(r *review) (deployer, argo bool) {
	switch {
	case r.manager == "":
		// Replace sends no field manager. The field manager has run by now, and has named the writer's entry after
		// its program, under impersonation too.
		argo = slices.ContainsFunc(r.next.claims.Owners, func(o claim.Owner) bool { return claim.IsArgoCD(o.Manager) }) ||
			r.next.claims.Live == nil && slices.ContainsFunc(r.next.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return claim.IsArgoCD(e.Manager) })
		return argo, argo
	case r.manager == claim.ArgoManager:
		return true, true
	case r.manager == claim.KubectlManager, r.manager == kubectlServerSide, r.manager == claim.HelmManager, slices.Contains(d.ExtraManagers, r.manager):
		return true, slices.Contains(d.ArgoUsers, r.user)
	}
	return false, false
}
