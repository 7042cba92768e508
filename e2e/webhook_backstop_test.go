package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

func wantRefusal(t *testing.T, err error, from, to int64) {
	t.Helper()
	if err == nil {
		t.Fatalf("a cut from %d to %d went through", from, to)
	}
	wantText(t, "the refusal", err.Error(), fmt.Sprintf("from %d pods to %d", from, to), "hpa-handover/mode=disabled")
}

// cut has Helm lower Deployment/web from an HPA's 8 to 2.
func cut(app *rig.App) error {
	git2.in(app).Scale(8)
	_, err := app.Try("", "kubectl", "-n", app.Name, "patch", "deploy/web", "--field-manager=helm", "-p", `{"spec":{"replicas":2}}`)
	return err
}

// awaitRefusal waits until the API server has loaded the backstop.
func awaitRefusal(app *rig.App) (refusal error) {
	app.T.Helper()
	rig.Await(app.T, "the backstop to refuse", func(context.Context) error {
		if refusal = cut(app); refusal == nil {
			return errors.New("a cut went through")
		}
		return nil
	})
	return refusal
}

func awaitNoRefusal(app *rig.App) {
	app.T.Helper()
	rig.Await(app.T, "a cut to go through", func(context.Context) error {
		if err := cut(app); err != nil || git2.in(app).Count() != 2 {
			return errors.Join(err, errors.New("the count is not 2"))
		}
		return nil
	})
}

func TestBackstopUnderEachDeployer(t *testing.T) {
	t.Parallel()
	hook := cluster.NewWebhook(t)
	replica := hook.Serve(0)
	type trial struct {
		app *rig.App
		web *rig.Workload
		try func(workload) error
	}
	trials := map[string]trial{}
	for name, command := range map[string][]string{
		"kubectl":             {"kubectl", "apply"},
		"kubectl server-side": {"kubectl", "apply", "--server-side", "--force-conflicts"},
		"kubectl with force":  {"kubectl", "apply", "--force"},
		"Flux's request":      {"kubectl", "apply", "--server-side", "--force-conflicts", "--field-manager=kustomize-controller"},
		"Helm 3":              {"helm"},
		"Helm 4":              {helm4(t), "--force-conflicts"},
	} {
		deploy, try := kubectlApply(command[min(2, len(command)):]...), tryKubectl
		if command[0] != "kubectl" {
			deploy, try = helmUpgrade(command[0], command[1:]...), tryHelm
		}
		app, web := autoscaledApp(t, hook.Guard, deploy, 2)
		// After this release, the evidence is the webhook's own.
		deploy(app, bare(2, "web:kept"))
		trials[name] = trial{app, web, func(w workload) error { return try(app, w, command) }}
	}
	probe, _ := autoscaledApp(t, hook.Guard, kubectlApply(), 2)
	replica.Kill()
	wantRefusal(t, awaitRefusal(probe), 8, 2)

	for name, tr := range trials {
		t.Run(name, func(t *testing.T) {
			uid := tr.web.Get().GetUID()
			wantRefusal(t, tr.try(bare(2, newImage)), 8, 2)
			tr.web.Scale(9)
			wantRefusal(t, tr.try(bare(3, newImage)), 9, 3)
			if tr.web.Image() != "web:kept" || tr.web.Get().GetUID() != uid {
				t.Errorf("a refused release changed the workload: %v", tr.web.Get())
			}
			// A raise, a fall of Git's own count, and parking cut nothing that an autoscaler chose.
			for _, count := range []int64{12, 10, 0} {
				if count == 0 {
					tr.web.Scale(8)
				}
				rig.Check(t, tr.try(bare(count, newImage)))
				wantCount(t, tr.web, count)
			}
		})
	}
}

func tryKubectl(app *rig.App, w workload, command []string) error {
	_, err := app.Try(w.String(), command[0], append(command[1:], "-n", app.Name, "-f", "-")...)
	return err
}

func tryHelm(app *rig.App, w workload, command []string) error {
	rig.Check(app.T, rig.WriteFiles(app.Repo, chart(w)))
	_, err := app.Try("", command[0], append([]string{"upgrade", "-n", app.Name, "web", app.Repo + "/chart", "--set=image=" + w.image}, command[1:]...)...)
	return err
}

