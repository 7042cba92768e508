// Package claim finds who claims a live workload's replica count, and builds the patch that clears the claims.
//
// Apply deletes a field that it set before and is no longer given, and the API server then defaults spec.replicas
// to 1. Client-side apply remembers what it set in the last-applied annotation, and server-side apply in
// managedFields. Either memory is a claim. The package does no I/O.
package claim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/transform"
)

const (
	// LastApplied is the annotation in which client-side apply keeps the manifest that it last applied.
	LastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	// ArgoManager is Argo CD's field manager, for both kinds of apply.
	ArgoManager = "argocd-controller"
	// KubectlManager is the field manager of a plain kubectl apply.
	KubectlManager = "kubectl-client-side-apply"
	// HPAManager is the field manager of every HorizontalPodAutoscaler, also of one that KEDA made.
	HPAManager = "kube-controller-manager"
	// KEDAManager is the field manager of KEDA's operator, which scales to and from zero.
	KEDAManager = "keda"
	// RolloutsManager is the field manager of the Argo Rollouts controller.
	RolloutsManager = "rollouts-controller"
	// HelmManager is Helm's field manager.
	HelmManager = "helm"
	// OwnManager is this project's field manager.
	OwnManager = "hpa-handover"
)

// ArgoApply is the claim of Argo CD's server-side apply.
var ArgoApply = Owner{Manager: ArgoManager, Operation: metav1.ManagedFieldsOperationApply}

// IsArgoCD reports whether a field manager is Argo CD's. Under Replace it sends none, and the API server names the
// entry after the program.
func IsArgoCD(manager string) bool {
	return manager == ArgoManager || manager == "argocd-application-controller" || manager == "argocd"
}

// Workload is the part of a live object that claims are read from. A workload's JSON decodes into it.
type Workload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		// Replicas is nil where the kind has no default, as a Rollout may not.
		Replicas *int64 `json:"replicas"`
	} `json:"spec"`
}

// Labelled reports whether the workload has the label of those that are handed over.
func (w *Workload) Labelled() bool { return w.Labels[transform.LabelAutoscaled] == "true" }

// Count returns the number of pods that the workload asks for. A Rollout's controller reads no count as 1.
func (w *Workload) Count() int64 {
	if w.Spec.Replicas == nil {
		return 1
	}
	return *w.Spec.Replicas
}

// Owner is an entry of managedFields that holds spec.replicas.
type Owner struct {
	Manager   string                            `json:"manager"`
	Operation metav1.ManagedFieldsOperationType `json:"operation"`
	// Subresource is "scale" for an autoscaler, and for kubectl scale.
	Subresource string `json:"subresource,omitempty"`
}

// Claims is who claims a workload's count.
type Claims struct {
	// Live is the workload's spec.replicas.
	Live *int64
	// InLastApplied is set when last-applied has the field. Its value is LastAppliedCount, unless it is null.
	InLastApplied    bool
	LastAppliedCount *int64
	// LastAppliedManager is the field manager that owns the annotation, if any does.
	LastAppliedManager string
	Owners             []Owner
	// Zero says who set the count to 0. It is empty for any other count.
	Zero ZeroOwner

	// wasKEDA is set if the last release handed the workload over to KEDA, and wasHPA if to an HPA.
	wasKEDA, wasHPA bool
}

// Stale reports whether there is a claim that an apply could drop. Writers of the scale subresource never do.
func (c Claims) Stale() bool {
	return c.InLastApplied || slices.ContainsFunc(c.Owners, c.isClaim)
}

// isClaim spares the writer of a zero, because its entry is what tells a later release whose zero it is.
func (c Claims) isClaim(o Owner) bool {
	return o.Subresource == "" && (c.Zero == "" || c.isDeployer(o))
}

// CorruptError is a last-applied annotation that is not a manifest. It never quotes the annotation, which can
// hold secrets.
type CorruptError struct{}

