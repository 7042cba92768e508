package discover

import (
	"context"
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/finding"
)

// candidates returns the ways to render the charts and kustomizations that hold Applications, and that no app renders.
func (s *search) candidates(ctx context.Context, t *apps.Tree) (list []*apps.App) {
	ix := s.indexes[t]
	// Argo CD's ConfigMap alone is no reason: its kustomization has a remote base, and its patch has been read.
	holders := closure(ix.where(func(f scanned) bool { return f.argo }), ix.usedBy)
	taken, usedValues := s.sourceFolders(ctx, t, s.Apps), s.usedValues(ctx)
	isUsed := func(env *apps.App) bool { return usedValues[lastValues(env)] }
	for _, name := range ix.tops(".") {
		if !holders[name] {
			continue
		}
		at := apps.Place{Tree: t, Name: name}
		envs := s.environments(at)
		if taken[name] {
			// A repo may hold the root Application of one environment only.
			if slices.ContainsFunc(envs, isUsed) {
				list = append(list, slices.DeleteFunc(envs, isUsed)...)
			}
			continue
		}
		list = append(list, envs...)
		// With no file for production, the chart's own values may be production's.
		if !slices.ContainsFunc(envs, func(env *apps.App) bool { return productionName.MatchString(lastValues(env).Name) }) {
			a := &apps.App{Name: at.File(), At: at, Cluster: at.File()}
			if list = append(list, a); len(envs) > 0 {
				s.guesses[a] = withDefaults(a)
			}
		}
	}
	return list
}

func (s *search) usedValues(ctx context.Context) map[apps.Place]bool {
	used := map[apps.Place]bool{}
	for _, a := range s.Apps {
		for _, file := range s.loader.ValueFiles(ctx, a) {
			used[file] = true
		}
	}
	return used
}

func withDefaults(chart *apps.App) string {
	return "with the default values of " + chart.At.File() + " alone"
}

// bootstrap renders the candidates: the root app of a repo is often made by hand, or by Terraform.
func (s *search) bootstrap(ctx context.Context, t *apps.Tree) {
	candidates := s.candidates(ctx, t)
	hasEnvs := nameSet{}
	for _, a := range candidates {
		s.bootstraps[a], hasEnvs[a.At.Name] = true, hasEnvs[a.At.Name] || len(a.ValueFiles) > 0
	}
	s.renderAll(ctx, candidates)

	// A candidate that another one leads to must be seen with that app's values, and not with its defaults.
	reached := nameSet{}
	for _, a := range candidates {
		for _, o := range a.Found {
			if child, err := apps.New(o, a); err == nil {
				for name := range s.sourceFolders(ctx, t, []*apps.App{child}) {
					if reached[name] = reached[name] || name != a.At.Name; name != a.At.Name && hasEnvs[name] && len(a.ValueFiles) == 0 {
						s.guesses[a] = withDefaults(a)
					}
				}
			}
		}
	}
	for _, last := range []bool{false, true} {
		taken, usedValues := s.sourceFolders(ctx, t, s.Apps), s.usedValues(ctx)
		for _, a := range candidates {
			free := !taken[a.At.Name] || len(a.ValueFiles) > 0 && !usedValues[lastValues(a)]
			if reached[a.At.Name] == last && free {
				if taken[a.At.Name] {
					s.guesses[a] = "with " + lastValues(a).File() + ", which no Application names"
				}
				s.Apps = append(s.Apps, a)
				s.addChildren(a)
			}
		}
		s.renderWanted(ctx, s.wanted)
	}

	// A folder that holds its own Application is evaluated with that one's settings.
	taken := s.sourceFolders(ctx, t, slices.DeleteFunc(slices.Clone(s.Apps), func(a *apps.App) bool { return a.Object == nil }))
	for _, a := range candidates {
		if taken[a.At.Name] {
			a.Workloads, a.Problems = nil, nil
		}
	}
}

// addOrphans takes, as they are written, the Applications of a kustomization that could not be rendered.
func (s *search) addOrphans(ctx context.Context, t *apps.Tree) {
	ix, byName := s.indexes[t], map[string]*scanned{}
	for i, f := range ix.files {
		if f.argo && len(ix.usedBy[f.name]) > 0 {
			byName[f.name] = &ix.files[i]
		}
	}
	for next := 0; next < len(s.Apps) && len(byName) > 0; s.renderWanted(ctx, s.wanted) {
		parents := s.Apps[next:]
		next = len(s.Apps)
		for _, a := range parents {
			if a.Object != nil {
				delete(byName, a.At.Name)
			}
		}
		for _, parent := range parents {
			if len(parent.Skipped) == 0 || parent.Rendered() || s.limiter.isStopped(parent) {
				continue
			}
			before := len(s.Apps)
			for _, name := range sorted(closure(sorted(s.sourceFolders(ctx, t, []*apps.App{parent})), ix.uses)) {
				if f := byName[name]; f != nil {
					delete(byName, name)
					for _, obj := range f.objects {
						if !isPatch(obj.Unstructured) && !argocd.IsSettings(obj.Unstructured) {
							s.add(apps.Located{Object: obj.Unstructured, At: apps.Place{Tree: t, Name: name, Line: obj.Line}}, parent)
						}
					}
				}
			}
			for _, child := range s.Apps[before:] {
				s.guesses[child] = "without the patches of " + parent.Name
			}
			if len(s.Apps) > before {
				parent.Notes = append(parent.Notes, "it was not rendered, so its Applications are checked as they are written, without its patches")
			}
		}
	}
}

// excuse keeps a wrong guess from failing the check: the app is listed all the same. Past a limit, it fails.
func (s *search) excuse(a *apps.App) {
	for i, skipped := range a.Skipped {
		if skipped.Reason != finding.Failed || a.Absent != nil || hitLimit(skipped) {
			continue
		}
		for _, member := range lineage(a) {
			if guess := s.guesses[member]; guess != "" {
				a.Skipped[i].Reason, a.Skipped[i].Message = finding.NoApplication, guess+": "+skipped.Message
			}
		}
		if root := lineage(a); len(root) > 1 && skipped.Fix == "" {
			if top := root[len(root)-1]; s.bootstraps[top] && len(top.ValueFiles) == 0 && s.indexes[top.At.Tree].charts[top.At.Name] {
				a.Skipped[i].Fix = "It was generated with the default values of " + top.At.File() + ". If that chart gets other values, pipe its output to hpa-handover check -"
			}
		}
		// A cluster that was assumed may not exist, and so may have no folder.
		hasNoFolder := slices.ContainsFunc(a.Sources, func(source *apps.Source) bool { return source.Err != nil && source.Dir.Tree == nil })
		isGuessed := func(member *apps.App) bool { return member.Parent != nil && member.Parent.Guessed[member.Object] }
		if a.Parent != nil && a.Parent.ClustersAssumed && len(a.Parent.Clusters.Known) > 0 && hasNoFolder || slices.ContainsFunc(lineage(a), isGuessed) {
			a.Skipped[i].Reason = finding.NeedsCluster
		}
	}
}
