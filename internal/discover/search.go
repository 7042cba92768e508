package discover

import (
	"context"
	"crypto/sha256"
	"sync"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/appset"
)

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
