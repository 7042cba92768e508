package audit

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/transform"
)

var web = transform.Ref{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// appsOf takes names and specs in turn. Each app lists Deployment/web and its HPA.
func appsOf(t *testing.T, local bool, namesAndSpecs ...string) applications {
	t.Helper()
	apps := applications{listing: map[transform.Ref][]membership{}, local: local}
	for i := 0; i < len(namesAndSpecs); i += 2 {
		err := apps.add(decode[liveApplication](t, fmt.Sprintf(`{metadata: {name: %s, namespace: argocd}, spec: {%s}, status: {resources: [
			{group: apps, kind: Deployment, namespace: shop, name: web}, {group: autoscaling, kind: HorizontalPodAutoscaler, namespace: shop, name: web}]}}`,
			namesAndSpecs[i], namesAndSpecs[i+1])))
		if err != nil {
			t.Fatal(err)
		}
	}
	return apps
}

func TestWhichAppAWorkloadBelongsTo(t *testing.T) {
	const here, there = "destination: {name: in-cluster}", "destination: {name: west}"
	const byArgo = "managedFields: [{manager: argocd-controller}]"
	hub := appsOf(t, false, "east", here, "west", there)
	for name, c := range map[string]struct {
		apps     applications
		metadata string
		want     string
	}{
		"the annotation":                {hub, `annotations: {argocd.argoproj.io/tracking-id: "west:apps/Deployment:shop/web"}`, "west true"},
		"an app in another namespace":   {hub, `annotations: {argocd.argoproj.io/tracking-id: "argocd_west:apps/Deployment:shop/web"}`, "west true"},
		"an app that cannot be read":    {hub, `annotations: {argocd.argoproj.io/tracking-id: "north:apps/Deployment:shop/web"}`, "north false"},
		"a copied annotation":           {hub, `annotations: {argocd.argoproj.io/tracking-id: "west:a.io/Shop:shop/web"}`, " false"},
		"the label":                     {hub, `labels: {app.kubernetes.io/instance: west}`, "west true"},
		"the label of a Helm release":   {hub, `labels: {app.kubernetes.io/instance: release}`, " false"},
		"two clusters, and no mark":     {hub, byArgo, " false"},
		"one app, and no mark":          {appsOf(t, false, "west", there), byArgo, "west true"},
		"listed, but not yet synced":    {appsOf(t, true, "west", there, "east", here), "", "east true"},
		"listed for some other cluster": {appsOf(t, true, "west", there), "", " false"},
	} {
		live := decode[claim.Workload](t, "metadata: {"+c.metadata+"}")
		m := c.apps.of(web, &live.ObjectMeta)
		if got := fmt.Sprintf("%s %t", m.name, m.app != nil); got != c.want {
			t.Errorf("%s: want %q, got %q", name, c.want, got)
		}
	}
}

func TestRowsKeepTheirColumns(t *testing.T) {
	r := Report{Workloads: []Workload{{Object: web, App: "a b\n\x1b[2J", Owners: []claim.Owner{{Manager: "Go client"}}}}}
	if text := string(Text(r, Layout{RowsOnly: true})); len(strings.Fields(text)) != 7 || strings.Contains(text, "\x1b") {
		t.Errorf("got %q", text)
	}
}
