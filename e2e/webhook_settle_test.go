package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// shortGrace lets these tests wait for seconds. The tests of a workload's whole life use the default.
const shortGrace = 5 * time.Second

func awaitCount(t *testing.T, web *rig.Workload, want int64) {
	t.Helper()
	rig.Await(t, fmt.Sprint("the count ", want), func(context.Context) error {
		if got := web.Count(); got != want {
			return fmt.Errorf("it is %d, and the record %q", got, recordOf(web))
		}
		return nil
	})
}

func recordOf(web *rig.Workload) string { return web.Get().GetAnnotations()["hpa-handover/replicas"] }

func awaitRecord(t *testing.T, web *rig.Workload, want string) {
	t.Helper()
	rig.Await(t, "the record "+want, func(context.Context) error {
		if got := recordOf(web); got != want {
			return errors.New("it is " + got)
		}
		return nil
	})
}

func awaitSettled(t *testing.T, web *rig.Workload) {
	t.Helper()
	rig.Await(t, "the release to settle", func(context.Context) error {
		if record := recordOf(web); record == "" || strings.Contains(record, "settling") {
			return fmt.Errorf("the record is %q", record)
		}
		return nil
	})
}

// stays checks for two short graces that nothing happens.
func stays(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(2 * shortGrace); time.Now().Before(end); time.Sleep(time.Second) {
		if !holds() {
			t.Fatalf("this did not last: %s", what)
		}
	}
}

// holdRollout has the app's new pods never be ready.
func holdRollout(app *rig.App) { cluster.Node.SetStartup(app.Name, time.Hour) }