func (CorruptError) Error() string {
	return "its annotation " + LastApplied + " is not a JSON object"
}

// Read returns the claims on w's count. A bad annotation is a [CorruptError].
func Read(w *Workload) (Claims, error) {
	c := Claims{Live: w.Spec.Replicas}
	if text := w.Annotations[LastApplied]; strings.TrimSpace(text) != "" {
		value, found, err := lookup([]byte(text), "spec", "replicas")
		if err != nil {
			return Claims{}, CorruptError{}
		}
		c.InLastApplied = found
		if found && json.Unmarshal(value, &c.LastAppliedCount) != nil {
			c.LastAppliedCount = nil
		}
	}
	for _, entry := range w.ManagedFields {
		count, err := owns(entry, "f:spec", "f:replicas")
		if err != nil {
			return Claims{}, err
		}
		if count {
			c.Owners = append(c.Owners, OwnerOf(entry))
		}
		annotation, err := owns(entry, "f:metadata", "f:annotations", "f:"+LastApplied)
		if err != nil {
			return Claims{}, err
		}
		// kubectl's move to server-side apply looks for the annotation's owner among the Update entries.
		if annotation && entry.Subresource == "" && (c.LastAppliedManager == "" || entry.Operation == metav1.ManagedFieldsOperationUpdate) {
			c.LastAppliedManager = entry.Manager
		}
	}
	if isZero(c.Live) {
		c.wasKEDA = transform.NamesKEDA(w.Annotations[transform.AnnotationAutoscaler])
		c.wasHPA = strings.Contains(w.Annotations[transform.AnnotationAutoscaler], "HorizontalPodAutoscaler/")
		c.Zero = c.zeroOwner(w)
	}
	return c, nil
}

func owns(entry metav1.ManagedFieldsEntry, path ...string) (bool, error) {
	if entry.FieldsV1 == nil {
		return false, nil
	}
	fields, err := entry.FieldsV1.MarshalJSON()
	if err != nil {
		return false, err
	}
	_, found, err := lookup(fields, path...)
	if err != nil {
		return false, fmt.Errorf("the managedFields entry of %q cannot be read: %w", entry.Manager, err)
	}
	return found, nil
}

// object keeps its values as text, so that large integers and escapes survive an edit.
type object map[string]json.RawMessage

func lookup(value []byte, path ...string) (json.RawMessage, bool, error) {
	for _, key := range path {
		var o object
		if err := json.Unmarshal(value, &o); err != nil {
			return nil, false, err
		}
		var found bool
		if value, found = o[key]; !found {
			return nil, false, nil
		}
	}
	return value, true, nil
}

// without removes parent.key. With prune, a parent that this empties goes too.
func without(text []byte, parent, key string, prune bool) ([]byte, error) {
	return edit(text, parent, prune, func(inner object) { delete(inner, key) })
}

// with sets parent.key to a JSON value.
func with(text []byte, parent, key, value string) ([]byte, error) {
	return edit(text, parent, false, func(inner object) { inner[key] = json.RawMessage(value) })
}

func edit(text []byte, parent string, prune bool, change func(inner object)) ([]byte, error) {
	outer, err := decodeObject(text)
	if err != nil {
		return nil, err
	}
	inner, err := decodeObject(outer[parent])
	if err != nil {
		return nil, err
	}
	if change(inner); prune && len(inner) == 0 {
		delete(outer, parent)
	} else if outer[parent], err = inner.encode(); err != nil {
		return nil, err
	}
	return outer.encode()
}

// decodeObject takes no text, and null, for an empty object.
func decodeObject(text []byte) (o object, err error) {
	if len(text) > 0 {
		err = json.Unmarshal(text, &o)
	}
	if o == nil {
		o = object{}
	}
	return o, err
}

// encode ends the text with a newline, as kubectl does in last-applied.
func (o object) encode() ([]byte, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(o)
	return buf.Bytes(), err
}
