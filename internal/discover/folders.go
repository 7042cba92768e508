package discover

import (
	"context"
	"path"
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/finding"
)

// sourceFolders returns the folders of t that the apps render.
func (s *search) sourceFolders(ctx context.Context, t *apps.Tree, list []*apps.App) nameSet {
	names := nameSet{}
	for _, a := range list {
		for _, p := range s.loader.Folders(ctx, a) {
			if p.Tree == t {
				names[p.Name] = true
			}
		}
	}
	return names
}

// addEnvironments renders a chart that has an autoscaler, and no Application, with each of its values files too.
func (s *search) addEnvironments(a *apps.App) {
	if ix := s.indexes[a.At.Tree]; !ix.charts[a.At.Name] || ix.autoscalerOf[a.At.Name] == nil {
		return
	}
	envs := s.environments(a.At)
	s.Apps, s.charts[a] = append(s.Apps, envs...), envs
	for _, env := range envs {
		s.guesses[env] = "with no Application's settings"
	}
}

// reviewCharts gives no all-clear to a chart with no Application, if no values that were tried turn its autoscaler on.
// Its defaults need not render if an environment does.
func (s *search) reviewCharts() {
	hasAutoscaler := func(a *apps.App) bool { return len(a.Autoscalers) > 0 }
	for a, envs := range s.charts {
		if slices.ContainsFunc(envs, (*apps.App).Rendered) {
			s.guesses[a] = withDefaults(a)
		}
		if a.Rendered() && !hasAutoscaler(a) && !slices.ContainsFunc(envs, hasAutoscaler) {
			a.Skip(finding.NoApplication, "its autoscaler is off in the values that were found, and no Application gives others",
				"Name the chart alone, with --helm 'valueFiles: [FILE]', or name the checkout that has its Application as a further PATH")
			a.Skipped[len(a.Skipped)-1].Autoscaler = "its templates have one"
		}
	}
}

// addFoldersWithoutApp takes a scope that no Application speaks of as an app's folder, or as a folder of such folders.
func (s *search) addFoldersWithoutApp(sc *scope, taken nameSet) {
	t, ix := sc.Tree, s.indexes[sc.Tree]
	add := func(name string) *apps.App {
		if taken[name] {
			return new(apps.App)
		}
		taken[name] = true
		a := s.addFolder(apps.Place{Tree: t, Name: name})
		s.addEnvironments(a)
		return a
	}
	if !t.Has(sc.Name) {
		return
	}
	if _, isBuild := ix.builds[sc.Name]; isBuild || !t.IsDir(sc.Name) {
		add(sc.Name)
		return
	}
	for _, name := range ix.tops(sc.Name) {
		add(name)
	}
	for _, f := range sc.files {
		_, inBuild := ix.builds[path.Dir(f.name)]
		if (f.workload || f.autoscaler) && !inBuild && len(ix.usedBy[f.name]) == 0 {
			// Plain folders may be the parts of one app, with the autoscalers in a folder of their own.
			add(path.Dir(f.name)).Cluster = string(t.Home)
		}
	}
}

// listUnreached lists the autoscalers and the templates of Applications that no app takes in, so that they do not pass in silence.
func (s *search) listUnreached(ctx context.Context) {
	for _, t := range s.indexed() {
		reached, unrendered := s.reach(ctx, t)
		listed := nameSet{}
		for _, f := range s.indexes[t].files {
			if f.err != nil && f.foreign && !reached[f.name] {
				s.skipFile(apps.Place{Tree: t, Name: f.name}, finding.Template, "it looks like a template of an Application", "Pipe the rendered Applications to hpa-handover check -")
			}
			if !f.autoscaler || reached[f.name] || below(f.name, unrendered) {
				continue
			}
			users := s.indexes[t].usedBy[f.name]
			if dir := slices.Concat(users, []string{path.Dir(f.name)})[0]; !listed[dir] && (f.inChart || f.holdsAutoscaler(t)) {
				listed[dir] = true
				before := len(s.Skipped)
				s.skipFile(apps.Place{Tree: t, Name: dir}, finding.NoApplication, "it has an autoscaler, and no app that was checked renders it",
					"Name the checkout that has its Application as a further PATH, or name the folder alone")
				if len(s.Skipped) > before {
					s.Skipped[before].Autoscaler = "it is in " + apps.Place{Tree: t, Name: f.name}.File()
				}
			}
		}
	}
}

// reach returns the files of t that some app takes in, and the folders of the apps that were not rendered. Such an
// app is listed already, and answers for all below its path.
func (s *search) reach(ctx context.Context, t *apps.Tree) (reached, unrendered nameSet) {
	var starts []string
	unrendered = nameSet{}
	for _, a := range s.Apps {
		for origin := range a.Origins {
			if origin.Tree == t {
				starts = append(starts, origin.Name)
			}
		}
		for name := range s.sourceFolders(ctx, t, []*apps.App{a}) {
			starts, unrendered[name] = append(starts, name), unrendered[name] || len(a.Skipped) > 0
		}
		for _, source := range a.Spec.Sources {
			if _, supplied := s.loader.Folder(ctx, source); !supplied && t.Resembles(source) {
				name := path.Clean(source.Path)
				starts, unrendered[name] = append(starts, name), true
			}
		}
	}
	return closure(starts, s.indexes[t].uses), unrendered
}

func below(name string, dirs nameSet) bool {
	for name != "." {
		if name = path.Dir(name); dirs[name] {
			return true
		}
	}
	return false
}
