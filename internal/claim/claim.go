// Package claim finds who claims a live workload's replica count, and builds the patch that clears the claims.
//
// Apply deletes a field that it set before and is no longer given, and the API server then defaults spec.replicas
// to 1. Client-side apply remembers what it set in the last-applied annotation, and server-side apply in
// managedFields. Either memory is a claim. The package does no I/O.
package claim

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/internal/fieldset"
	"github.com/hpa-handover/hpa-handover/transform"
)

// LastApplied is the annotation in which client-side apply keeps the manifest that it last applied.
const LastApplied = corev1.LastAppliedConfigAnnotation

// ArgoApply is the claim of Argo CD's server-side apply.
var ArgoApply = Owner{Manager: deployer.ArgoManager, Operation: metav1.ManagedFieldsOperationApply}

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
	// LastAppliedAsk is the same as an ask. It is unknown if there is no last-applied that can be read.
	LastAppliedAsk Ask
	// LastAppliedManager is the field manager that owns the annotation, if any does.
	LastAppliedManager string
	Owners             []Owner
	// Zero says who set the count to 0. It is empty for any other count.
	Zero ZeroOwner
	// Record is what the webhook has noted on the workload, and Setter is who set the count.
	Record Record
	Setter Setter

	// deployers are those of the owners that apply manifests.
	deployers []Owner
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
func Read(w *Workload) (Claims, error) { return ReadWith(w, deployer.Table{}) }

// ReadWith is Read for a cluster that has further deployers. Beside a [CorruptError] it returns all other claims.
func ReadWith(w *Workload, deployers deployer.Table) (Claims, error) {
	c := Claims{Live: w.Spec.Replicas, Record: w.Marks().Record()}
	for _, entry := range w.ManagedFields {
		if ownsCount(entry) {
			c.Owners = append(c.Owners, OwnerOf(entry))
			if _, deploys := deployers.Of(entry); deploys {
				c.deployers = append(c.deployers, OwnerOf(entry))
			}
		}
		// kubectl's move to server-side apply looks for the annotation's owner among the Update entries.
		preferred := c.LastAppliedManager == "" || entry.Operation == metav1.ManagedFieldsOperationUpdate
		if preferred && entry.Subresource == "" && fieldset.Has(entry, "metadata", "annotations", LastApplied) {
			c.LastAppliedManager = entry.Manager
		}
	}
	c.Setter = c.setter(w)
	if isZero(c.Live) {
		c.wasKEDA = transform.NamesKEDA(w.Annotations[transform.AnnotationAutoscaler])
		c.wasHPA = strings.Contains(w.Annotations[transform.AnnotationAutoscaler], "HorizontalPodAutoscaler/")
		c.Zero = c.zeroOwner(w)
	}
	err := c.readLastApplied(w.Annotations[LastApplied])
	return c, err
}

func (c *Claims) readLastApplied(text string) error {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	value, found, err := lookup([]byte(text), "spec", "replicas")
	if err != nil {
		return CorruptError{}
	}
	c.InLastApplied = found
	if found && json.Unmarshal(value, &c.LastAppliedCount) != nil {
		c.LastAppliedCount = nil
	}
	c.LastAppliedAsk = AskedNone
	if c.LastAppliedCount != nil {
		c.LastAppliedAsk = AskFor(*c.LastAppliedCount)
	}
	return nil
}

func ownsCount(entry metav1.ManagedFieldsEntry) bool { return fieldset.Has(entry, "spec", "replicas") }
