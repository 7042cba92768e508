package e2e

import (
	"encoding/json"
	"slices"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// gateReport is the exit status and the findings of check, plan or audit.
type gateReport struct {
	liveReport
	status int
}

// changePlan is what plan says of a change.
type changePlan struct {
	gateReport
	Workloads []struct {
		Object struct{ Kind, Name string }
		Live   *int64
		Next   struct{ Count int64 }
	}
}

func (r gateReport) findingIDs() []string {
	var ids []string
	for _, f := range r.Findings {
		ids = append(ids, f.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func decodeGate(app *rig.App, into any, args ...string) (status int) {
	app.T.Helper()
	out := app.Run(app.T, "", "hpa-handover", append(args, "-o", "json")...)
	if err := json.Unmarshal([]byte(out.Stdout), into); err != nil || out.Status > 1 {
		app.T.Fatalf("%v gave no report (%v): %+v", args, err, out)
	}
	return out.Status
}

func runGate(app *rig.App, args ...string) (r gateReport) {
	app.T.Helper()
	r.status = decodeGate(app, &r, args...)
	return r
}

// planChange commits a release, and plans it.
func planChange(app *rig.App, r rig.Release, flags ...string) (plan changePlan) {
	app.T.Helper()
	file := applicationFile(app.T, app.Application(r, app.Commit(r.Files)))
	plan.status = decodeGate(app, &plan, append([]string{"plan", app.Repo, "--app", file}, flags...)...)
	return plan
}
