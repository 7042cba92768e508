package argocd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

// SettingsName is the name of Argo CD's ConfigMap.
const SettingsName = "argocd-cm"

// IsSettings reports whether obj is Argo CD's ConfigMap.
func IsSettings(obj *unstructured.Unstructured) bool {
	return obj.GetKind() == "ConfigMap" && obj.GetName() == SettingsName
}

// GlobalIgnoreRules returns the ignoreDifferences rules in Argo CD's ConfigMap. They count for every app, as if
// they were appended to its own.
func GlobalIgnoreRules(settings *unstructured.Unstructured) ([]IgnoreRule, error) {
	const prefix = "resource.customizations"
	data, _ := settings.Object["data"].(map[string]any)

	// The older form is one document, keyed by group/Kind. The newer has a key for each group_Kind, and outranks it.
	var older map[string]struct {
		IgnoreDifferences string `json:"ignoreDifferences"`
	}
	text, _ := data[prefix].(string)
	if err := decodeText(text, &older); err != nil {
		return nil, fmt.Errorf("%s: %s: %w", SettingsName, prefix, err)
	}
	texts := map[string]string{}
	for kind, entry := range older {
		texts[kind] = entry.IgnoreDifferences
	}
	for key, value := range data {
		if kind, ok := strings.CutPrefix(key, prefix+".ignoreDifferences."); ok {
			if kind == "all" {
				kind = "*/*"
			}
			texts[strings.Replace(kind, "_", "/", 1)], _ = value.(string)
		}
	}
	var rules []IgnoreRule
	for _, kind := range slices.Sorted(maps.Keys(texts)) {
		var rule IgnoreRule
		if err := decodeText(texts[kind], &rule); err != nil {
			return nil, fmt.Errorf("%s: ignoreDifferences of %s: %w", SettingsName, kind, err)
		}
		slash := strings.Index(kind, "/")
		rule.Group, rule.Kind, rule.Namespace, rule.Name = kind[:max(slash, 0)], kind[slash+1:], "", ""
		rules = append(rules, rule)
	}
	return rules, nil
}

func decodeText(text string, into any) error {
	value, err := manifest.ReadValue(text)
	if err != nil {
		return err
	}
	return Decode(value, into)
}
