package discover

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/appset"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/transform"
)

// MaxDepth ends an app of apps whose children go on making new ones.
const MaxDepth = 12

// search finds and renders the apps of one revision.
type search struct {
	*apps.Inventory
	loader *apps.Loader
	layout *layout
	opts   Options
	// named are the apps that the work tree selected. At the base revision their sources may lie outside every PATH.
	named   nameSet
	scopes  []*scope
	lookup  scopeLookup
	indexes map[*apps.Tree]*index
	seen    map[[sha256.Size]byte]*apps.App
	// done are the apps that are rendered, or cannot be. bootstraps are folders that are rendered only to find the
	// Applications in them.
	done, bootstraps map[*apps.App]bool
	// guesses says how an app, and all below it, was rendered without knowing that it is deployed so.
	guesses map[*apps.App]string
	// charts leads from a chart that has an autoscaler, and no Application, to its environments.
	charts   map[*apps.App][]*apps.App
	clusters appset.Clusters
	limiter  limiter
	// mu guards done and limiter while apps are rendered.
	mu sync.Mutex
}

func newSearch(l *layout, opts Options) *search {
	return &search{
		Inventory: &apps.Inventory{Projects: map[string][]apps.Project{}}, layout: l, opts: opts,
		loader: &apps.Loader{
			Repos: l.repos, Request: opts.Source, Plugin: opts.Plugin, Input: opts.Input, Excluded: l.excluded, Display: l.display,
		},
		indexes: map[*apps.Tree]*index{}, seen: map[[sha256.Size]byte]*apps.App{}, done: map[*apps.App]bool{}, bootstraps: map[*apps.App]bool{},
		guesses: map[*apps.App]string{}, charts: map[*apps.App][]*apps.App{},
		limiter: newLimiter(),
	}
}

