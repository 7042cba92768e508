package apps

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Manifest is an object with a count, or one that an autoscaler names, as its own source shows it.
type Manifest struct {
	// Located is the object before the plugin. AfterPlugin is what the plugin makes of that.
	Located
	AfterPlugin *unstructured.Unstructured
	// Decision is the plugin's, whether or not the source uses it.
	Decision transform.Decision
	Source   *Source
	// Replaces is the Deployment that this Rollout takes to zero.
	Replaces *transform.Ref

	// scalers are those of its own source.
	scalers []Scaler
}

// Workload is a manifest, with what other sources and apps say of it.
type Workload struct {
	Manifest
	App *App
	// Scalers are its autoscalers, those of other sources and other apps included.
	Scalers []Scaler
	// ReplacedBy is the Rollout that takes this Deployment to zero.
	ReplacedBy *transform.Ref
	// Ignored is how the rules of its app and of argocd-cm cover its count.
	Ignored argocd.Ignored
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
func (m *Manifest) Ref() transform.Ref { return m.Decision.Workload }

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
