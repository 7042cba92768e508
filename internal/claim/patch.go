package claim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Release is what is known of the sync that follows. By hand, nothing is.
type Release struct {
	// Zero says which zeros it ends.
	Zero transform.ZeroRule
	// NewAutoscaler says that the autoscaler which it hands the workload over to does not exist yet.
	NewAutoscaler bool
	// HandedOver says that its manifest is handed over, and so has no sync option Replace=true.
	HandedOver bool
}

// Patch clears a workload's claims. It writes metadata only, never the count.
type Patch struct {
	// Body is a JSON merge patch that holds only for the resourceVersion that was read. It is nil if there is
	// nothing to clear.
	Body []byte
	// FieldManager is the name to send it under: that of the annotation's owner. A later move to server-side apply
	// takes over the fields of whoever owns the annotation. Were that a new name, the old entry would be orphaned,
	// and a variable deleted from Git would stay in the pod.
	FieldManager string
	// Wakes is set when Git is left with the only claim on a zero, so that the next sync drops the zero.
	Wakes bool
	// Claims are those that were found.
	Claims Claims

	metadata metadataPatch
}

type metadataPatch struct {
	ResourceVersion string `json:"resourceVersion"`
	// A nil value removes the annotation.
	Annotations   map[string]*string          `json:"annotations,omitempty"`
	ManagedFields []metav1.ManagedFieldsEntry `json:"managedFields,omitempty"`
}

// Clear returns the patch for w.
//
// A zero that must end becomes Git's claim, under both kinds of apply, and all other claims go: the sync then deletes
// the field, and the workload starts on its new template. Writing a count here would not do, because whatever set
// the zero runs until the sync prunes it, and would set it again.
func Clear(w *Workload, next Release) (Patch, error) {
	claims, err := Read(w)
	if err != nil {
		return Patch{}, err
	}
	p := Patch{
		Claims:       claims,
		FieldManager: cmp.Or(claims.LastAppliedManager, deployer.OwnManager),
		Wakes:        claims.EndedBy(next),
		metadata:     metadataPatch{ResourceVersion: w.ResourceVersion, Annotations: map[string]*string{}},
	}
	if err := p.editLastApplied(w); err != nil {
		return Patch{}, err
	}
	if err := p.editManagedFields(w); err != nil {
		return Patch{}, err
	}
	if next.HandedOver && HasReplace(w) {
		p.dropReplace(w)
	}
	if len(p.metadata.Annotations) > 0 || p.metadata.ManagedFields != nil {
		p.Body, err = json.Marshal(map[string]metadataPatch{"metadata": p.metadata})
	}
	return p, err
}

// Apply returns the workload as the patch leaves it, which is w itself if there is nothing to clear.
func (p Patch) Apply(w *Workload) *Workload {
	if p.Body == nil {
		return w
	}
	after := *w
	after.Annotations = map[string]string{}
	maps.Copy(after.Annotations, w.Annotations)
	for key, value := range p.metadata.Annotations {
		if delete(after.Annotations, key); value != nil {
			after.Annotations[key] = *value
		}
	}
	if p.metadata.ManagedFields != nil {
		after.ManagedFields = p.metadata.ManagedFields
	}
	return &after
}

const replaceOption = "Replace=true"

// HasReplace reports whether the live object has the sync option Replace=true. From 3.3, Argo CD reads that from
// the live object too (applyObject, in gitops-engine's sync_context.go), so the release that removes the option
// from Git would still replace the workload.
func HasReplace(w *Workload) bool {
	return slices.Contains(transform.SyncOptions(w.Annotations[transform.AnnotationSyncOptions]), replaceOption)
}

func (p *Patch) dropReplace(w *Workload) {
	rest := slices.DeleteFunc(transform.SyncOptions(w.Annotations[transform.AnnotationSyncOptions]), func(option string) bool { return option == replaceOption })
	if p.metadata.Annotations[transform.AnnotationSyncOptions] = nil; len(rest) > 0 {
		p.metadata.Annotations[transform.AnnotationSyncOptions] = new(strings.Join(rest, ","))
	}
}

func (p *Patch) editLastApplied(w *Workload) (err error) {
	text := []byte(w.Annotations[LastApplied])
	switch {
	case p.Wakes == p.Claims.InLastApplied:
		return nil
	case p.Wakes:
		if strings.TrimSpace(string(text)) == "" {
			// The next sync may be the first that applies client-side.
			text = fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q}`, w.APIVersion, w.Kind)
		}
		text, err = with(text, "spec", "replicas", "0")
	default:
		text, err = without(text, "spec", "replicas", false)
	}
	p.metadata.Annotations[LastApplied] = new(string(text))
	return err
}

func (p *Patch) editManagedFields(w *Workload) error {
	drops := func(o Owner) bool { return p.Wakes && o != ArgoApply || !p.Wakes && p.Claims.isClaim(o) }
	adds := p.Wakes && !slices.Contains(p.Claims.Owners, ArgoApply)
	if !adds && !slices.ContainsFunc(p.Claims.Owners, drops) {
		return nil
	}
	entries, err := Disown(w.ManagedFields, drops)
	if err == nil && adds {
		entries, err = Own(entries, ArgoApply, w.APIVersion, nil)
	}
	if p.metadata.ManagedFields = entries; len(entries) == 0 {
		// The API server takes an empty list to mean "no change", and one empty entry to mean "none".
		p.metadata.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	}
	return err
}
