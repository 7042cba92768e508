package finding

import (
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Version is that of the JSON reports. A new field does not change it.
const Version = 1

// Envelope is what every JSON report holds. A command embeds it to add fields of its own.
type Envelope struct {
	Version  int       `json:"version"`
	Findings []Finding `json:"findings"`
}

// New wraps findings. They encode as an array even when there are none.
func New(findings []Finding) Envelope {
	return Envelope{Version: Version, Findings: append([]Finding{}, findings...)}
}

// Report is the result of checking a repo. None of its lists is nil.
type Report struct {
	Envelope
	// Suppressed are the findings that an annotation hides.
	Suppressed []Finding `json:"suppressed"`
	// Base is the revision that was compared with, if any.
	Base string `json:"base,omitempty"`
	// Known counts the findings that were left out because Base has them too.
	Known   int       `json:"known,omitempty"`
	Skipped []Skipped `json:"unrendered"`
	// Notes say what was assumed.
	Notes []string `json:"notes,omitempty"`
	// Apps counts those with a source that was rendered. Folders counts those of them that have no Application.
	Apps    int `json:"apps"`
	Folders int `json:"folders"`
	// Workloads are the autoscaled ones.
	Workloads []Workload `json:"workloads"`
}

// Workload is the result for one autoscaled workload.
type Workload struct {
	App    string        `json:"app"`
	Object transform.Ref `json:"object"`
	State  State         `json:"state"`
	predict.Summary
}

// Skipped is something that was not checked.
type Skipped struct {
	App     string `json:"app,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
	// Autoscaler is the sign that it has one, if there is any, such as "its values set autoscaling.enabled".
	Autoscaler string `json:"autoscaler,omitempty"`
}

// Reason is why something was not checked.
type Reason string

// The reasons. Only Failed is a fault in what was given.
const (
	Failed          Reason = "failed"
	RepoNotSupplied Reason = "repo-not-supplied"
	NeedsCluster    Reason = "needs-cluster"
	OtherPlugin     Reason = "other-plugin"
	Template        Reason = "template"
	NoApplication   Reason = "no-application"
	NoBase          Reason = "no-base"
	// FailedAtBase is Failed for an app that the change did not break.
	FailedAtBase Reason = "failed-at-base"
)

// Failed reports whether something that should render did not.
func (r Report) Failed() bool {
	return slices.ContainsFunc(r.Skipped, func(s Skipped) bool { return s.Reason == Failed })
}
