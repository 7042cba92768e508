package discover

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
	"github.com/hpa-handover/hpa-handover/transform"
)

// This file tells from a file's text, which may not parse, what it is meant to be.

var (
	kindLine       = regexp.MustCompile(`kind["']?\s*:\s*(?:[!&|>]\S*\s+)*["']?(\w+|\{\{)`)
	ownVersionLine = regexp.MustCompile(`(?m)^apiVersion:\s*["']?argoproj\.io/`)
	// disguise is all that lets YAML or JSON hold a word that its text does not: an escape of a letter, an escaped line
	// break, and the binary tag.
	disguise     = regexp.MustCompile(`\\(x|u00|U000000)(2[eE]|[46][1-9a-fA-F]|[57][0-9aA])|\w\\\r?\n|\.\\\r?\n|!!binary|!<|%TAG`)
	buildOptions = regexp.MustCompile(`(?m)^[^#\n]*(?:kustomize\.buildOptions|kustomizeBuildOptions)["']?\s*[:=]\s*(?:[|>]-?\s+)?["']?(--[^"'#,}\n]*)`)

	action      = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	actionsLine = regexp.MustCompile(`(?m)^[ \t]*(\x00[ \t]*)+\r?$`)
	directive   = regexp.MustCompile(`(?m)^\s*(\{%|%\{)`)
	helmObject  = regexp.MustCompile(`\{\{[^}]*\.(Values|Release|Chart)\b`)
)

var (
	manifestExtensions = []string{".yaml", ".yml", ".json"}
	templateExtensions = []string{".jsonnet", ".tpl", ".tmpl", ".gotmpl", ".tftpl", ".template", ".j2", ".jinja"}
)

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

func isKind(kinds []transform.Kind, kind string) bool {
	return slices.ContainsFunc(kinds, func(k transform.Kind) bool { return k.Kind == kind })
}

func has(data []byte, text string) bool { return bytes.Contains(data, []byte(text)) }

// mayHoldApps is false only for a text in which no parser could find an Application or an AppProject.
func mayHoldApps(data []byte) bool {
	return has(data, argocd.Group) && (has(data, argocd.KindApplication) || has(data, argocd.KindProject)) ||
		(has(data, `\`) || has(data, "!!") || has(data, "!<") || has(data, "%TAG")) && disguise.Match(data)
}

// isForeign reports whether a file that does not parse is the template of another tool, and not a broken manifest.
func isForeign(name string, data []byte) bool {
	if slices.Contains(templateExtensions, extension(name)) || directive.Match(data) {
		return true
	}
	// An ApplicationSet has placeholders of its own.
	if !has(data, "{{") || has(data, argocd.KindApplicationSet) && !helmObject.Match(data) {
		return false
	}
	filled := actionsLine.ReplaceAll(action.ReplaceAll(data, []byte{0}), nil)
	_, err := new(manifest.Budget).Parse(name, bytes.ReplaceAll(filled, []byte{0}, []byte("x")))
	return err == nil
}

// hasWrongKind reports whether an object of Argo CD's group has the spec of an Application or a set, and another kind.
func hasWrongKind(obj manifest.Object) bool {
	spec, _ := obj.Object["spec"].(map[string]any)
	return strings.HasPrefix(obj.GetAPIVersion(), argocd.Group+"/") && !argocd.IsOwn(obj.Unstructured) && (spec["destination"] != nil || spec["generators"] != nil)
}

// isPatch reports whether an Application or a set lacks, at any depth, what every whole one has. A wrong indent
// leaves the keys in the object, so that still fails.
func isPatch(obj *unstructured.Unstructured) bool {
	has := func(keys ...string) bool { return hasKey(obj.Object, keys) }
	if argocd.Is(obj, argocd.KindApplicationSet) {
		return !has("generators", "generator") || !has("template")
	}
	return argocd.Is(obj, argocd.KindApplication) && !has("destination") && (!has("repoURL") || !has("path", "chart"))
}

// hasKey looks for one of the keys at any depth.
func hasKey(value any, keys []string) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return hasKey(item, keys) })
	case map[string]any:
		for key, item := range value {
			if slices.Contains(keys, key) || hasKey(item, keys) {
				return true
			}
		}
	}
	return false
}
