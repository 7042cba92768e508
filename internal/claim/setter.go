package claim

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/internal/deployer"
)

// Ours is the webhook's claim on a count that it has kept.
var Ours = Owner{Manager: deployer.OwnManager, Operation: metav1.ManagedFieldsOperationUpdate}

// Setter is who set a workload's count, as managedFields show it.
type Setter string

// The setters. Of several owners, the first in this list counts.
const (
	// ByScaler is a scaler that has no object, such as cluster-proportional-autoscaler.
	ByScaler Setter = "scaler"
	// ByWebhook is a count that the webhook has kept.
	ByWebhook    Setter = "webhook"
	ByAutoscaler Setter = "autoscaler"
	// ByUnknownScaler is a write to the scale subresource under an unknown name. It may be a person's.
	ByUnknownScaler Setter = "unknown-scaler"
	ByReconciler    Setter = "reconciler"
	// ByBystander is a person, or a controller such as Flagger.
	ByBystander Setter = "bystander"
	ByDeployer  Setter = "deployer"
	// ByNobody is a default, a claim that was retired, or a zero: a Scale omits a count of 0, and so owns none.
	ByNobody Setter = ""
)

var precedence = []Setter{ByScaler, ByWebhook, ByAutoscaler, ByUnknownScaler, ByReconciler, ByBystander, ByDeployer}

// Autoscaled reports whether the count is autoscaled by the evidence on the object, whatever a cache knows.
// deploy/guard/webhook/backstop.yaml repeats this in CEL.
func (s Setter) Autoscaled() bool {
	return s == ByScaler || s == ByWebhook || s == ByAutoscaler || s == ByUnknownScaler
}

// Hidden reports whether Argo CD's diff rule hides the count.
func (s Setter) Hidden() bool { return s == ByWebhook || s == ByAutoscaler }

var notScalers = deployer.NeverScale()

// SetterOf tells who one owner of the count is.
func (c Claims) SetterOf(o Owner) Setter {
	switch {
	case deployer.Scalers.Has(o.Manager):
		return ByScaler
	case o.Manager == deployer.OwnManager:
		return ByWebhook
	case deployer.Autoscalers.Has(o.Manager):
		return ByAutoscaler
	case o.Manager == deployer.ReconcilerManager:
		return ByReconciler
	case o.Subresource != "" && !notScalers.Has(o.Manager):
		return ByUnknownScaler
	case c.isDeployer(o):
		return ByDeployer
	}
	return ByBystander
}

func (c Claims) setter(w *Workload) Setter {
	first := len(precedence)
	for _, o := range c.Owners {
		first = min(first, slices.Index(precedence, c.SetterOf(o)))
	}
	setter := ByNobody
	if first < len(precedence) {
		setter = precedence[first]
	}
	// Where the webhook can take no claim, its record has the count that it kept.
	unclaimed := setter == ByDeployer || len(w.ManagedFields) == 0
	if unclaimed && c.Record.Kept != nil && *c.Record.Kept == w.Count() {
		return ByWebhook
	}
	return setter
}
