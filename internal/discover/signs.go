package discover

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/transform"
)

// This file says which of the apps that were not rendered show a sign of an autoscaler.

var (
	autoscalerKey = regexp.MustCompile(`(?i)auto_?scal|(^|\.)(hpa|keda)|scaledobject`)
	otherScaling  = regexp.MustCompile(`(?i)vertical|vpa|cluster-?autoscal|autoscalinggroup`)
	switchKey     = regexp.MustCompile(`(?i)(enabled?|create|autoscal\w*|hpa|keda)$`)
	rangeKey      = regexp.MustCompile(`(?i)\.(max(Replica\w*)?|autoscaleMax)$`)
)

// strayAutoscalers names those with no target. One may be meant for an app of its namespace that was not rendered.
func strayAutoscalers(list []*apps.App) map[namespace]string {
	strays := map[namespace]string{}
	for _, a := range list {
		for _, p := range a.Problems {
			if p.Kind == transform.MissingTarget {
				strays[namespace{a.Cluster, p.Object.Namespace}] = fmt.Sprintf("%s/%s of the app %s may scale it", p.Object.Kind, p.Object.Name, a.Name)
			}
		}
	}
	return strays
}

func (q *queue) signOf(ctx context.Context, n *node) string {
	if len(n.out.Autoscalers) > 0 {
		ref := slices.MinFunc(slices.Collect(maps.Keys(n.out.Autoscalers)), transform.Ref.Compare)
		return fmt.Sprintf("one of its sources has %s/%s", ref.Kind, ref.Name)
	}
	a := &n.Definition
	if a.IsSet() {
		// A template that cannot be read shows no sign.
		template, _ := argocd.Read(a.Object)
		a = &apps.Definition{Object: a.Object, Spec: template}
	}
	folders, values := q.loader.Folders(ctx, a), map[string]any{}
	for _, folder := range folders {
		values = argocd.Merge(values, readValues(apps.Place{Tree: folder.Tree, Name: path.Join(folder.Name, "values.yaml")}))
	}
	for _, file := range q.loader.ValueFiles(ctx, a) {
		values = argocd.Merge(values, readValues(file))
	}
	for _, name := range a.ValueFiles {
		values = argocd.Merge(values, readValues(apps.Place{Tree: a.At.Tree, Name: name}))
	}
	flat := map[string]string{}
	flattenInto(flat, "", values)
	for _, source := range a.Spec.Sources {
		addInlineValues(flat, source)
	}
	sign, turnedOff := signInValues(flat)
	if sign != "" {
		return sign
	}
	for _, rule := range a.Spec.IgnoreDifferences {
		text := strings.Join(slices.Concat(rule.JSONPointers, rule.JQPathExpressions), " ")
		if strings.Contains(text, "replicas") || slices.Contains(rule.ManagedFieldsManagers, deployer.HPAManager) {
			return "it has an ignoreDifferences rule for replicas"
		}
	}
	for _, folder := range folders {
		if ix := q.indexes[folder.Tree]; ix != nil {
			if name := ix.autoscalerIn(folder.Name, !turnedOff); name != "" {
				return apps.Place{Tree: folder.Tree, Name: name}.File() + " has an autoscaler"
			}
		}
	}
	return ""
}

func addInlineValues(flat map[string]string, source argocd.Source) {
	var helm struct {
		Values       string         `json:"values"`
		ValuesObject map[string]any `json:"valuesObject"`
		Parameters   []struct {
			Name  string `json:"name"`
			Value string `json:"value"`
		} `json:"parameters"`
	}
	// What is malformed shows no sign.
	_ = argocd.Decode(source.HelmBlock(), &helm)
	flattenInto(flat, "", parseValues(action.ReplaceAllString(helm.Values, "x")))
	flattenInto(flat, "", helm.ValuesObject)
	for _, parameter := range helm.Parameters {
		flat["."+parameter.Name] = parameter.Value
	}
}

func flattenInto(flat map[string]string, name string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			flattenInto(flat, name+"."+key, item)
		}
	case []any:
		for i, item := range value {
			flattenInto(flat, fmt.Sprint(name, ".", i), item)
		}
	default:
		flat[name] = fmt.Sprint(value)
	}
}

// signInValues looks for a switch that is on, or for a range that no switch beside it turns off.
func signInValues(flat map[string]string) (sign string, turnedOff bool) {
	for _, key := range slices.Sorted(maps.Keys(flat)) {
		value, parent := flat[key], key[:strings.LastIndex(key, ".")]
		switch {
		case strings.HasSuffix(key, ".kind") && isKind(transform.AutoscalerKinds(), value):
			return "its values hold a " + value, false
		case !autoscalerKey.MatchString(key) || otherScaling.MatchString(key):
		case switchKey.MatchString(key) && value == "false":
			turnedOff = true
		case flat[parent+".enabled"] == "false" || flat[parent+".create"] == "false" || flat[parent+".autoscaleEnabled"] == "false":
		case switchKey.MatchString(key) && value == "true" && !autoscalerKey.MatchString(path.Dir(strings.ReplaceAll(parent, ".", "/"))), rangeKey.MatchString(key):
			return "its values set " + key[1:], false
		}
	}
	return "", turnedOff
}

// autoscalerIn returns a file with an autoscaler that a folder has or uses. An ApplicationSet's placeholder matches any name.
func (ix *index) autoscalerIn(folder string, inCharts bool) string {
	folders := []string{folder}
	if pattern := action.ReplaceAllString(folder, "*"); pattern != folder {
		folders = slices.DeleteFunc(slices.Sorted(maps.Keys(ix.autoscalerOf)), func(name string) bool {
			matches, _ := path.Match(pattern, name)
			return !matches
		})
	}
	for _, name := range folders {
		if f := ix.autoscalerOf[name]; f != nil && (inCharts || !f.inChart) {
			return f.name
		}
	}
	return ""
}
