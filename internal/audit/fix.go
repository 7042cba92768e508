package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/clearing"
	"github.com/hpa-handover/hpa-handover/internal/finding"
)

// Fix clears the claims that a sync could drop, and takes the findings that this settles out of the report. It
// leaves alone what Git parks or was told to keep, and a workload that only other writers own, such as Helm or Flux.
func (r *Report) Fix(ctx context.Context, clearer *clearing.Clearer) error {
	var rows []*Workload
	var workloads []clearing.Workload
	for i := range r.Workloads {
		if w := &r.Workloads[i]; w.clearable {
			rows, workloads = append(rows, w), append(workloads, clearing.Workload{Ref: w.Object, Zero: w.zero})
		}
	}
	results := clearer.All(ctx, workloads)
	for i, w := range rows {
		switch w.Fix = results[i].Outcome; {
		case w.Fix != clearing.Cleared && w.Fix != clearing.Unchanged:
		case w.State == finding.Exposed:
			r.Notes = append(r.Notes, fmt.Sprintf("%s: Git will put the claim back at the next sync, unless replicas is deleted or the plugin adopted first", w.Object))
		case w.respected:
			r.Notes = append(r.Notes, fmt.Sprintf("%s: RespectIgnoreDifferences will put the claim back at the next sync, unless its rule is dropped first", w.Object))
		case !clearer.DryRun:
			w.findings = slices.DeleteFunc(w.findings, func(f finding.Finding) bool { return f.ID == finding.StaleClaim })
		}
	}
	r.collect()
	return clearing.Err(results)
}
