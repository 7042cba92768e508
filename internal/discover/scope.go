package discover

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/checkout"
)

// scope is a PATH. The whole checkout is searched for Applications, because an app's folder seldom holds its own.
type scope struct {
	apps.Place
	// files are those of the index that it holds.
	files   []*scanned
	hasApps bool
}

func (s *search) openScopes(ctx context.Context) error {
	listed, files := map[*apps.Tree][]string{}, map[*apps.Tree][]string{}
	for _, p := range s.layout.paths {
		t := s.loader.Tree(ctx, p.home)
		if _, known := listed[t]; !known {
			var err error
			if listed[t], err = t.Files(); err != nil {
				return err
			}
			files[t] = slices.Clone(listed[t])
		}
		// A path that Git ignores, such as rendered output, counts when it is asked for by name.
		if !anyWithin(listed[t], p.name) {
			if !t.IsDir(p.name) {
				files[t] = append(files[t], p.name)
			} else if inner, err := checkout.Files(ctx, t.Path(p.name)); err != nil {
				return err
			} else {
				for _, name := range inner {
					files[t] = append(files[t], path.Join(p.name, name))
				}
			}
		}
		s.scopes = append(s.scopes, &scope{Place: apps.Place{Tree: t, Name: p.name}})
	}
	for _, sc := range s.scopes {
		if s.indexes[sc.Tree] == nil {
			s.indexes[sc.Tree] = newIndex(sc.Tree, slices.Compact(slices.Sorted(slices.Values(files[sc.Tree]))), s.layout.excluded)
		}
	}
	s.lookup = newScopeLookup(s.scopes, s.indexes)
	return nil
}

// indexed returns the trees that hold a PATH, in the order of the paths.
func (s *search) indexed() []*apps.Tree {
	var trees []*apps.Tree
	for _, sc := range s.scopes {
		if !slices.Contains(trees, sc.Tree) {
			trees = append(trees, sc.Tree)
		}
	}
	return trees
}

// markSelected selects an app that is written in a scope or has its source there, with its children; and, without
// its children, an app that takes only some of its files from there.
func (s *search) markSelected(ctx context.Context) {
	choose := func(a *apps.App) { a.Selected = true }
	visited := map[*apps.App]bool{}
	for _, a := range s.Apps {
		folders := s.loader.Folders(ctx, a)
		scopes := append(s.lookup.holding(a.At), s.lookup.holding(folders...)...)
		if len(a.ValueFiles) > 0 {
			scopes = append(scopes, s.lookup.holding(lastValues(a))...)
		}
		if len(scopes) > 0 {
			a.Descend(visited, choose)
		}
		scopes = append(scopes, s.lookup.holding(s.loader.ValueFiles(ctx, a)...)...)
		if !s.bootstraps[a] {
			scopes = append(scopes, s.feeding(a, folders)...)
		}
		for _, sc := range scopes {
			a.Selected, sc.hasApps = true, sc.hasApps || a.Object != nil
		}
	}
	if s.layout.stdin {
		s.Apps[0].Descend(map[*apps.App]bool{}, choose)
	}
}

// feeding returns the scopes that the app takes a file from.
func (s *search) feeding(a *apps.App, folders []apps.Place) []*scope {
	scopes := s.lookup.holding(slices.Collect(maps.Keys(a.Origins))...)
	for _, p := range folders {
		scopes = append(scopes, s.lookup.fedBy[p]...)
	}
	return scopes
}

// wanted spares a narrow PATH the rendering of the whole repo: beside the selected apps it takes only those that
// may turn out to be selected, or to have children.
func (s *search) wanted(ctx context.Context, a *apps.App) bool {
	if namespace := a.Spec.Destination.Namespace; a.Selected || a.IsSet() || namespace == "argocd" || namespace == a.Spec.Namespace {
		return true
	}
	return slices.ContainsFunc(s.loader.Folders(ctx, a), func(p apps.Place) bool { return s.lookup.leading[p] })
}

// addNeighbours renders the apps that may hold an autoscaler for a selected workload, or the other way round.
func (s *search) addNeighbours(ctx context.Context) {
	shared := map[[2]string]bool{}
	for _, a := range s.Apps {
		if !a.Selected {
			continue
		}
		shared[[2]string{a.Cluster, ""}] = true
		for _, w := range a.Workloads {
			shared[[2]string{a.Cluster, w.Ref().Namespace}] = true
		}
		for _, p := range a.Problems {
			shared[[2]string{a.Cluster, p.Object.Namespace}] = true
		}
	}
	s.renderWanted(ctx, func(_ context.Context, a *apps.App) bool {
		return shared[[2]string{a.Cluster, a.Spec.Destination.Namespace}]
	})
}