func TestReconciler(t *testing.T) {
	t.Parallel()
	hook := cluster.NewWebhook(t)
	hook.Serve(0, "--grace="+shortGrace.String())
	apply := kubectlApply()
	// resized is a release that asks for 3 and removes the HPA. Its rollout does not end.
	resized := func(t *testing.T) (*rig.App, *rig.Workload) {
		app, web := autoscaledApp(t, hook.Guard, apply, 2)
		web.AwaitRollout(8)
		holdRollout(app)
		apply(app, bare(3, newImage))
		app.Kubectl("", "delete", "hpa/web")
		return app, web
	}

	side(t, "it waits for a rollout, until that is paused", func(t *testing.T) {
		app, web := resized(t)
		stays(t, "the count is 8", func() bool { return web.Count() == 8 })
		app.Kubectl("", "rollout", "pause", "deploy/web")
		awaitCount(t, web, 3)
		awaitRecord(t, web, "asked=3")
		rig.Await(t, "its Event", func(context.Context) error {
			events := app.Kubectl("", "get", "events", "--field-selector=reason=ReplicasSettled")
			if !strings.Contains(events, "scaled Deployment/web from 8 to 3 replicas") {
				return errors.New(events)
			}
			return nil
		})
	})
	side(t, "a rollout that is stuck", func(t *testing.T) {
		app, web := resized(t)
		app.Kubectl("", "patch", "deploy/web", "-p", `{"spec":{"progressDeadlineSeconds":2}}`)
		awaitCount(t, web, 3)
	})
	for name, c := range map[string]struct {
		command []string
		count   int64
	}{
		"kubectl scale":         {[]string{"scale", "deploy/web", "--replicas=6"}, 6},
		"kubectl scale to zero": {[]string{"scale", "deploy/web", "--replicas=0"}, 0},
		"a patch":               {[]string{"patch", "deploy/web", "-p", `{"spec":{"replicas":6}}`}, 6},
		"an unknown dashboard":  {[]string{"patch", "deploy/web", "--subresource=scale", "--field-manager=console", "-p", `{"spec":{"replicas":6}}`}, 6},
	} {
		side(t, "a person wins by "+name, func(t *testing.T) {
			app, web := resized(t)
			app.Kubectl("", c.command...)
			app.Kubectl("", "rollout", "pause", "deploy/web")
			awaitRecord(t, web, "asked=3")
			stays(t, "the person's count", func() bool { return web.Count() == c.count })
		})
	}
	side(t, "an autoscaler that goes with no release pins the count", func(t *testing.T) {
		app, web := autoscaledApp(t, hook.Guard, apply, 2)
		apply(app, bare(2, newImage))
		awaitRecord(t, web, "asked=2")
		app.Kubectl("", "delete", "hpa/web")
		awaitRecord(t, web, "asked=2,pinned=8")
		wantCount(t, web, 8)
		apply(app, bare(2, newImage))
		wantCount(t, web, 2)
	})
	side(t, "a release that only prunes the autoscaler", func(t *testing.T) {
		helm := helmUpgrade("helm")
		app := cluster.NewApp(t, hook.Guard)
		helm(app, git2)
		web := git2.in(app)
		web.Scale(8)
		// After this one, the next release leaves no mark on the workload.
		helm(app, git2)
		helm(app, bare(2, ""))
		awaitCount(t, web, 2)
	})
	side(t, "an autoscaler that is being deleted", func(t *testing.T) {
		app, web := autoscaledApp(t, hook.Guard, apply, 2)
		app.Kubectl("", "patch", "hpa/web", "-p", `{"metadata":{"finalizers":["example.com/hold"]}}`)
		app.Kubectl("", "delete", "hpa/web", "--wait=false")
		apply(app, bare(2, newImage))
		awaitCount(t, web, 2)
	})
	side(t, "it leaves no claim to conflict with", func(t *testing.T) {
		app, web := autoscaledApp(t, hook.Guard, kubectlApply("--server-side"), 2)
		kubectlApply("--server-side", "--force-conflicts")(app, bare(3, newImage))
		app.Kubectl("", "delete", "hpa/web")
		awaitCount(t, web, 3)
		awaitRecord(t, web, "asked=3")
		kubectlApply("--server-side")(app, bare(4, newImage))
		wantCount(t, web, 4)
	})
	side(t, "an idle workload starts when an HPA takes over from KEDA", func(t *testing.T) {
		app := cluster.NewApp(t, hook.Guard)
		apply(app, workload{replicas: 2, autoscaler: "ScaledObject"})
		web := git2.in(app)
		awaitKnown(app, "deployment/web")
		web.Scale(0)
		apply(app, workload{replicas: 2, image: newImage})
		wantCount(t, web, 0)
		app.Kubectl("", "delete", "scaledobject/web")
		awaitCount(t, web, 2)
	})
	for manager, want := range map[string]int64{"cluster-proportional-autoscaler": 8, "console": 2} {
		side(t, "a count from "+manager+", with no autoscaler object", func(t *testing.T) {
			app := cluster.NewApp(t, hook.Guard)
			apply(app, bare(2, ""))
			app.Kubectl("", "patch", "deploy/web", "--subresource=scale", "--field-manager="+manager, "-p", `{"spec":{"replicas":8}}`)
			web := git2.in(app)
			apply(app, bare(2, newImage))
			awaitRecord(t, web, "asked=2")
			stays(t, fmt.Sprint("the count is ", want), func() bool { return web.Count() == want })
		})
	}
	for _, kind := range []string{"StatefulSet", "ReplicaSet", "ReplicationController", "Rollout"} {
		side(t, "a "+kind, func(t *testing.T) {
			s := subject{app: cluster.NewApp(t, hook.Guard), kind: kind, name: "web"}
			s.must(step{By: "argo", Replicas: new(int64(1))})
			s.must(step{By: "hpa", Replicas: new(int64(3))})
			if got, err := s.write(step{By: "argo", Replicas: new(int64(2))}); got != 3 {
				t.Fatalf("the count is %d, want 3: %v", got, err)
			}
			rig.Await(t, "Git's count", func(context.Context) error {
				if got := s.app.Kubectl("", "get", kind, "web", "-o", "jsonpath={.spec.replicas}"); got != "2" {
					return errors.New("it is " + got)
				}
				return nil
			})
		})
	}
	side(t, "the same manifests again change nothing", func(t *testing.T) {
		for _, deploy := range []deployer{apply, kubectlApply("--server-side", "--force-conflicts"), helmUpgrade("helm")} {
			app, web := autoscaledApp(t, hook.Guard, deploy, 2)
			deploy(app, bare(2, newImage))
			web.AwaitRollout(8)
			awaitSettled(t, web)
			web.AwaitRollout(8)
			before := web.Get()
			deploy(app, bare(2, newImage))
			if after := web.Get(); after.GetResourceVersion() != before.GetResourceVersion() {
				t.Errorf("it was\n%v\nand is\n%v", before, after)
			}
		}
	})
}

