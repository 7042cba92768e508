package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// deployer releases a workload, and returns what it printed on stderr.
type deployer func(app *rig.App, w workload) string

func kubectlApply(flags ...string) deployer {
	return func(app *rig.App, w workload) string {
		app.T.Helper()
		out, err := app.Try(w.String(), "kubectl", append([]string{"-n", app.Name, "apply", "-f", "-"}, flags...)...)
		rig.Check(app.T, err)
		return out.Stderr
	}
}

func helmUpgrade(program string, flags ...string) deployer {
	return func(app *rig.App, w workload) string {
		app.T.Helper()
		rig.Check(app.T, rig.WriteFiles(app.Repo, chart(w)))
		out, err := app.Try("", program, append([]string{"upgrade", "--install", "-n", app.Name, "web", filepath.Join(app.Repo, "chart"),
			"--set=image=" + cmp.Or(w.image, "web:1")}, flags...)...)
		rig.Check(app.T, err)
		return out.Stderr
	}
}

// helm4 is installed by make.
func helm4(t *testing.T) string {
	program := os.Getenv("HELM4_PROGRAM")
	if version := cluster.Must(t, "", program, "version", "--short"); !strings.HasPrefix(version, "v4.") {
		t.Fatalf("HELM4_PROGRAM is %s", version)
	}
	return program
}

// bare is Deployment/web with no autoscaler in its manifest.
func bare(replicas int64, image string) workload {
	return workload{replicas: replicas, image: image, autoscaler: "none"}
}

// autoscaledApp has no Application. Its Deployment is deployed with a count, given an HPA by hand, and scaled to 8.
func autoscaledApp(t *testing.T, guard rig.Guard, deploy deployer, replicas int64) (*rig.App, *rig.Workload) {
	t.Helper()
	app := cluster.NewApp(t, guard)
	deploy(app, bare(replicas, ""))
	app.Kubectl("", "autoscale", "deployment/web", "--min=1", "--max=20")
	web := git2.in(app)
	if web.Scale(8); guard != rig.NoGuard {
		awaitKnown(app, "deployment/web")
	}
	return app, web
}

func wantCount(t *testing.T, web *rig.Workload, want int64) {
	t.Helper()
	if got := web.Count(); got != want {
		t.Errorf("the count is %d, want %d", got, want)
	}
}

func TestWebhookUnderKubectlAndHelm(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name       string
		deploy     deployer
		serverSide bool
	}{
		{"kubectl", kubectlApply(), false},
		{"kubectl server-side", kubectlApply("--server-side", "--force-conflicts"), true},
		{"Helm 3", helmUpgrade("helm"), false},
		{"Helm 4", helmUpgrade(helm4(t), "--force-conflicts"), true},
	} {
		for field, asked := range map[string]int64{"with the field": 2, "without it": noCount} {
			for _, guard := range []rig.Guard{rig.NoGuard, rig.Webhook} {
				side(t, c.name+"/"+field+"/"+cmp.Or(string(guard), "control"), func(t *testing.T) {
					first := int64(2)
					if c.serverSide && asked == noCount {
						// A server-side claim lasts only until the HPA writes another count.
						first = 8
					}
					app, web := autoscaledApp(t, guard, c.deploy, first)
					stop := web.Watch()
					printed := c.deploy(app, bare(asked, newImage))
					want := fmt.Sprintf("8→%d", max(asked, 1))
					if guard == rig.Webhook {
						want = ""
						wantText(t, "the warning", printed, fmt.Sprintf("hpa-handover kept Deployment/web at 8 replicas, not %d: HorizontalPodAutoscaler/web scales it", max(asked, 1)))
					}
					if got := stop().Fall(); got != want || web.Image() != newImage {
						t.Errorf("the fall was %q, want %q; the image is %s", got, want, web.Image())
					}
				})
			}
		}
	}
}

