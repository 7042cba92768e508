package argocd

import (
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

// PluginName is what an Application calls this plugin.
const PluginName = "hpa-handover"

// Source is one source of an Application.
type Source struct {
	RepoURL        string `json:"repoURL"`
	Path           string `json:"path"`
	TargetRevision string `json:"targetRevision"`
	// Chart is set when RepoURL is a Helm repository.
	Chart string `json:"chart"`
	// Ref lets the app's other sources read this one's files, as $ref/path.
	Ref string `json:"ref"`

	// The blocks for Argo CD's own renderers, as written. Nil is absent.
	Helm      Block `json:"helm"`
	Kustomize Block `json:"kustomize"`
	Directory Block `json:"directory"`

	Plugin *Plugin `json:"plugin"`
}

// Block is a helm, kustomize or directory block. Only the renderer knows its fields.
type Block map[string]any

// Plugin is a source's plugin block. With no Name, Argo CD picks the plugin by discovery.
type Plugin struct {
	Name       string      `json:"name"`
	Parameters []Parameter `json:"parameters"`
}

// Parameter converts to plugin.Parameter.
type Parameter struct {
	Name   string            `json:"name"`
	String *string           `json:"string,omitempty"`
	Array  []string          `json:"array,omitempty"`
	Map    map[string]string `json:"map,omitempty"`
}

// UsesPlugin reports whether the source names hpa-handover.
func (s Source) UsesPlugin() bool { return s.Plugin != nil && s.Plugin.Name == PluginName }

// UsesOtherPlugin reports whether another plugin renders the source. Ours has no discovery rule.
func (s Source) UsesOtherPlugin() bool { return s.Plugin != nil && !s.UsesPlugin() }

// HasBlock reports whether a block picks one of Argo CD's own renderers. Its controller drops an empty one.
func (s Source) HasBlock() bool {
	for _, value := range s.Directory {
		if jsonnet, ok := value.(map[string]any); value != nil && value != false && value != "" && (!ok || len(jsonnet) > 0) {
			return true
		}
	}
	return len(s.Helm)+len(s.Kustomize) > 0
}

// RefOnly reports whether the source only lends its files to the others, and yields no manifests.
func (s Source) RefOnly() bool { return s.Ref != "" && s.Path == "" && s.Chart == "" }

// HelmBlock returns the helm block, or what the plugin's parameter of that name holds. It is nil if that is malformed,
// which the renderer reports.
func (s Source) HelmBlock() Block {
	if !s.UsesPlugin() {
		return s.Helm
	}
	for _, p := range s.Plugin.Parameters {
		if p.Name == "helm" && p.String != nil {
			value, _ := manifest.ReadValue(*p.String)
			block, _ := value.(map[string]any)
			return block
		}
	}
	return nil
}

// ValueFiles returns the entries of helm.valueFiles.
func (s Source) ValueFiles() []string {
	entries, _ := s.HelmBlock()["valueFiles"].([]any)
	var names []string
	for _, entry := range entries {
		if name, ok := entry.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

// History is an Application's status.history, as far as it tells which plugin each sync used.
type History []struct {
	Source  pastSource   `json:"source"`
	Sources []pastSource `json:"sources"`
}

type pastSource struct {
	Plugin struct {
		Name string `json:"name"`
	} `json:"plugin"`
}

// WithoutPlugin reports whether there was a sync, and the last one did not use hpa-handover.
func (h History) WithoutPlugin() bool {
	if len(h) == 0 {
		return false
	}
	last := h[len(h)-1]
	return !slices.ContainsFunc(append(last.Sources, last.Source), func(s pastSource) bool { return s.Plugin.Name == PluginName })
}
