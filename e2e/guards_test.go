package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

func TestRefuseGuard(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		row   int
		force bool
	}{{18, false}, {18, true}, {19, false}, {19, true}, {20, false}} {
		side(t, fmt.Sprintf("row%d/force=%t", c.row, c.force), func(t *testing.T) {
			s := row(c.row)
			s.release.Force = c.force
			tr, o := expect(t, s, refuseGuard, syncFails)
			wantText(t, "the sync", o.op.String(), "would cut Deployment/web from 8 pods to 1", "Run a full sync")
			releases(tr.app, []*rig.Workload{tr.web}, adopting(git2))
		})
	}
	side(t, "row03/server-side diff", func(t *testing.T) {
		s := row(3)
		s.first.ServerSideDiff, s.release.ServerSideDiff = true, true
		tr, _ := expect(t, s, refuseGuard, right)
		tr.app.AwaitStatus("Synced")
	})
}

// With Force the workload is deleted, so its count is gone before any policy sees the new one.
func TestKeepGuardUnderReplaceAndForce(t *testing.T) {
	t.Parallel()
	s := row(20)
	s.after.replicas, s.release.Force = 4, true
	_, o := expect(t, s, keepGuard, "8→0")
	// It can be deleted more than once.
	if got := o.trace.Counts(); !slices.Equal(got[:3], []int64{8, 0, 4}) || slices.Contains(got, 1) {
		t.Errorf("the counts were %v, and it should have started again at Git's 4", got)
	}
}

func editFrom8To1(app *rig.App) {
	edit := app.Command("kubectl", "-n", app.Name, "edit", "deploy/web")
	edit.Env = append(edit.Env, "KUBE_EDITOR=sed -i 's/^  replicas: 8$/  replicas: 1/'")
	if out, err := edit.CombinedOutput(); err != nil {
		app.T.Fatalf("%v: %s", err, out)
	}
}

func TestGuardsLeaveAlone(t *testing.T) {
	t.Parallel()
	free := workload{replicas: 2, min: 1}
	for name, act := range map[string]func(app *rig.App, web *rig.Workload){
		"a rolling update and the HPA": func(app *rig.App, web *rig.Workload) {
			// The old ReplicaSet goes down through 1 to 0, or this never ends.
			web.AwaitRollout(8)
			app.Kubectl("", "patch", "hpa/web", "-p", `{"spec":{"maxReplicas":1}}`)
			web.AwaitRollout(1)
		},
		"kubectl scale": func(app *rig.App, _ *rig.Workload) { app.Kubectl("", "scale", "deploy/web", "--replicas=1") },
		"kubectl edit":  func(app *rig.App, _ *rig.Workload) { editFrom8To1(app) },
		"an app that leaves with 1 in Git": func(app *rig.App, _ *rig.Workload) {
			app.MustSync(rig.Release{Files: repo(workload{replicas: 1, min: 1})})
		},
	} {
		for _, guard := range []rig.Guard{rig.Keep, rig.Refuse} {
			side(t, string(guard)+"/"+name, func(t *testing.T) {
				app, live := scaledApp(t, guard, free)
				releases(app, live, adopting(free))
				act(app, live[0])
				if got := live[0].Count(); got != 1 {
					t.Errorf("the count is %d, want 1", got)
				}
			})
		}
	}
	for _, guard := range []rig.Guard{rig.Keep, rig.Refuse} {
		side(t, string(guard)+"/an unlabelled workload", func(t *testing.T) {
			expect(t, row(1), approach{deleteField: true, guard: guard}, "8→1")
		})
	}
}

// Respect beside the plugin puts the claim back. Dropping the rule changes neither the commit nor the source, so
// Argo CD heals the difference without hooks.
func TestSelfHealSkipsTheHook(t *testing.T) {
	t.Parallel()
	for guard, want := range map[rig.Guard]string{rig.NoGuard: "8→1", rig.Keep: ""} {
		side(t, "guard="+string(guard), func(t *testing.T) {
			app, live := scaledApp(t, guard, git2)
			release := adopting(git2)
			release.Respect = true
			revision := app.MustSync(release).SyncResult.Revision
			stop := live[0].Watch()
			release.Respect, release.Automated = false, true
			op := app.StartAs(app.Application(release, revision), release, revision)()
			if got := stop().Fall(); got != want || !op.Succeeded() {
				t.Errorf("the fall was %q, want %q: %v", got, want, op)
			}
		})
	}
}
