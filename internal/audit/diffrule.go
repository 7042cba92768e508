package audit

import (
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/ignore"
)

// diffRule returns the keys that argocd-cm lacks for the workloads that the webhook guards, as YAML, or "". Without
// them each move of an autoscaler turns its app OutOfSync. The live objects show which names the autoscalers write under.
func diffRule(workloads []Workload, global []argocd.IgnoreRule) string {
	settings := &argocd.Application{GlobalRules: global}
	managers, lacking := map[string][]string{}, map[string]bool{}
	for _, w := range workloads {
		ignored := ignore.Replicas(settings, w.Object, nil)
		if w.State != finding.Guarded || w.App == "" || ignored.ByPath {
			continue
		}
		key := "resource.customizations.ignoreDifferences." + strings.TrimPrefix(w.Object.Group+"_"+w.Object.Kind, "_")
		wanted := []string{deployer.HPAManager, deployer.KEDAManager, deployer.OwnManager}
		for _, o := range w.Owners {
			// A person's kubectl scale should still show in the diff.
			if o.Subresource != "" && !strings.HasPrefix(o.Manager, "kubectl") {
				wanted = append(wanted, o.Manager)
			}
		}
		managers[key] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(managers[key], ignored.Managers, wanted))))
		lacking[key] = lacking[key] || slices.ContainsFunc(wanted, func(manager string) bool { return !slices.Contains(ignored.Managers, manager) })
	}
	data := map[string]string{}
	for key, lacks := range lacking {
		if lacks {
			// Strings always encode.
			rule, _ := yaml.Marshal(map[string][]string{"managedFieldsManagers": managers[key]})
			data[key] = string(rule)
		}
	}
	if len(data) == 0 {
		return ""
	}
	text, _ := yaml.Marshal(map[string]map[string]string{"data": data})
	return string(text)
}
