package apps

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/ignore"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Workload is an object with a count, or one that an autoscaler names.
type Workload struct {
	// Located is its manifest, before the plugin. AfterPlugin is what the plugin makes of that.
	Located
	AfterPlugin *unstructured.Unstructured
	// Decision is the plugin's, whether or not the source uses it.
	Decision transform.Decision
	App      *App
	Source   *Source
	// Scalers are its autoscalers, those of other sources and other apps included.
	Scalers []Scaler
	// Replaces is the Deployment that this Rollout takes to zero, and ReplacedBy the Rollout that does so to this one.
	Replaces, ReplacedBy *transform.Ref
}

// Scaler is an autoscaler, and where it is written.
type Scaler struct {
	transform.Autoscaler
	Located
	App *App
}

// Address names a live workload.
type Address struct {
	Cluster string
	Ref     transform.Ref
}

// Ref names the workload as its manifest does.
func (w *Workload) Ref() transform.Ref { return w.Decision.Workload }

// Address names the workload as the API server does.
func (w *Workload) Address() Address { return Address{w.App.Cluster, w.Ref().Canonical()} }

// Autoscaled reports whether anything is known to scale it.
func (w *Workload) Autoscaled() bool { return w.Decision.External || len(w.Scalers) > 0 }

func (w *Workload) addScaler(s Scaler) {
	if !slices.ContainsFunc(w.Scalers, func(known Scaler) bool { return known.Ref == s.Ref }) {
		w.Scalers = append(w.Scalers, s)
	}
}

// Target returns its entry for the targets parameter.
func (w *Workload) Target() transform.Target {
	target := transform.Target{Kind: w.Ref().Kind, Name: w.Ref().Name}
	if w.Ref().Namespace != w.App.Spec.Destination.Namespace {
		target.Namespace = w.Ref().Namespace
	}
	return target
}

// findFrozen returns the workloads that nothing scales, and whose count a rule covers.
func (a *App) findFrozen() []transform.Ref {
	var refs []transform.Ref
	if len(a.Spec.IgnoreDifferences)+len(a.Spec.GlobalRules) == 0 {
		return nil
	}
	for _, w := range a.Workloads {
		if !w.Autoscaled() && w.Decision.Replicas != nil && ignore.Replicas(&a.Spec, w.Ref(), w.Object).ByPath {
			refs = append(refs, w.Ref())
		}
	}
	return refs
}
