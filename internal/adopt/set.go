package adopt

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/ignore"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
	"github.com/hpa-handover/hpa-handover/transform"
)

// validateOverrides refuses a set that has one of the words outside spec.template. Argo CD merges blocks key by key, but
// a parameter is one string in a list that is replaced whole.
func (c *change) validateOverrides(words ...string) error {
	if !c.isSet() {
		return nil
	}
	pattern := regexp.MustCompile(`(?:^|[^\w./-])(` + strings.Join(words, "|") + `)["']?\s*(?::|=true)`)
	patch, _ := at(c.obj.Object, "spec", "templatePatch").(string)
	if match := pattern.FindStringSubmatch(patch); match != nil {
		return fmt.Errorf("its templatePatch sets %s, which cannot be merged with the plugin's parameters or edited safely; "+
			"move that into spec.template, or make the change by hand", match[1])
	}
	for _, template := range generatorTemplates(at(c.obj.Object, "spec", "generators")) {
		if match := pattern.FindStringSubmatch(fmt.Sprint(at(template, "spec"))); match != nil {
			return fmt.Errorf("a generator's own template sets %s, which cannot be merged with the plugin's parameters or edited safely; "+
				"move that into spec.template, or give the generator an ApplicationSet of its own", match[1])
		}
	}
	return nil
}

// generatorTemplates leaves out those inside a matrix or a merge, which Argo CD ignores.
func generatorTemplates(generators any) []any {
	var templates []any
	list, _ := generators.([]any)
	for _, generator := range list {
		kinds, _ := generator.(map[string]any)
		for _, kind := range slices.Sorted(maps.Keys(kinds)) {
			templates = append(templates, at(kinds[kind], "template"))
		}
	}
	return templates
}

// validateGenerated catches the overrides that show only once they are filled in.
func (c *change) validateGenerated(a argocd.Application) error {
	sameSources := a.MultiSource == c.app.MultiSource && slices.EqualFunc(a.Sources, c.app.Sources, func(a, b argocd.Source) bool {
		return a.UsesPlugin() == b.UsesPlugin()
	})
	sameRules := a.Sync.Replace == c.app.Sync.Replace && a.Sync.RespectIgnoreDifferences == c.app.Sync.RespectIgnoreDifferences &&
		slices.EqualFunc(a.IgnoreDifferences, c.app.IgnoreDifferences, func(a, b argocd.IgnoreRule) bool {
			// What only the app has came from a placeholder, and could not be found in the text to cut it.
			filledIn := without(a, b)
			return !c.app.Sync.RespectIgnoreDifferences || !ignore.Covers(filledIn, transform.Ref{}, nil).Any() &&
				!slices.ContainsFunc(filledIn.JQPathExpressions, onlyReplicas.MatchString)
		})
	if !sameSources || !sameRules && !c.opts.Undo {
		return fmt.Errorf("its app %s has other sources, sync options or ignored fields than spec.template shows; "+
			"write them out there, or make the change by hand", a.Name)
	}
	return nil
}

// verifyGenerated holds each app of the edited set to the settings that it had.
func (c *change) verifyGenerated(ctx context.Context, edited *unstructured.Unstructured) error {
	if !c.isSet() {
		return nil
	}
	known := c.instances
	if c.unexpanded != nil {
		known = known[:len(known)-1]
	}
	generated, err := c.expand(ctx, edited)
	if len(generated) != len(known) {
		return fmt.Errorf("it would no longer generate the same apps; make the change by hand: %w", err)
	}
	for n, a := range generated {
		same := slices.EqualFunc(a.Spec.Sources, known[n].Sources, func(after, before argocd.Source) bool {
			return reflect.DeepEqual(blocksOf(after), blocksOf(before)) && (after.Plugin == nil || after.Helm == nil && after.Kustomize == nil && after.Directory == nil)
		})
		if !same {
			return fmt.Errorf("its app %s would get other settings: in a parameter a generator's value becomes part of YAML text, "+
				"where a quote or a line break changes the meaning; quote that placeholder another way, or move the value into a file", a.Name)
		}
	}
	return nil
}

// blocksOf returns a source's settings, wherever it holds them. Text that does not parse stands for itself.
func blocksOf(source argocd.Source) map[string]any {
	blocks := map[string]any{}
	if !source.UsesPlugin() {
		for name, block := range map[string]map[string]any{"helm": source.Helm, "kustomize": source.Kustomize, "directory": source.Directory} {
			if len(block) > 0 {
				blocks[name] = block
			}
		}
		return blocks
	}
	for _, p := range source.Plugin.Parameters {
		if p.String == nil || !slices.Contains(apps.BlockNames, p.Name) {
			continue
		}
		if value, err := manifest.ReadValue(*p.String); err != nil {
			blocks[p.Name] = *p.String
		} else if fields, _ := value.(map[string]any); len(fields) > 0 {
			blocks[p.Name] = fields
		}
	}
	return blocks
}

func (c *change) warnOfSetPolicies() {
	if !c.isSet() {
		return
	}
	if policy := at(c.obj.Object, "spec", "syncPolicy", "applicationsSync"); policy == "create-only" || policy == "create-delete" {
		c.warn("applicationsSync is %s, so the apps that exist will not change", policy)
	}
	var ignored []argocd.IgnoreRule
	// The API server refuses a set whose rules are malformed.
	_ = argocd.Decode(at(c.obj.Object, "spec", "ignoreApplicationDifferences"), &ignored)
	if slices.ContainsFunc(ignored, coversSource) {
		c.warn("ignoreApplicationDifferences covers a source; a live app that keeps its own block beside the plugin will fail to render")
	}
	if c.unexpanded != nil && at(c.obj.Object, "spec", "templatePatch") != nil {
		c.warn("its templatePatch could not be filled in; it must not set a helm, kustomize or directory block")
	}
}

// tellAppsOfSet counts the apps that move: the template is theirs alike, whether or not they have an autoscaler.
func (c *change) tellAppsOfSet(chosen []int) {
	known, autoscaled := len(c.instances), 0
	for _, in := range c.instances {
		if slices.ContainsFunc(chosen, func(i int) bool { return slices.ContainsFunc(in.sources[i].workloads, isHandedOver) }) {
			autoscaled++
		}
	}
	if c.unexpanded != nil {
		c.tell("moves every app of the set to the plugin; %d are known here, and there may be more", known-1)
	} else {
		c.tell("moves every app of the set to the plugin: %d in all, %d with a workload to hand over", known, autoscaled)
	}
}

func coversSource(rule argocd.IgnoreRule) bool {
	return slices.ContainsFunc(slices.Concat(rule.JSONPointers, rule.JQPathExpressions), func(path string) bool { return strings.Contains(path, "source") })
}
