package ignore

import (
	"reflect"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/transform"
)

func TestCoverage(t *testing.T) {
	web := transform.Ref{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}
	const selects = "group: apps, kind: Deployment, "
	byPath, byManager := argocd.Ignored{ByPath: true}, func(name string) argocd.Ignored { return argocd.Ignored{Managers: []string{name}} }
	for rule, want := range map[string]argocd.Ignored{
		selects + `jsonPointers: [/spec/replicas]`:                                                        byPath,
		selects + `jsonPointers: [/spec]`:                                                                 byPath,
		selects + `jsonPointers: [spec/replicas, /spec/template]`:                                         {},
		selects + `name: web, namespace: shop, jsonPointers: [/spec/replicas]`:                            byPath,
		selects + `name: "w*", jsonPointers: [/spec/replicas]`:                                            {},
		selects + `namespace: other, jsonPointers: [/spec/replicas]`:                                      {},
		`kind: Deployment, jsonPointers: [/spec/replicas]`:                                                {},
		`group: "*", kind: "*", jsonPointers: [/spec/replicas]`:                                           byPath,
		selects + `jqPathExpressions: [.spec.replicas]`:                                                   byPath,
		selects + `jqPathExpressions: ['select(.apiVersion == "apps/v1") | .spec["replicas"]']`:           byPath,
		selects + `jqPathExpressions: ['select(.metadata.name == "api") | .spec.replicas']`:               {},
		selects + `jqPathExpressions: ['.spec.template.spec.containers[].image', '.spec.replicas | oh(']`: {},
		selects + `managedFieldsManagers: [kube-controller-manager]`:                                      byManager("kube-controller-manager"),
		selects + `managedFieldsManagers: [istio]`:                                                        byManager("istio"),
	} {
		var a argocd.Application
		if err := yaml.UnmarshalStrict([]byte(`[{`+rule+`}]`), &a.IgnoreDifferences); err != nil {
			t.Fatal(err)
		}
		if got := Replicas(&a, web, nil); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", rule, got, want)
		}
	}
}
