package release3

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/argo/normalizers"
	"github.com/argoproj/argo-cd/v3/util/settings"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/fake"
)

func respectingApp(name, url, rule string) string {
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s, namespace: argocd}
spec:
  destination: {name: %[1]s, namespace: shop}
  source: {repoURL: %q, path: web}
  syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}
  ignoreDifferences: [%s]`, name, url, rule)
}

// nativeIgnores reports whether Argo CD's normalizer takes the count out of the live Deployment.
func nativeIgnores(t *testing.T, app string, overrides map[string]v1alpha1.ResourceOverride) bool {
	t.Helper()
	deployment, _, _ := strings.Cut(scaledWorkload, "---")
	live := decode[unstructured.Unstructured](t, deployment)
	live.SetNamespace("shop")
	normalizer, err := normalizers.NewIgnoreNormalizer(decode[v1alpha1.Application](t, app).Spec.IgnoreDifferences, overrides, normalizers.IgnoreNormalizerOpts{})
	if err != nil || normalizer.Normalize(&live) != nil {
		return false
	}
	_, kept, _ := unstructured.NestedFieldNoCopy(live.Object, "spec", "replicas")
	return !kept
}

func ignoreRules() (rules []string) {
	for _, group := range []string{"apps", "", "*", "app?", "a*", "Apps", "apps/v1", "{apps,batch}", "[a-c]pps", "[!a]pps", "[apps", "**"} {
		for _, kind := range []string{"Deployment", "", "*", "deployment", "Deploy*", "{Deployment,StatefulSet}", "Deployments"} {
			rules = append(rules, fmt.Sprintf("{group: %q, kind: %q, jsonPointers: [/spec/replicas]}", group, kind))
		}
	}
	add := func(field, format string, values ...string) {
		for _, value := range values {
			rules = append(rules, fmt.Sprintf("{group: apps, kind: Deployment, %s: "+format+"}", field, value))
		}
	}
	add("name", "%q, jsonPointers: [/spec/replicas]", "web", "", "*", "w*", "Web", "api")
	add("namespace", "%q, jsonPointers: [/spec/replicas]", "shop", "", "*", "argocd")
	add("jsonPointers", "[%q]", "/spec", "/spec/", "/spec/replicas/", "spec/replicas", "x/spec/replicas", "//spec/replicas", ".spec.replicas", "/Spec/Replicas",
		"/spec/*", "/spec~1replicas", "/spec/replicas ", "/spec/paused", "/", "")
	add("jsonPointers", "[%s]", "/absent/field, /spec/replicas")
	add("jqPathExpressions", "[%q]", ".spec.replicas", ".spec", ".spec.replica", ".spec.replicas.x", " .spec.replicas ", `.spec["replicas"]`, ".spec.replicas?", ".spec[]",
		".spec | .replicas", ".spec.paused, .spec.replicas", "..|.replicas?", "spec.replicas", "/spec/replicas", ".spec.", `error("no")`, "empty",
		`select(.metadata.labels.tier == "front") | .spec.replicas`, `select(.metadata.labels.tier == "back") | .spec.replicas`,
		`select(.metadata.namespace == "shop").spec.replicas`, `if .kind == "Deployment" then .spec.replicas else empty end`,
		`.spec.template.spec.containers[].image, .spec.replicas`, `.spec.replicas), del(.status`, `.spec.replicas) | (.`)
	return rules
}

func TestIgnoreRules(t *testing.T) {
	dir, url := newCheckout(t, map[string]string{"web/web.yaml": scaledWorkload})
	rules, states := ignoreRules(), map[string]string{}
	var apps []string
	for i, rule := range rules {
		apps = append(apps, respectingApp(fmt.Sprint("app-", i), url, rule))
	}
	for _, w := range runCheck(t, dir, apps...).Workloads {
		states[w.App] = w.State
	}
	outcomes := map[string]int{}
	for i, rule := range rules {
		want := wantedState(nativeIgnores(t, apps[i], nil))
		if outcomes[want]++; states[fmt.Sprint("app-", i)] != want {
			t.Errorf("%s: ours is %q, Argo CD's %q", rule, states[fmt.Sprint("app-", i)], want)
		}
	}
	if len(outcomes) != 2 {
		t.Errorf("every rule has the same outcome: %v", outcomes)
	}
}

func wantedState(ignored bool) string {
	if ignored {
		return "respected"
	}
	return "exposed"
}

func TestIgnoreRulesOfArgoCDsConfigMap(t *testing.T) {
	dir, url := newCheckout(t, map[string]string{"web/web.yaml": scaledWorkload})
	const newer, pointer = "resource.customizations.ignoreDifferences.", `"jsonPointers: [/spec/replicas]"`
	older := func(key string) string {
		return fmt.Sprintf(`resource.customizations: '"%s": {ignoreDifferences: %s}'`, key, pointer)
	}
	outcomes := map[string]int{}
	for _, data := range []string{
		newer + "apps_Deployment: " + pointer,
		newer + "all: " + pointer,
		newer + "Deployment: " + pointer,
		newer + "apps_StatefulSet: " + pointer,
		newer + "apps_deployment: " + pointer,
		newer + `apps_Deployment: "jsonpointers: [/spec/replicas]"`,
		newer + `apps_Deployment: "jqPathExpressions: [.spec.replicas]"`,
		newer + `apps_Deployment: "{name: api, jsonPointers: [/spec/replicas]}"`,
		"resource.customizations.ignoreResourceUpdates.apps_Deployment: " + pointer,
		older("apps/Deployment"), older("apps/*"), older("*/*"), older("Deployment"), older("apps/v1/Deployment"),
		older("apps/Deployment") + ", " + newer + `apps_Deployment: "jsonPointers: [/spec/paused]"`,
		older("apps/Deployment") + ", " + newer + `all: "jsonPointers: [/spec/paused]"`,
		older("apps/Deployment") + `, resource.customizations.health.apps_Deployment: "return {}"`,
	} {
		text := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}\ndata: {" + data + "}"
		overrides, err := settings.NewSettingsManager(t.Context(), fake.NewClientset(decode[*corev1.ConfigMap](t, text)), "argocd").GetResourceOverrides()
		if err != nil {
			t.Fatalf("%s: %v", data, err)
		}
		app := respectingApp("shop", url, "")
		got, want := runCheck(t, dir, text, app), wantedState(nativeIgnores(t, app, overrides))
		if outcomes[want]++; len(got.Workloads) != 1 || got.Workloads[0].State != want {
			t.Errorf("%s: ours is %+v, Argo CD's %q", data, got, want)
		}
	}
	if len(outcomes) != 2 {
		t.Errorf("every ConfigMap has the same outcome: %v", outcomes)
	}
}
