package apps

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/predict"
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

// Plugin returns what the plugin does with the workload, if its source uses it.
func (w *Workload) Plugin() predict.Plugin {
	p := predict.Plugin{Used: true, Hook: w.Source.Hook}
	if d := w.Decision; d.Outcome == transform.HandedOver {
		p.HandedOver, p.Initial, p.Zero = true, d.InitialReplicas, d.ZeroRule()
	}
	return p
}

// Input returns what Git tells the model.
func (w *Workload) Input(guards predict.Guards) predict.Input {
	in := predict.Input{
		Workload: w.Ref(), Git: predict.GitCountOf(w.Object), Annotations: Annotations(w.Object),
		Guards: guards, External: w.Decision.External, ScaledDown: w.ReplacedBy != nil,
	}
	if w.App.Object != nil {
		in.App = &w.App.Spec
		in.Ignored = in.App.IgnoresReplicas(w.Ref(), w.Object)
	}
	if w.Source.UsesPlugin {
		in.Plugin = w.Plugin()
	}
	for _, s := range w.Scalers {
		in.Autoscalers = append(in.Autoscalers, predict.Autoscaler{Autoscaler: s.Autoscaler})
	}
	return in
}

// Situation returns Git's evidence. The command adds the live object, or assumes one.
func (w *Workload) Situation(command finding.Command, guards predict.Guards) finding.Situation {
	s := finding.Situation{
		Input: w.Input(guards), Command: command, AppName: w.App.Name, Manifest: w.Object,
		Annotated: []map[string]string{Annotations(w.App.Set())}, Incomplete: len(w.App.Skipped) > 0,
		Replaces: w.Replaces, ReplacedBy: w.ReplacedBy, Frozen: w.App.frozen,
	}
	if s.Frozen == nil {
		s.Frozen = w.App.findFrozen
	}
	for _, scaler := range w.Scalers {
		s.Annotated = append(s.Annotated, Annotations(scaler.Object))
	}
	if !w.Decision.Autoscaled() {
		s.Target = w.Target().String()
	}
	return s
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
		if !w.Autoscaled() && w.Decision.Replicas != nil && a.Spec.IgnoresReplicas(w.Ref(), w.Object).ByPath {
			refs = append(refs, w.Ref())
		}
	}
	return refs
}

// Locate gives each finding on the workload its file and line.
func (w *Workload) Locate(findings []finding.Finding) {
	for i := range findings {
		at := w.placeOf(findings[i].Where)
		findings[i].File, findings[i].Line = at.File(), at.Line
	}
}

func (w *Workload) placeOf(where finding.Where) Place {
	if w.App.Object == nil && where >= finding.AtIgnoreDifferences {
		return w.At
	}
	switch where {
	case finding.AtReplicas:
		// The field's own line counts only if the count is written there, and not by an overlay.
		count := "null"
		if w.Decision.Replicas != nil {
			count = fmt.Sprint(*w.Decision.Replicas)
		}
		return w.At.Find(`\breplicas"?\s*:\s*(` + count + `\b|.*\{\{|$)`)
	case finding.AtReplaceOption:
		if w.App.Spec.Sync.Replace && !transform.HasSyncOption(w.Object, argocd.OptionReplace) {
			return w.App.At.Find(argocd.OptionReplace)
		}
		return w.At.Find(argocd.OptionReplace)
	case finding.AtLastAutoscaler:
		return w.Scalers[len(w.Scalers)-1].At
	case finding.AtIgnoreDifferences:
		return w.App.At.Find("ignoreDifferences|RespectIgnoreDifferences")
	case finding.AtSource:
		return w.App.At.Find(`sources?"?:`)
	case finding.AtSelfHeal:
		return w.App.At.Find("selfHeal")
	}
	return w.At
}
