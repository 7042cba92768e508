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

// bootstrap renders the charts and kustomizations that hold Applications, and that no known app renders: the root
// app of a repo is often made by hand, or by Terraform.
func (s *search) bootstrap(ctx context.Context, t *apps.Tree) {
	ix := s.indexes[t]
	// Argo CD's ConfigMap alone is no reason: its kustomization has a remote base, and its patch has been read.
	holders := closure(ix.where(func(f scanned) bool { return f.argo }), ix.usedBy)
	taken := s.sourceFolders(ctx, t, s.Apps)
	var candidates []*apps.App
	for _, name := range ix.tops(".") {
		if holders[name] && !taken[name] {
			at := apps.Place{Tree: t, Name: name}
			a := &apps.App{Name: at.File(), At: at, Cluster: at.File()}
			candidates, s.bootstraps[a] = append(candidates, a), true
		}
	}
	s.renderAll(ctx, candidates)

	// A candidate that another one leads to must be seen with that app's values, and not with its defaults.
	reached := nameSet{}
	for _, a := range candidates {
		for _, o := range a.Found {
			if child, err := apps.New(o, a); err == nil {
				for name := range s.sourceFolders(ctx, t, []*apps.App{child}) {
					reached[name] = reached[name] || name != a.At.Name
				}
			}
		}
	}
	for _, last := range []bool{false, true} {
		taken = s.sourceFolders(ctx, t, s.Apps)
		for _, a := range candidates {
			if reached[a.At.Name] == last && !taken[a.At.Name] {
				s.Apps = append(s.Apps, a)
				s.addChildren(a)
			}
		}
		s.renderWanted(ctx, s.wanted)
	}

	// A folder that holds its own Application is evaluated with that one's settings.
	taken = s.sourceFolders(ctx, t, slices.DeleteFunc(slices.Clone(s.Apps), func(a *apps.App) bool { return a.Object == nil }))
	for _, a := range candidates {
		if taken[a.At.Name] {
			a.Workloads, a.Problems = nil, nil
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
		return s.addFolder(apps.Place{Tree: t, Name: name})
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
				s.skipFile(apps.Place{Tree: t, Name: dir}, finding.NoApplication, "it has an autoscaler, and no app that was checked renders it",
					"Name the checkout that has its Application as a further PATH, or name the folder alone")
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
