// Package apps leads from an Application to its workloads: it finds the repos, expands ApplicationSets, renders each
// source as Argo CD or the plugin would, and links autoscalers across sources. Every command that reads Git uses it.
package apps

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/appset"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/checkout"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/transform"
)

// App is an Application, an ApplicationSet, or a source that no Application describes: a folder, a file or
// standard input.
type App struct {
	Name string
	// At is where the object is written, or else the source itself.
	At Place
	// Object is the Application or ApplicationSet, if there is one. Spec is what an Application says.
	Object *unstructured.Unstructured
	Spec   argocd.Application
	// Cluster is equal for apps that deploy to one cluster.
	Cluster string
	// Parent is the app whose output holds Object, or the ApplicationSet that generates it. Children lead back.
	Parent   *App
	Children []*App
	// ValueFiles are those of a chart that no Application describes, from the top of its checkout.
	ValueFiles []string
	// Clusters are what an ApplicationSet's clusters generator yields. With none, such a generator needs a cluster.
	Clusters *appset.Clusters
	// Selected is set if the user asked for it. Others are rendered only for what they tell about those.
	Selected bool

	// The rest is set by [Loader.Render].

	// Sources has an entry for each of Spec.Sources, or one for a folder.
	Sources []*Source
	Skipped []finding.Skipped
	// Notes say what was assumed in rendering it.
	Notes []string
	// ClustersAssumed is set for an ApplicationSet whose clusters are not known for certain: it may have other apps.
	ClustersAssumed bool
	// Guessed marks those of Found that the set may not have at all.
	Guessed map[*unstructured.Unstructured]bool
	// Substituted are the pinned revisions in whose place something else was rendered.
	Substituted []string
	// Absent is a file or a submodule that it needs, and that the checkout lacks.
	Absent *checkout.AbsentError
	// Found holds Argo CD's own objects among the output.
	Found []Located
	// Origins are the files that the output came from.
	Origins   map[Place]bool
	Workloads []*Workload
	// Customs are the custom resources that are no workloads. They are kept only under RespectIgnoreDifferences,
	// because a rule may protect a count that Git does not show.
	Customs []Located
	// Autoscalers names every object of an autoscaler's kind.
	Autoscalers map[transform.Ref]bool
	Problems    []Problem
	HookKinds   []transform.Ref

	// Frozen is findFrozen, done once. [Inventory.Link] sets it.
	Frozen func() []transform.Ref
}

// Source is one source of an app.
type Source struct {
	// Source is zero for an app with no Application.
	argocd.Source
	// Dir is its folder, if its repo was supplied.
	Dir      Place
	Rendered bool
	// Err says why it was not rendered. It is nil for a source that is excluded, or that only lends its files.
	Err error
	// PluginBlocker says why the plugin could not render it, though Argo CD itself may.
	PluginBlocker error
	// UsesPlugin is set if the next sync renders it through the plugin, and Hook if the plugin would emit a hook.
	UsesPlugin, Hook bool
}

// Located is an object, and where it is written.
type Located struct {
	Object *unstructured.Unstructured
	At     Place
}

// Annotations leaves out a value that is no string, where GetAnnotations would drop them all.
func Annotations(obj *unstructured.Unstructured) map[string]string {
	if obj == nil {
		return nil
	}
	field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "annotations")
	values, _ := field.(map[string]any)
	annotations := make(map[string]string, len(values))
	for key, value := range values {
		if text, ok := value.(string); ok {
			annotations[key] = text
		}
	}
	return annotations
}

// Problem is a missing target or a broken reference.
type Problem struct {
	transform.Problem
	Autoscaler Located
}

// New returns the app of an Application or an ApplicationSet. On an error the app has only its name and place.
func New(o Located, parent *App) (*App, error) {
	a := &App{Name: o.Object.GetName(), At: o.At, Object: o.Object, Parent: parent}
	if a.Name == "" {
		return a, fmt.Errorf("the %s has no metadata.name; give it one", o.Object.GetKind())
	}
	var err error
	if !a.IsSet() {
		a.Spec, err = argocd.Read(o.Object)
		a.Cluster = a.Spec.Destination.Cluster()
	}
	return a, err
}

// IsSet reports whether the app is an ApplicationSet.
func (a *App) IsSet() bool { return a.Object != nil && argocd.Is(a.Object, argocd.KindApplicationSet) }

// Set returns the ApplicationSet that generates the app, or nil.
func (a *App) Set() *unstructured.Unstructured {
	if a.Parent != nil && a.Parent.IsSet() {
		return a.Parent.Object
	}
	return nil
}

// Rendered reports whether one of its sources was rendered.
func (a *App) Rendered() bool {
	for _, source := range a.Sources {
		if source.Rendered {
			return true
		}
	}
	return false
}

// Descend visits the app and all below it, but for those already visited: an app of apps may list itself.
func (a *App) Descend(visited map[*App]bool, visit func(*App)) {
	if visited[a] {
		return
	}
	visited[a] = true
	visit(a)
	for _, child := range a.Children {
		child.Descend(visited, visit)
	}
}

// Skip records that the app, or a part of it, was not checked.
func (a *App) Skip(reason finding.Reason, message, fix string) {
	a.Skipped = append(a.Skipped, finding.Skipped{App: a.Name, File: a.At.File(), Line: a.At.Line, Reason: reason, Message: message, Fix: fix})
}
