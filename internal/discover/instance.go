package discover

import (
	"context"
	"fmt"
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
)

// This file keeps what the repo and standard input say of Argo CD itself: its clusters and its build options.

// addCluster lets standard input outrank the repo: a pipe is the live list.
func (s *search) addCluster(o apps.Located) {
	clusters := &s.clusters
	if piped := o.At.Tree == nil; piped != clusters.Complete {
		if !piped {
			return
		}
		clusters.Known, clusters.Complete = nil, true
	}
	c := argocd.ReadCluster(o.Object)
	same := func(known argocd.Cluster) bool { return known.Name == c.Name }
	if c.Server != "" {
		clusters.Known = append(slices.DeleteFunc(clusters.Known, same), c)
	}
}

func (s *search) addBuildOptions(text string, at apps.Place) {
	if safe, dropped := argocd.SplitBuildOptions(text); safe+dropped != "" {
		s.loader.BuildOptions = append(s.loader.BuildOptions, apps.BuildOptions{Flags: safe, Dropped: dropped, At: at})
	}
}

// noteBuildOptions says once for each file that its options were used.
func (s *search) noteBuildOptions(ctx context.Context) {
	if len(s.loader.BuildOptions) == 0 || s.opts.Source.Settings.KustomizeBuildOptions != "" {
		return
	}
	noted := nameSet{}
	for _, a := range s.Apps {
		isKustomization := func(p apps.Place) bool { return s.indexes[p.Tree] != nil && s.indexes[p.Tree].kustomizations[p.Name] }
		if !a.Selected || !slices.ContainsFunc(s.loader.Folders(ctx, a), isKustomization) {
			continue
		}
		options := s.loader.BuildOptionsFor(a)
		note := fmt.Sprintf("it and other kustomizations are built with %q, the %s of ", options.Flags, argocd.BuildOptionsKey)
		if note += options.At.File(); options.At.Tree == nil {
			note += "standard input"
		}
		if options.Dropped != "" {
			note += "; a repo may not choose " + options.Dropped
		}
		if !noted[note] {
			noted[note], a.Notes = true, append(a.Notes, note)
		}
	}
}
