package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// The namespace enforces Pod Security "restricted", which judges pods and not Deployments.
func TestInstallWebhookPodsAreAdmitted(t *testing.T) {
	t.Parallel()
	cluster.NewApp(t, rig.NoGuard).WorkloadIn(rig.WebhookNamespace, "Deployment", rig.WebhookName).AwaitRollout(2)
}

func TestInstallWebhookWritesOnlyEventsAndItsCertificate(t *testing.T) {
	t.Parallel()
	config := rest.CopyConfig(cluster.Config)
	config.Impersonate.UserName = "system:serviceaccount:" + rig.WebhookNamespace + ":" + rig.WebhookName
	client, err := kubernetes.NewForConfig(config)
	rig.Check(t, err)
	review, err := client.AuthorizationV1().SelfSubjectRulesReviews().Create(t.Context(),
		&authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: rig.WebhookNamespace}}, metav1.CreateOptions{})
	rig.Check(t, err)
	var writes []string
	for _, rule := range review.Status.ResourceRules {
		verbs := slices.DeleteFunc(rule.Verbs, func(verb string) bool { return verb == "get" || verb == "list" || verb == "watch" })
		// Every user may ask about itself.
		if len(verbs) > 0 && !strings.HasPrefix(rule.Resources[0], "selfsubject") {
			writes = append(writes, fmt.Sprint(rule.Resources, rule.ResourceNames, verbs))
		}
	}
	slices.Sort(writes)
	want := []string{"[events] [] [create patch]", "[mutatingwebhookconfigurations] [hpa-handover] [patch]", "[secrets] [hpa-handover-webhook] [create patch]"}
	if diff := cmp.Diff(want, writes); diff != "" {
		t.Error(diff)
	}
}

// A second install with both components. No replica runs, so under failurePolicy: Fail each write that reaches
// the webhook fails, which shows what the match conditions spare.
func TestInstallWebhookFailsClosedAndUninstalls(t *testing.T) {
	t.Parallel()
	apply := kubectlApply()
	app, web := autoscaledApp(t, rig.NoGuard, apply, 2)
	dir := overlay(t, map[string]string{"kustomization.yaml": fmt.Sprintf(`
namespace: %[1]s-webhook
nameSuffix: -second
resources: [DEPLOY/guard/webhook]
components: [DEPLOY/guard/webhook/report, DEPLOY/guard/webhook/fail]
images: [{name: hpa-handover, newName: registry.example.com/hpa-handover, newTag: v1}]
patches:
  - target: {kind: MutatingWebhookConfiguration}
    patch: |
      - {op: replace, path: /webhooks/0/namespaceSelector, value: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}}
  - target: {kind: Service}
    patch: |
      - {op: replace, path: /spec, value: {type: ExternalName, externalName: 127.0.0.1}}
`, app.Name)})
	cluster.Must(t, "", "kubectl", "apply", "-k", dir)
	wantText(t, "the Deployment", cluster.Must(t, "", "kubectl", "get", "deployments", "-n", app.Name+"-webhook", "-o", "jsonpath={..image} {..args}"),
		`registry.example.com/hpa-handover:v1 ["--mode=report"]`)

	lower := func() error {
		_, err := app.Try(bare(2, newImage).String(), "kubectl", "-n", app.Name, "apply", "--dry-run=server", "-f", "-")
		return err
	}
	rig.Await(t, "a write that lowers the count to fail", func(context.Context) error {
		if err := lower(); err == nil || !strings.Contains(err.Error(), "failed calling webhook") {
			return errors.Join(err, errors.New("the webhook was not called"))
		}
		return nil
	})
	apply(app, bare(8, newImage))
	web.AwaitRollout(8)
	editFrom8To1(app)
	apply(app, bare(9, newImage))
	app.Kubectl("", "scale", "deploy/web", "--replicas=5")
	subject{app: app, kind: "Deployment", name: "hook"}.must(step{By: "argo", Annotations: map[string]string{"argocd.argoproj.io/hook": "Sync"}})

	cluster.Must(t, "", "kubectl", "delete", "-k", dir, "--wait=false")
	rig.Await(t, "that write to go through", func(context.Context) error { return lower() })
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
