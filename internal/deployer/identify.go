package deployer

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/internal/fieldset"
)

// Table is the rows of [Rows], and what an operator has added. The zero value adds nothing.
type Table struct {
	// Extra are the field managers of further deployers.
	Extra Names
	// ArgoUsers tell Argo CD's controller from others where its field manager does not. A user alone makes no
	// deployer: on a remote cluster, Argo CD's UI has the same one.
	ArgoUsers []string
}

// Validate names an extra field manager that can never be a deployer's.
func (t Table) Validate() error {
	for _, name := range t.Extra {
		if strings.TrimSuffix(name, "*") == "" {
			return fmt.Errorf("%q is no field manager; give a name, or the start of one followed by *", name)
		}
		if neverDeploy.Has(name) {
			return fmt.Errorf("%s is the field manager of a person's tool or of a scaler; give your deployer a name of its own with --field-manager", name)
		}
	}
	return nil
}

var neverDeploy = NeverDeploy()

// Of returns the deployer behind an entry of managedFields. One with an unknown name is known by what it owns.
func (t Table) Of(entry metav1.ManagedFieldsEntry) (Deployer, bool) {
	if entry.Subresource != "" || neverDeploy.Has(entry.Manager) {
		return Deployer{}, false
	}
	for _, d := range table {
		if d.Managers.Has(entry.Manager) {
			return d, true
		}
	}
	if t.Extra.Has(entry.Manager) || ownsAManifest(entry) {
		return Deployer{Name: entry.Manager}, true
	}
	return Deployer{}, false
}

// ownsAManifest knows any server-side apply of a whole workload, any client-side apply, and Helm as a library, which
// is named after the program that holds it. The selector cannot change, so no edit by hand comes to own it.
func ownsAManifest(entry metav1.ManagedFieldsEntry) bool {
	if entry.Operation == metav1.ManagedFieldsOperationApply {
		return fieldset.Has(entry, "spec", "selector") || fieldset.Has(entry, "spec", "workloadRef")
	}
	return fieldset.Has(entry, "metadata", "annotations", corev1.LastAppliedConfigAnnotation) ||
		fieldset.Has(entry, "metadata", "annotations", "meta.helm.sh/release-name")
}

// Sender returns the deployer that sent a write, from its field manager, its user, and the entries that it would store.
func (t Table) Sender(manager, user string, entries []metav1.ManagedFieldsEntry) (Deployer, bool) {
	byArgoUser := slices.Contains(t.ArgoUsers, user)
	// The program argocd is the controller only under its user. In core mode it is the UI, under a person's.
	if manager == "argocd" && byArgoUser {
		return ArgoCD, true
	}
	d, found := t.Of(metav1.ManagedFieldsEntry{Manager: manager})
	for _, entry := range entries {
		if !found && entry.Manager == manager {
			d, found = t.Of(entry)
		}
	}
	// Argo CD borrows another field manager to move a workload to server-side apply.
	if found && byArgoUser {
		return ArgoCD, true
	}
	return d, found
}

// Last returns the deployer that wrote to a workload last, and its entry.
func (t Table) Last(entries []metav1.ManagedFieldsEntry) (last Deployer, entry metav1.ManagedFieldsEntry, found bool) {
	for _, e := range entries {
		d, ok := t.Of(e)
		if ok && (!found || !e.Time.Before(entry.Time)) {
			last, entry, found = d, e, true
		}
	}
	return last, entry, found
}
