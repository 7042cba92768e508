package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// The namespace enforces Pod Security "restricted", which judges pods and not Deployments.
func TestInstallWebhookPodsAreAdmitted(t *testing.T) {
	t.Parallel()
	cluster.NewApp(t, rig.NoGuard).WorkloadIn(rig.WebhookNamespace, "Deployment", rig.WebhookName).AwaitRollout(2)
}

// A second install under other names, in report mode. No replica runs.
func TestInstallWebhookRenamedAndUninstalled(t *testing.T) {
	t.Parallel()
	app, _ := autoscaledApp(t, rig.NoGuard, kubectlApply(), 2)
	kustomization := fmt.Sprintf(`
namespace: %[1]s-webhook
nameSuffix: -second
resources: [DEPLOY/guard/webhook]
images: [{name: hpa-handover, newName: registry.example.com/hpa-handover, newTag: v1}]
patches:
  - target: {kind: MutatingWebhookConfiguration}
    patch: |
      - {op: replace, path: /webhooks/0/namespaceSelector, value: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}}
  - target: {kind: Service}
    patch: |
      - {op: replace, path: /spec, value: {type: ExternalName, externalName: 127.0.0.1}}
`, app.Name)
	keeping := overlay(t, map[string]string{"kustomization.yaml": kustomization})
	reporting := overlay(t, map[string]string{"kustomization.yaml": kustomization + "components: [DEPLOY/guard/webhook/report]\n"})

	cluster.Must(t, "", "kubectl", "apply", "-k", keeping)
	wantText(t, "the refusal", awaitRefusal(app).Error(), "kubectl get pods -n "+app.Name+"-webhook", "mutatingwebhookconfiguration hpa-handover-second ")

	account := "--as=system:serviceaccount:" + app.Name + "-webhook:" + rig.WebhookName + "-second"
	rig.Await(t, "the policy to know the renamed account", func(context.Context) error {
		out, err := app.Try("", "kubectl", "-n", app.Name, "set", "image", "deploy/web", "main=another", "--dry-run=server", account)
		if !strings.Contains(out.Stderr, "hpa-handover's account may change only") {
			return errors.Join(err, errors.New("it was not refused by the policy"))
		}
		return nil
	})

	cluster.Must(t, "", "kubectl", "apply", "-k", reporting)
	wantText(t, "the Deployment", cluster.Must(t, "", "kubectl", "get", "deployments", "-n", app.Name+"-webhook", "-o", "jsonpath={..image} {..args}"),
		`registry.example.com/hpa-handover:v1 ["--mode=report"]`)
	awaitNoRefusal(app)

	cluster.Must(t, "", "kubectl", "apply", "-k", keeping)
	wantRefusal(t, awaitRefusal(app), 8, 2)
	cluster.Must(t, "", "kubectl", "delete", "-k", keeping, "--wait=false")
	awaitNoRefusal(app)
}

// The chart and the operator are not run here, so their rules are held to the component's, which is.
func TestInstallDiffRule(t *testing.T) {
	t.Parallel()
	var want corev1.ConfigMap
	rig.Check(t, yaml.UnmarshalStrict(deployFile(t, "argocd/webhook/argocd-cm.yaml"), &want))
	var chart struct {
		Configs struct{ CM map[string]string }
	}
	rig.Check(t, yaml.UnmarshalStrict(deployFile(t, "argocd/webhook/helm-values.yaml"), &chart))
	var operator struct {
		Spec struct{ ExtraConfig map[string]string }
	}
	rig.Check(t, yaml.UnmarshalStrict(deployFile(t, "argocd/webhook/operator-patch.yaml"), &operator))

	stock, err := os.ReadFile(filepath.Join(cluster.ArgoDir, "manifests", "namespace-install.yaml"))
	rig.Check(t, err)
	built := cluster.Must(t, "", "kubectl", "kustomize", overlay(t, map[string]string{
		"stock.yaml": string(stock), "kustomization.yaml": "resources: [stock.yaml]\ncomponents: [DEPLOY/argocd/webhook]\n",
	}))
	component := map[string]string{}
	for _, text := range regexp.MustCompile(`(?m)^---$`).Split(built, -1) {
		var obj corev1.ConfigMap
		if yaml.Unmarshal([]byte(text), &obj) == nil && obj.Kind == "ConfigMap" && obj.Name == "argocd-cm" {
			for key := range want.Data {
				component[key] = obj.Data[key]
			}
		}
	}
	for name, got := range map[string]map[string]string{"chart": chart.Configs.CM, "operator": operator.Spec.ExtraConfig, "component": component} {
		if diff := cmp.Diff(want.Data, got); diff != "" {
			t.Errorf("the %s's rule differs:\n%s", name, diff)
		}
	}
}