// The backstop refuses only what the webhook would have changed, so every row of the table that it leaves alone goes
// through. No replica runs.
func TestBackstopKeepsToTheGuardTable(t *testing.T) {
	t.Parallel()
	hook := cluster.NewWebhook(t)
	app, _ := autoscaledApp(t, rig.NoGuard, kubectlApply(), 2)
	var cases []guardCase
	var subjects []subject
	for i, c := range guardCases(t) {
		if !c.anyAsked && c.Facts.Asked < c.Facts.Live {
			cases, subjects = append(cases, c), append(subjects, c.prepare(app, fmt.Sprint("case-", i)))
		}
	}
	app.Kubectl("", "label", "--overwrite", "namespace/"+app.Name, "guard="+string(hook.Guard))
	wantRefusal(t, awaitRefusal(app), 8, 2)
	for i, c := range cases {
		subjects[i].image = newImage
		_, err := subjects[i].write(c.Write)
		refused := err != nil && strings.Contains(err.Error(), "would cut")
		if want := c.Webhook != nil && !c.PassesBackstop; refused != want || err != nil && !refused {
			t.Errorf("%s: want a refusal: %t; got %v", c.Name, want, err)
		}
	}
}

// configurationInGit is a repo that holds a webhook's configuration.
func configurationInGit(t *testing.T, hook *rig.OwnWebhook) map[string]string {
	live, err := cluster.Kube.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(t.Context(), string(hook.Guard), metav1.GetOptions{})
	rig.Check(t, err)
	inGit := registrationv1.MutatingWebhookConfiguration{Webhooks: live.Webhooks}
	inGit.APIVersion, inGit.Kind, inGit.Name = "admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", live.Name
	inGit.Webhooks[0].ClientConfig.CABundle = nil
	manifest, err := yaml.Marshal(inGit)
	rig.Check(t, err)
	return map[string]string{"webhook.yaml": string(manifest)}
}

func TestFluxLeavesTheOffSwitchThatARefusalNames(t *testing.T) {
	t.Parallel()
	hook := cluster.NewWebhook(t)
	flux := cluster.NewApp(t, rig.NoGuard).Kustomization()
	flux.Push(configurationInGit(t, hook), time.Hour)
	flux.AwaitReady()
	app, _ := autoscaledApp(t, rig.NoGuard, kubectlApply(), 2)
	app.Kubectl("", "label", "--overwrite", "namespace/"+app.Name, "guard="+string(hook.Guard))
	_, advice, _ := strings.Cut(awaitRefusal(app).Error(), "through: kubectl ")
	command := strings.Fields(advice)
	survives := func(args []string) bool {
		cluster.Must(t, "", "kubectl", args...)
		flux.Reconcile()
		return strings.Contains(cluster.Must(t, "", "kubectl", "get", "mutatingwebhookconfiguration", string(hook.Guard), "--show-labels"), "hpa-handover/mode=disabled")
	}
	if survives(command[:len(command)-1]) {
		t.Error("Flux leaves a label with kubectl's own field manager, so this test proves nothing")
	}
	if !survives(command) {
		t.Errorf("Flux undid: kubectl %s", advice)
	}
	awaitNoRefusal(app)
}

// Argo CD holds the webhook's configuration, and heals it.
func TestOffSwitchSurvivesSelfHeal(t *testing.T) {
	t.Parallel()
	hook := cluster.NewWebhook(t)
	replica := hook.Serve(0, "--grace=1s")
	name := "mutatingwebhookconfiguration/" + string(hook.Guard)
	owner := cluster.NewApp(t, rig.NoGuard)
	owner.MustSync(rig.Release{Files: configurationInGit(t, hook)})
	owner.Automate()

	app, web := autoscaledApp(t, hook.Guard, kubectlApply(), 2)
	cluster.Must(t, "", "kubectl", "label", name, "hpa-handover/mode=disabled")
	cluster.Must(t, "", "kubectl", "patch", name, "--type=json", "-p", `[{"op": "replace", "path": "/webhooks/0/timeoutSeconds", "value": 29}]`)
	rig.Await(t, "self-heal to undo an edit", func(context.Context) error {
		if timeout := cluster.Must(t, "", "kubectl", "get", name, "-o", "jsonpath={.webhooks[0].timeoutSeconds}"); timeout != "30" {
			return errors.New("the timeout is " + timeout)
		}
		return nil
	})
	// Neither the webhook nor, once that is down, the backstop acts.
	awaitNoRefusal(app)
	web.Scale(8)
	app.Kubectl("", "delete", "hpa/web")
	stays(t, "the reconciler is off", func() bool { return !strings.Contains(recordOf(web), "pinned") })
	replica.Kill()
	rig.Check(t, cut(app))

	cluster.Must(t, "", "kubectl", "label", name, "hpa-handover/mode-")
	wantRefusal(t, awaitRefusal(app), 8, 2)
}
