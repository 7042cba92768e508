// Package audit finds the live workloads whose count a sync could take away. It needs no checkout, so what it
// knows of Git is what the last apply left on each object, and what the Applications say.
package audit

import (
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/clearing"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Report is an audit.
type Report = finding.Report[Workload]

// Workload is one that is autoscaled, or that has our label.
type Workload struct {
	Object      transform.Ref   `json:"object"`
	App         string          `json:"app,omitempty"`
	Autoscalers []transform.Ref `json:"autoscalers"`
	State       finding.State   `json:"state"`
	Method      argocd.Method   `json:"method"`
	Live        int64           `json:"live"`
	// Next is the count after the next sync, if Git is as it was at the last one. It is nil if unknown.
	Next *int64 `json:"next"`
	// AfterSync is the count straight after that sync, where Next is reached only later.
	AfterSync *int64         `json:"afterSync,omitempty"`
	Effect    predict.Effect `json:"effect"`
	Cause     predict.Cause  `json:"cause"`
	// FieldDeleted is the count after a sync with no replicas and no hook. It is nil where a kind's default is unknown.
	FieldDeleted *int64 `json:"fieldDeleted"`
	// InLastApplied is set when that annotation has the field. LastAppliedCount is its value, unless it is null.
	InLastApplied    bool   `json:"inLastApplied"`
	LastAppliedCount *int64 `json:"lastAppliedCount,omitempty"`
	// Owners are the entries of managedFields that hold the count.
	Owners []claim.Owner `json:"owners"`
	// Target is its entry for the targets parameter, if its app does not hold its autoscaler.
	Target string `json:"target,omitempty"`
	// Fix is what --fix did.
	Fix clearing.Outcome `json:"fix,omitempty"`

	findings, suppressed []finding.Finding
	zero                 transform.ZeroRule
	clearable, respected bool
	cleared              *Workload
}

// Common implements finding.Row.
func (w Workload) Common() finding.Workload {
	return finding.Workload{App: w.App, Object: w.Object, State: w.State, Summary: predict.Summary{Effect: w.Effect, Cause: w.Cause}}
}

// withRows returns the report with these workloads, and with their findings.
func withRows(r Report, rows []Workload) Report {
	r.Workloads = rows
	r.Findings, r.Suppressed = []finding.Finding{}, []finding.Finding{}
	apps := map[string]bool{}
	for _, w := range rows {
		r.Findings = append(r.Findings, w.findings...)
		r.Suppressed = append(r.Suppressed, w.suppressed...)
		if w.App != "" {
			apps[w.App] = true
		}
	}
	r.Apps = len(apps)
	return r
}