func TestWebhookCausesNoConflict(t *testing.T) {
	t.Parallel()
	for name, deploy := range map[string]deployer{"kubectl": kubectlApply("--server-side"), "Helm 4": helmUpgrade(helm4(t))} {
		side(t, name, func(t *testing.T) {
			app, web := autoscaledApp(t, rig.Webhook, deploy, 8)
			holds(t, 8, []*rig.Workload{web}, func() {
				deploy(app, bare(3, newImage))
				deploy(app, bare(3, "web:3"))
			})
		})
	}
}

func TestWebhookLeavesAlone(t *testing.T) {
	t.Parallel()
	apply := kubectlApply()
	for name, c := range map[string]struct {
		act  func(app *rig.App, web *rig.Workload)
		want int64
	}{
		"kubectl scale": {func(app *rig.App, _ *rig.Workload) { app.Kubectl("", "scale", "deploy/web", "--replicas=1") }, 1},
		"kubectl edit":  {func(app *rig.App, _ *rig.Workload) { editFrom8To1(app) }, 1},
		"kubectl patch": {func(app *rig.App, _ *rig.Workload) {
			app.Kubectl("", "patch", "deploy/web", "-p", `{"spec":{"replicas":1}}`)
		}, 1},
		"a hotfix": {func(app *rig.App, _ *rig.Workload) { apply(app, bare(12, newImage)) }, 12},
		"parking":  {func(app *rig.App, _ *rig.Workload) { apply(app, bare(0, newImage)) }, 0},
		"a rollout's ReplicaSets": {func(app *rig.App, web *rig.Workload) {
			web.AwaitRollout(8)
			// The Deployment's annotations are copied to its ReplicaSets. The old one must go down, or this never ends.
			app.Kubectl("", "annotate", "deploy/web", "hpa-handover/mode=enabled")
			apply(app, bare(2, newImage))
			web.AwaitRollout(8)
		}, 8},
		"a namespace that opts out": {func(app *rig.App, web *rig.Workload) {
			app.Kubectl("", "label", "namespace/"+app.Name, "hpa-handover/mode=disabled")
			rig.Await(app.T, "the API server to see the label", func(context.Context) error {
				if warning := apply(app, bare(2, newImage)); warning != "" {
					return errors.New(warning)
				}
				return nil
			})
		}, 2},
	} {
		side(t, name, func(t *testing.T) {
			app, web := autoscaledApp(t, rig.Webhook, apply, 2)
			c.act(app, web)
			wantCount(t, web, c.want)
		})
	}
}

// The owner of a zero is the evidence that a later release needs, to tell whether the zero must end.
func TestWebhookLeavesAHandedOverCountWithItsOwner(t *testing.T) {
	t.Parallel()
	s := subject{app: cluster.NewApp(t, rig.Webhook), kind: "Deployment", name: "web"}
	s.must(step{By: "argo", Replicas: new(int64(2))})
	s.must(step{By: "rollouts", Replicas: new(int64(0))})
	for _, c := range []struct {
		rule string
		want int64
	}{{"keep", 0}, {"start", initialReplicas}} {
		got, err := s.write(step{By: "argo-replace", ScaledBy: "external", Annotations: map[string]string{"hpa-handover/at-zero": c.rule}})
		if err != nil || got != c.want {
			t.Errorf("under the rule %s the count is %d, want %d: %v", c.rule, got, c.want, err)
		}
	}
}