func TestReconcilerLosesNothingWithItsLeader(t *testing.T) {
	t.Parallel()
	hook := cluster.NewWebhook(t)
	leader := hook.Serve(0, "--grace=1h")
	apply := kubectlApply()
	resized, web := autoscaledApp(t, hook.Guard, apply, 2)
	raised, other := autoscaledApp(t, hook.Guard, apply, 2)
	stop := web.Watch()
	apply(resized, bare(3, newImage))
	apply(raised, bare(3, newImage))
	leader.Kill()

	// The webhook sees neither this release, which makes the recorded 3 stale, nor the HPAs go.
	time.Sleep(time.Second)
	apply(raised, bare(12, "web:3"))
	other.Scale(14)
	resized.Kubectl("", "delete", "hpa/web")
	raised.Kubectl("", "delete", "hpa/web")

	hook.Serve(0, "--grace="+shortGrace.String())
	awaitCount(t, web, 3)
	if got := stop().Counts(); !slices.Equal(got, []int64{8, 3}) {
		t.Errorf("the counts were %v, want 8 and 3", got)
	}
	awaitRecord(t, other, "asked=unknown,pinned=14")
}

// Format 2 left a kept count with the manager hpa-handover, in an entry with no time, and no record.
func TestWebhookOpensWhatFormat2Stored(t *testing.T) {
	t.Parallel()
	hook := cluster.NewWebhook(t)
	hook.Serve(0, "--grace="+shortGrace.String())
	for name, deploy := range map[string]deployer{
		"kubectl": kubectlApply(), "Helm 3": helmUpgrade("helm"),
		"Argo CD's server-side request": kubectlApply("--server-side", "--force-conflicts", "--field-manager=argocd-controller"),
	} {
		side(t, name, func(t *testing.T) {
			app, web := autoscaledApp(t, rig.NoGuard, deploy, 2)
			for i, entry := range web.Get().GetManagedFields() {
				if entry.Subresource == "scale" {
					app.Kubectl("", "patch", "deploy/web", "--type=json", "-p", fmt.Sprintf(`[
						{"op": "test", "path": "/metadata/managedFields/%[1]d/subresource", "value": "scale"},
						{"op": "replace", "path": "/metadata/managedFields/%[1]d", "value": {"manager": "hpa-handover", "operation": "Update",
							"apiVersion": "apps/v1", "fieldsType": "FieldsV1", "fieldsV1": {"f:spec": {"f:replicas": {}}}}}]`, i))
				}
			}
			holds(t, 8, []*rig.Workload{web}, func() {
				app.Kubectl("", "label", "--overwrite", "namespace/"+app.Name, "guard="+string(hook.Guard))
				awaitKnown(app, "deployment/web")
				deploy(app, bare(2, newImage))
				awaitRecord(t, web, "asked=2")
			})
		})
	}
}

// Each app makes its HPA and releases at once, so the webhook's cache may be late.
func TestWebhookNeedsNoCacheForAScaledCount(t *testing.T) {
	t.Parallel()
	for guard, want := range map[rig.Guard]int64{rig.Webhook: 8, rig.NoGuard: 2} {
		app := cluster.NewApp(t, guard)
		var apps sync.WaitGroup
		for lane := range 20 {
			apps.Go(func() {
				for turn := range 5 {
					s := subject{app: app, kind: "Deployment", name: fmt.Sprint("web-", lane, "-", turn)}
					s.must(step{By: "argo", Replicas: new(int64(2))})
					s.must(step{By: "hpa", Replicas: new(int64(8))})
					s.autoscale("HorizontalPodAutoscaler", 0)
					s.image = newImage
					if got, err := s.write(step{By: "argo", Replicas: new(int64(2))}); got != want {
						t.Errorf("%s has %d pods, want %d: %v", s.name, got, want, err)
					}
				}
			})
		}
		apps.Wait()
		app.Kubectl("", "delete", "deployments", "--all", "--wait=false")
	}
}
