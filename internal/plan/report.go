package plan

import (
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Report is a plan.
type Report = finding.Report[Workload]

// Workload is the plan for one workload.
type Workload struct {
	App    string        `json:"app,omitempty"`
	Object transform.Ref `json:"object"`
	// Live is nil for a workload that does not exist yet, and Git for a manifest with no count.
	Live *int64 `json:"live"`
	Git  *int64 `json:"git"`
	// Decision is what the plugin does with it.
	Decision transform.Outcome `json:"decision"`
	State    finding.State     `json:"state"`
	Next     Next              `json:"next"`
	// Options has client-side and server-side apply, and the next sync's method if that is neither.
	Options []Option `json:"options"`
	Notes   []string `json:"notes,omitempty"`
}

// Common implements finding.Row.
func (w Workload) Common() finding.Workload {
	return finding.Workload{App: w.App, Object: w.Object, State: w.State, Summary: predict.Summary{Effect: w.Next.Effect, Cause: w.Next.Cause}}
}

// Next is the sync that the app is set up for.
type Next struct {
	Method argocd.Method `json:"method"`
	Plugin bool          `json:"plugin"`
	Answer
	Effect predict.Effect `json:"effect"`
	Cause  predict.Cause  `json:"cause"`
}

// Option is a sync by one method, for each manifest that Argo CD might be given.
type Option struct {
	Method        argocd.Method `json:"method"`
	WithoutPlugin Answer        `json:"withoutPlugin"`
	// FieldDeleted is the obvious fix: no plugin, and no replicas in Git. It is nil where a kind's default is unknown.
	FieldDeleted *Answer `json:"fieldDeleted,omitempty"`
	WithPlugin   Answer  `json:"withPlugin"`
}

// Answer is spec.replicas once a sync has settled, before an autoscaler has acted on it.
type Answer struct {
	Count int64 `json:"count"`
	// AfterSync is the count straight after the sync, where that is another one.
	AfterSync *int64 `json:"afterSync,omitempty"`
	Basis     Basis  `json:"basis"`
	// Fails is set if the sync stops before it reaches the workload.
	Fails bool `json:"fails,omitempty"`

	// written is the count of the sync's own write, which is all that a dry run shows.
	written int64
}

func answerOf(p predict.Prediction, basis Basis) Answer {
	a := Answer{Count: p.Settled(), Basis: basis, Fails: p.Effect == predict.Fails, written: p.Count}
	if p.AfterSync != a.Count {
		a.AfterSync = new(p.AfterSync)
	}
	return a
}

// Basis is where an answer came from.
type Basis string

// The bases.
const (
	DryRun   Basis = "dry-run"
	Modelled Basis = "model"
)