func (s *search) run(ctx context.Context) (*apps.Inventory, error) {
	if s.layout.stdin {
		s.Apps = append(s.Apps, &apps.App{Name: "standard input", Cluster: Stdin, Selected: true})
		// It comes first, because it may hold Argo CD's settings and clusters.
		s.renderWanted(ctx, s.wanted)
	}
	if s.opts.describesFolder() {
		for _, p := range s.layout.paths {
			if t := s.loader.Tree(ctx, p.home); t.Has(p.name) {
				s.addFolder(apps.Place{Tree: t, Name: p.name}).Selected = true
			}
		}
	} else if err := s.findApplications(ctx); err != nil {
		return nil, err
	}
	s.renderWanted(ctx, s.wanted)
	s.addNeighbours(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	s.reviewCharts()
	for _, a := range s.Apps {
		s.excuse(a)
	}
	s.listUnreached(ctx)
	s.noteBuildOptions(ctx)
	s.Link()
	s.markSigns(ctx)
	return s.Inventory, nil
}

func (s *search) findApplications(ctx context.Context) error {
	if err := s.openScopes(ctx); err != nil {
		return err
	}
	for _, t := range s.indexed() {
		s.readFiles(t)
	}
	s.renderWanted(ctx, s.wanted)
	for _, t := range s.indexed() {
		s.bootstrap(ctx, t)
		s.addOrphans(ctx, t)
	}
	taken := map[*apps.Tree]nameSet{}
	for _, t := range s.indexed() {
		taken[t] = s.sourceFolders(ctx, t, s.Apps)
	}
	for _, sc := range s.scopes {
		if !sc.hasApps {
			s.addFoldersWithoutApp(sc, taken[sc.Tree])
		}
	}
	return nil
}

// readFiles takes Argo CD's objects from plain files. A file that a chart or a kustomization uses is not yet
// what Argo CD will see, so it counts only through that build's output.
func (s *search) readFiles(t *apps.Tree) {
	ix := s.indexes[t]
	for _, f := range ix.files {
		at := apps.Place{Tree: t, Name: f.name}
		// The options may be in the values of Argo CD's own chart, or in its operator's resource.
		s.addBuildOptions(f.buildOptions, at)
		switch {
		case len(ix.usedBy[f.name]) > 0:
			// A patch for Argo CD's own ConfigMap holds whole keys, and its remote base may be out of reach.
			for _, obj := range f.objects {
				if argocd.IsSettings(obj.Unstructured) || argocd.IsClusterSecret(obj.Unstructured) {
					s.add(apps.Located{Object: obj.Unstructured, At: at}, nil)
				}
			}
		case f.err != nil && f.foreign:
			// It is listed at the end, unless an app renders it.
		case f.err != nil:
			s.skipFile(at, finding.Failed, f.err.Error(), "")
		default:
			for _, obj := range f.objects {
				if at.Line = obj.Line; isPatch(obj.Unstructured) {
					s.skipFile(at, finding.Template, "it looks like a patch for the "+obj.GetKind()+" "+obj.GetName()+", and no kustomization uses it", "Remove it, or add --exclude")
				} else {
					s.add(apps.Located{Object: obj.Unstructured, At: at}, nil)
				}
			}
		}
	}
}

func (s *search) skipFile(at apps.Place, reason finding.Reason, message, fix string) {
	if at.Tree == nil || len(s.lookup.holding(at)) > 0 {
		s.Skipped = append(s.Skipped, finding.Skipped{File: at.File(), Line: at.Line, Reason: reason, Message: message, Fix: fix})
	}
}

// add takes one of Argo CD's objects, and skips any other.
func (s *search) add(o apps.Located, parent *apps.App) {
	var err error
	switch {
	case o.At.Tree != nil && s.layout.excluded(o.At.Name):
	case argocd.IsClusterSecret(o.Object):
		s.addCluster(o)
	case argocd.IsSettings(o.Object):
		options, _, _ := unstructured.NestedString(o.Object.Object, "data", argocd.BuildOptionsKey)
		s.addBuildOptions(options, o.At)
		var rules []argocd.IgnoreRule
		if rules, err = argocd.GlobalIgnoreRules(o.Object); len(rules) > 0 {
			s.Settings = append(s.Settings, apps.Settings{Rules: rules, At: o.At})
		}
	case argocd.Is(o.Object, argocd.KindProject):
		var p argocd.Project
		if p, err = argocd.ReadProject(o.Object); err == nil {
			s.Projects[p.Name] = append(s.Projects[p.Name], apps.Project{Project: p, At: o.At})
		}
	case argocd.IsOwn(o.Object):
		s.addApp(o, parent)
	}
	if err != nil {
		s.skipFile(o.At, finding.Failed, err.Error(), "")
	}
}

// addApp makes one app of an object that is met twice, as a file and as a child. Two with one name and different
// specs are two, because they may belong to different Argo CD instances.
func (s *search) addApp(o apps.Located, parent *apps.App) {
	// The object was decoded from JSON or YAML, so it encodes.
	identity, _ := json.Marshal([]any{o.Object.GetKind(), o.Object.GetName(), o.Object.Object["spec"], apps.Annotations(o.Object)[transform.AnnotationIgnore]})
	key := sha256.Sum256(identity)
	// Each environment is another Argo CD instance, with a cluster of its own. A file is one app in them all.
	env := environmentOf(parent)
	if written := s.seen[key]; env != nil && (written == nil || s.isBuilt(written.At)) {
		key = sha256.Sum256(append(identity, env.Name...))
	}
	a := s.seen[key]
	if a == nil {
		var err error
		if a, err = apps.New(o, parent); err == nil && depth(a) > MaxDepth {
			err = fmt.Errorf("it is more than %d apps deep; check that its parents do not generate each other", MaxDepth)
		}
		if env != nil {
			if a.Name = inEnvironment(a.Name, env); a.Cluster == argocd.InCluster {
				a.Cluster = env.Cluster
			}
		}
		a.Selected, a.Clusters = s.named[a.Name], &s.clusters
		if s.seen[key], s.Apps = a, append(s.Apps, a); err != nil {
			s.done[a] = true
			a.Skip(finding.Failed, err.Error(), "")
		}
	}
	if parent != nil {
		if parent.Children = append(parent.Children, a); a.Parent == nil && !descendsFrom(parent, a) {
			a.Parent = parent
		}
	}
}

func depth(a *apps.App) (n int) {
	for ; a.Parent != nil; a = a.Parent {
		n++
	}
	return n
}

func descendsFrom(a, ancestor *apps.App) bool {
	for a != nil && a != ancestor {
		a = a.Parent
	}
	return a != nil
}

// isBuilt reports whether an object that came from a place may differ from the text there.
func (s *search) isBuilt(at apps.Place) bool {
	ix := s.indexes[at.Tree]
	return ix == nil || at.Line == 0 || path.Ext(at.Name) == ".jsonnet" || len(ix.usedBy[at.Name]) > 0
}

func (s *search) addFolder(at apps.Place) *apps.App {
	a := &apps.App{Name: at.File(), At: at, Cluster: filepath.Join(string(at.Tree.Home), at.Name)}
	s.Apps = append(s.Apps, a)
	return a
}

// renderWanted renders the wanted apps on every core, then those that they brought, until none is left.
func (s *search) renderWanted(ctx context.Context, wanted func(context.Context, *apps.App) bool) {
	for ctx.Err() == nil {
		s.markSelected(ctx)
		pending := slices.DeleteFunc(slices.Clone(s.Apps), func(a *apps.App) bool { return s.done[a] || !wanted(ctx, a) })
		if len(pending) == 0 {
			return
		}
		// The other apps may bring the cluster Secrets that a set needs.
		if others := slices.DeleteFunc(slices.Clone(pending), asksForClusters); len(others) > 0 {
			pending = others
		}
		s.renderAll(ctx, pending)
		for _, a := range pending {
			s.addChildren(a)
		}
	}
}

func asksForClusters(a *apps.App) bool {
	if !a.IsSet() {
		return false
	}
	generators, _, _ := unstructured.NestedFieldNoCopy(a.Object.Object, "spec", "generators")
	return strings.Contains(fmt.Sprint(generators), "clusters:")
}

func (s *search) renderAll(ctx context.Context, list []*apps.App) {
	total := len(s.done) + len(list)
	parallel(len(list), func(i int) {
		if ctx.Err() == nil {
			s.render(ctx, list[i])
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.done[list[i]] = true; s.opts.Progress != nil {
			s.opts.Progress(len(s.done), total)
		}
	})
}

func (s *search) render(ctx context.Context, a *apps.App) {
	places := s.hitPlaces(ctx, a)
	s.mu.Lock()
	admitted := s.limiter.admit(a, places)
	s.mu.Unlock()
	if !admitted {
		return
	}
	start := time.Now()
	s.loader.Render(ctx, a)
	used := usageOf(a, time.Since(start))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limiter.charge(a, used, places)
	switch {
	case len(a.ValueFiles) > 0 && len(a.Skipped) == 0:
		a.Notes = append(a.Notes, "no Application says how to render the chart, so each of its values files is taken to be an environment")
	case len(a.ValueFiles) > 0:
		a.Skipped[0].Fix = "If this file is not the values of an environment, add --exclude " + shellescape.Quote(lastValues(a).Name)
	case s.bootstraps[a] && len(a.Skipped) > 0:
		a.Skipped[0].Fix = "It holds Applications, and none says how to render it: pipe them to hpa-handover check -, or add --exclude " + shellescape.Quote(a.At.Name)
	case a.Object == nil && len(a.Skipped)+len(a.Origins) == 0 && s.opts.describesFolder():
		a.Sources = nil
		a.Skip(finding.Failed, "it holds no manifests", "To search a whole repo, give no --app-name, --namespace or plugin parameter; for subfolders, add --directory 'recurse: true'")
	}
}

// addChildren runs in the apps' order, so that the report does not depend on which render ended first.
func (s *search) addChildren(a *apps.App) {
	if s.limiter.isStopped(a) {
		a.Found = nil
	}
	for _, o := range a.Found {
		s.add(o, a)
	}
}
