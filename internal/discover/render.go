package discover

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/finding"
)

// This file renders the apps in rounds, because each round can bring more.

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
