package plan

import (
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Report is a plan, and its JSON.
type Report struct {
	finding.Envelope
	Workloads []Workload `json:"workloads"`
	// Notes are about the whole plan.
	Notes []string `json:"notes,omitempty"`
	// Unread says what could not be read. The plan is incomplete if there is any.
	Unread []string `json:"unread,omitempty"`
}

// Workload is the plan for one workload.
type Workload struct {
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

// Answer is spec.replicas straight after a sync, before an autoscaler has acted on it.
type Answer struct {
	Count int64 `json:"count"`
	Basis Basis `json:"basis"`
	// Fails is set if the sync stops before it reaches the workload.
	Fails bool `json:"fails,omitempty"`
}

// Basis is where an answer came from.
type Basis string

// The bases.
const (
	DryRun   Basis = "dry-run"
	Modelled Basis = "model"
)
