package guard_test

import (
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/internal/guard"
)

// Where the webhook does not act, a refusal would last for good. So the backstop refuses exactly where Covers holds.
func TestTheBackstopRefusesWhereTheWebhookCovers(t *testing.T) {
	cel := readShipped(t)
	selecting := func(field, selector string) string {
		return "webhooks: [{clientConfig: {}, " + field + ": {" + selector + "}}]"
	}
	expression := func(text string) string {
		return selecting("namespaceSelector", "matchExpressions: [{key: team, "+text+"}]")
	}
	for name, c := range map[string]struct {
		configuration, workload, manager string
		want                             guard.Gap
	}{
		"as it comes":              {},
		"the off switch":           {configuration: "metadata: {labels: {hpa-handover/mode: disabled}}", want: guard.SwitchedOff},
		"report mode":              {configuration: `metadata: {annotations: {hpa-handover/report: "true"}}`, want: guard.OnlyReported},
		"an unknown deployer":      {manager: "home-made", want: guard.UnknownDeployer},
		"an extra deployer":        {configuration: `metadata: {annotations: {hpa-handover/extra-deployers: "other,home-*"}}`, manager: "home-made"},
		"a person, by a wide flag": {configuration: "metadata: {annotations: {hpa-handover/extra-deployers: kube*}}", manager: "kubectl-edit", want: guard.UnknownDeployer},
		"a label that matches":     {configuration: selecting("namespaceSelector", "matchLabels: {team: shop}")},
		"a label that differs":     {configuration: selecting("namespaceSelector", "matchLabels: {team: other}"), want: guard.NamespaceLeftOut},
		"In":                       {configuration: expression("operator: In, values: [shop]")},
		"not In":                   {configuration: expression("operator: In, values: [other]"), want: guard.NamespaceLeftOut},
		"NotIn":                    {configuration: expression("operator: NotIn, values: [shop]"), want: guard.NamespaceLeftOut},
		"Exists":                   {configuration: expression("operator: Exists")},
		"DoesNotExist":             {configuration: expression("operator: DoesNotExist"), want: guard.NamespaceLeftOut},
		"an objectSelector":        {configuration: selecting("objectSelector", "matchLabels: {guarded: all}"), want: guard.ObjectLeftOut},
		"a workload it selects":    {configuration: selecting("objectSelector", "matchLabels: {guarded: all}"), workload: "labels: {guarded: all}"},
		"mode: disabled":           {workload: "annotations: {hpa-handover/mode: disabled}", want: guard.WorkloadExempt},
		"a hook":                   {workload: "annotations: {helm.sh/hook: pre-upgrade}", want: guard.WorkloadExempt},
		"a controlling owner":      {workload: "ownerReferences: [{name: operator, controller: true}]", want: guard.WorkloadExempt},
	} {
		t.Run(name, func(t *testing.T) {
			configuration := firstDocument[registrationv1.MutatingWebhookConfiguration](t, "configuration.yaml")
			if c.configuration != "" {
				configuration.Webhooks[0].NamespaceSelector = nil
			}
			must(t, yaml.Unmarshal([]byte(c.configuration), &configuration))
			params, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&configuration)
			must(t, err)
			s := newServer(t, cel)
			s.params, s.namespace["team"], s.webhookDown = params, "shop", true
			must(t, serverSide("helm")(s, nil, manifest(2, 1)))
			s.scale(deployer.HPAManager, 8)

			next, metadata := manifest(2, 2), object{}
			must(t, yaml.Unmarshal([]byte("{name: web, "+c.workload+"}"), &metadata))
			next.Object["metadata"] = metadata
			manager := deployer.HelmManager
			if c.manager != "" {
				manager = c.manager
			}
			_, refusal := s.update(client{manager: manager}, next)

			scope, err := guard.ScopeOf(&configuration)
			must(t, err)
			writer, _ := scope.Deployers.Sender(deployer.Write{Manager: manager})
			gap := scope.Covers(labels.Set{"team": "shop"}, &s.read(next).ObjectMeta, writer)
			if gap != c.want || (refusal != nil) != (gap == guard.Covered) {
				t.Errorf("the gap is %q, want %q; the refusal is %v", gap, c.want, refusal)
			}
		})
	}
}