func TestWebhookReports(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		mode, event, verb string
		want              int64
	}{
		{"keep", "Normal ReplicasKept", "kept", 8},
		{"report", "Warning ReplicasNotKept", "in report mode would have kept", 2},
	} {
		side(t, c.mode, func(t *testing.T) {
			hook := cluster.NewWebhook(t)
			replica := hook.Serve(0, "--mode="+c.mode)
			// Each of these probes is a dry run of a write that the webhook changes.
			app, web := autoscaledApp(t, hook.Guard, kubectlApply(), 2)
			web.AwaitRollout(8)
			kubectlApply("--dry-run=server")(app, bare(3, newImage))
			// Validation comes after the webhook, and refuses this one.
			invalid := bare(3, newImage)
			invalid.env = `{name: ""}`
			wantText(t, "an invalid write", app.Run(t, invalid.String(), "kubectl", "-n", app.Name, "apply", "-f", "-").Stderr, "is invalid", "not 3")
			if c.mode == "report" {
				awaitSetting(t, hook, "hpa-handover/report", "true")
			}

			message := c.verb + " Deployment/web at 8 replicas, not 2: HorizontalPodAutoscaler/web scales it"
			wantText(t, "the warning", kubectlApply()(app, bare(2, newImage)), "Warning: hpa-handover "+message)
			wantCount(t, web, c.want)
			// As in a loop of self-heal, this keeps no more pods.
			kubectlApply()(app, bare(2, newImage))

			// Events are sent in order, so one from a dry run would be there by now.
			var events string
			rig.Await(t, "the Event", func(context.Context) error {
				events = app.Kubectl("", "get", "events", "--field-selector=source="+rig.WebhookName+",involvedObject.uid="+string(web.Get().GetUID()),
					"-o", `jsonpath={range .items[*]}{.type} {.reason} {.count} {.message}{"\n"}{end}`)
				if !strings.Contains(events, message) {
					return fmt.Errorf("the Events are %q", events)
				}
				return nil
			})
			if want := c.event + " 1 hpa-handover " + message + " (written by kubectl-client-side-apply)\n"; events != want {
				t.Errorf("the Events are %q, want %q", events, want)
			}
			metrics, err := replica.Metrics(t.Context())
			rig.Check(t, err)
			wantText(t, "the metrics", metrics,
				fmt.Sprintf("hpa_handover_writes_changed_total{mode=%q,reason=\"autoscaled\"} 1\n", c.mode),
				fmt.Sprintf("hpa_handover_writes_changed_total{mode=%q,reason=\"initial-replicas\"} 0\n", c.mode),
				fmt.Sprintf("hpa_handover_pods_kept_total{mode=%q,reason=\"autoscaled\"} 6\n", c.mode))
			log, err := replica.Log()
			rig.Check(t, err)
			wantText(t, "the log", log, message, app.Name+"/Deployment.apps/web")
			if strings.Count(log, " replicas, not ") != 1 {
				t.Errorf("the log should have one change:\n%s", log)
			}
		})
	}
}

// awaitSetting waits until the leader has published a flag.
func awaitSetting(t *testing.T, hook *rig.OwnWebhook, annotation, want string) {
	t.Helper()
	rig.Await(t, "the annotation "+annotation, func(ctx context.Context) error {
		config, err := cluster.Kube.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(ctx, string(hook.Guard), metav1.GetOptions{})
		if err == nil && config.Annotations[annotation] != want {
			return fmt.Errorf("it is %q", config.Annotations[annotation])
		}
		return err
	})
}

// The flag is the one place to add a deployer: the backstop learns of it too.
func TestWebhookTakesMoreDeployers(t *testing.T) {
	t.Parallel()
	hook := cluster.NewWebhook(t)
	replica := hook.Serve(0, "--extra-deployers=home-made*")
	app, web := autoscaledApp(t, hook.Guard, kubectlApply(), 2)
	patch := func(manager string) error {
		_, err := app.Try("", "kubectl", "-n", app.Name, "patch", "deploy/web", "--field-manager="+manager, "-p", `{"spec":{"replicas":2}}`)
		return err
	}
	rig.Check(t, patch("home-made-v2"))
	wantCount(t, web, 8)

	awaitSetting(t, hook, "hpa-handover/extra-deployers", "home-made*")
	replica.Kill()
	wantRefusal(t, patch("home-made-v2"), 8, 2)
	rig.Check(t, patch("another-program"))
	wantCount(t, web, 2)
}
