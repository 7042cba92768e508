package webhook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/guard"
	"github.com/hpa-handover/hpa-handover/transform"
)

// review is a write to a workload.
type review struct {
	ref           transform.Ref
	user, manager string
	dryRun        bool
	// next is what the write would store, and old is the live object. old is nil if the write creates the workload.
	next, old *workload
}

// workload is the part of an object that the rule reads.
type workload struct {
	claim.Workload
	claims claim.Claims
	// spec and template are only compared. The API server always encodes one value in the same way.
	spec, template json.RawMessage
	workloadRef    map[string]any
}

func readReview(req *admissionv1.AdmissionRequest) (*review, error) {
	r := &review{
		ref:    transform.Ref{Group: req.Kind.Group, Kind: req.Kind.Kind, Namespace: req.Namespace, Name: req.Name},
		user:   req.UserInfo.Username,
		dryRun: req.DryRun != nil && *req.DryRun,
	}
	// CreateOptions has the same fields, and a patch's options arrive as one of the two.
	var options metav1.UpdateOptions
	if len(req.Options.Raw) > 0 {
		if err := json.Unmarshal(req.Options.Raw, &options); err != nil {
			return nil, fmt.Errorf("reading the options: %w", err)
		}
	}
	r.manager = options.FieldManager
	var err error
	if r.next, err = readWorkload(req.Object.Raw); err != nil {
		return nil, fmt.Errorf("reading the new object: %w", err)
	}
	if req.Operation == admissionv1.Update {
		if r.old, err = readWorkload(req.OldObject.Raw); err != nil {
			return nil, fmt.Errorf("reading the live object: %w", err)
		}
	}
	return r, nil
}

func readWorkload(text []byte) (*workload, error) {
	var obj struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            json.RawMessage   `json:"spec"`
	}
	if err := json.Unmarshal(text, &obj); err != nil {
		return nil, err
	}
	var spec *struct {
		Replicas    *int64          `json:"replicas"`
		Template    json.RawMessage `json:"template"`
		WorkloadRef map[string]any  `json:"workloadRef"`
	}
	if err := json.Unmarshal(obj.Spec, &spec); err != nil || spec == nil {
		return nil, cmp.Or(err, errors.New("it has no spec"))
	}
	w := &workload{spec: obj.Spec, template: spec.Template, workloadRef: spec.WorkloadRef}
	w.TypeMeta, w.ObjectMeta, w.Spec.Replicas = obj.TypeMeta, obj.Metadata, spec.Replicas
	var err error
	if w.claims, err = claim.Read(&w.Workload); errors.Is(err, claim.CorruptError{}) {
		// Helm and server-side apply work with such an annotation, so the guard must too.
		delete(w.Annotations, claim.LastApplied)
		w.claims, err = claim.Read(&w.Workload)
	}
	return w, err
}

// manifest returns the fields that package transform reads.
func (w *workload) manifest() *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"workloadRef": w.workloadRef}}}
	obj.SetGroupVersionKind(w.GroupVersionKind())
	obj.SetAnnotations(w.Annotations)
	return obj
}

// write returns all that the rule can learn from the review alone.
func (r *review) write(byArgo bool) guard.Write {
	_, exempt := transform.Exempt(r.next.manifest())
	w := guard.Write{
		Creates:    r.old == nil,
		Asked:      r.next.Count(),
		Defaulted:  r.next.claims.Live == nil || !r.ref.IsRollout() && *r.next.claims.Live == 1,
		HandedOver: byArgo && r.next.Labelled(),
		Exempt:     exempt || metav1.GetControllerOfNoCopy(r.next) != nil,
		Autoscaled: r.next.Annotations[transform.AnnotationMode] == transform.ModeEnabled,
	}
	if initial, err := strconv.ParseUint(r.next.Annotations[transform.AnnotationInitialReplicas], 10, 31); err == nil {
		w.Initial = int64(initial)
	}
	if r.old != nil {
		w.Live = r.old.Count()
		w.GivesUp = w.Defaulted && r.givesUp()
		w.ZeroEnds = r.old.claims.ZeroEnds(transform.ZeroRuleOf(r.next.Annotations))
	}
	return w
}

// givesUp reports whether the writer's manifest has no count. Helm 3 and Replace leave no sign of that.
func (r *review) givesUp() bool {
	switch {
	case r.next.claims.Live == nil:
		return true
	case len(r.next.claims.Owners) == 0:
		return len(r.next.ManagedFields) > 0
	case r.appliesServerSide():
		return false
	}
	return r.manager != "" && r.manager == r.next.claims.LastAppliedManager && r.next.claims.LastAppliedCount == nil &&
		r.next.Annotations[claim.LastApplied] != ""
}

// appliesServerSide reports whether the writer sets the count by server-side apply.
func (r *review) appliesServerSide() bool {
	return slices.Contains(r.next.claims.Owners, claim.Owner{Manager: r.manager, Operation: metav1.ManagedFieldsOperationApply})
}

// releases is false for a write that changes neither the spec nor our marks. The hook's patch is one, and comes under
// Argo CD's field manager; ending a zero there would start the workload on its old template.
func (r *review) releases() bool {
	changed := func(key string) bool { return r.next.Annotations[key] != r.old.Annotations[key] }
	return r.old == nil || !bytes.Equal(r.next.spec, r.old.spec) || r.next.Labelled() != r.old.Labelled() ||
		changed(transform.AnnotationAutoscaler) || changed(transform.AnnotationAtZero)
}

// writer names the deployer, for people.
func (r *review) writer() string { return cmp.Or(r.manager, claim.ArgoManager) }
