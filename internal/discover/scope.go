package discover

import (
	"context"
	"path"
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/checkout"
)

// scope is a PATH. The whole checkout is searched for Applications, because an app's folder seldom holds its own.
type scope struct {
	apps.Place
	index *index
	// builds holds those that take in a file of the scope, and parents the folders that may yield Applications.
	builds, parents nameSet
	hasApps         bool
}

func (sc *scope) holds(p apps.Place) bool { return p.Tree == sc.Tree && within(p.Name, sc.Name) }

func (s *search) openScopes(ctx context.Context) error {
	files := map[*apps.Tree][]string{}
	for _, p := range s.layout.paths {
		t := s.loader.Tree(ctx, p.home)
		if files[t] == nil {
			listed, err := t.Files()
			if err != nil {
				return err
			}
			files[t] = slices.Clone(listed)
		}
		// A path that Git ignores, such as rendered output, counts when it is asked for by name.
		if !slices.ContainsFunc(files[t], func(name string) bool { return within(name, p.name) }) {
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
			s.indexes[sc.Tree] = newIndex(sc.Tree, files[sc.Tree], s.layout.excluded)
		}
		ix := s.indexes[sc.Tree]
		sc.index = ix
		sc.builds = closure(ix.where(func(f scanned) bool { return within(f.name, sc.Name) }), ix.usedBy)
		argo := ix.where(func(f scanned) bool { return f.argo || f.settings })
		sc.parents = closure(argo, ix.usedBy)
		for _, name := range argo {
			for name != "." {
				name = path.Dir(name)
				sc.parents[name] = true
			}
		}
	}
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
	for _, sc := range s.scopes {
		visited := map[*apps.App]bool{}
		for _, a := range s.Apps {
			folders := s.loader.Folders(ctx, a)
			switch {
			case sc.holds(a.At) || slices.ContainsFunc(folders, sc.holds):
				a.Descend(visited, choose)
			case !s.bootstraps[a] && sc.feeds(a, folders), slices.ContainsFunc(s.loader.ValueFiles(ctx, a), sc.holds):
				a.Selected = true
			default:
				continue
			}
			sc.hasApps = sc.hasApps || a.Object != nil
		}
	}
	if s.layout.stdin {
		s.Apps[0].Descend(map[*apps.App]bool{}, choose)
	}
}

func (sc *scope) feeds(a *apps.App, folders []apps.Place) bool {
	for origin := range a.Origins {
		if sc.holds(origin) {
			return true
		}
	}
	return slices.ContainsFunc(folders, func(p apps.Place) bool {
		// A build may read any file in its folder.
		return p.Tree == sc.Tree && (sc.builds[p.Name] || p.Name != "." && sc.index.builds[p.Name] && within(sc.Name, p.Name))
	})
}

// wanted spares a narrow PATH the rendering of the whole repo: beside the selected apps it takes only those that
// may turn out to be selected, or to have children.
func (s *search) wanted(ctx context.Context, a *apps.App) bool {
	if namespace := a.Spec.Destination.Namespace; a.Selected || a.IsSet() || namespace == "argocd" || namespace == a.Spec.Namespace {
		return true
	}
	for _, p := range s.loader.Folders(ctx, a) {
		if slices.ContainsFunc(s.scopes, func(sc *scope) bool { return p.Tree == sc.Tree && (sc.parents[p.Name] || within(sc.Name, p.Name)) }) {
			return true
		}
	}
	return false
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
