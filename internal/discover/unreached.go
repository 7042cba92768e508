package discover

import (
	"context"
	"path"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/finding"
)

// unreached lists the autoscalers and the templates of Applications that no app takes in, so that they do not pass in silence.
func (q *queue) unreached(ctx context.Context) []finding.Skipped {
	var all []finding.Skipped
	add := func(at apps.Place, s skip) {
		if q.concerns(at) {
			all = append(all, s.of("", at))
		}
	}
	for _, t := range q.trees {
		reached, unrendered := q.reach(ctx, t)
		listed := nameSet{}
		for _, f := range q.indexes[t].files {
			file := apps.Place{Tree: t, Name: f.name}
			if f.err != nil && f.foreign && !reached[f.name] {
				add(file, skip{reason: finding.Template, message: "it looks like a template of an Application", fix: "Pipe the rendered Applications to hpa-handover check -"})
			}
			if !f.autoscaler || reached[f.name] || below(f.name, unrendered) {
				continue
			}
			dir := path.Dir(f.name)
			if users := q.indexes[t].usedBy[f.name]; len(users) > 0 {
				dir = users[0]
			}
			if !listed[dir] && (f.inChart || f.holdsAutoscaler(t)) {
				listed[dir] = true
				add(apps.Place{Tree: t, Name: dir}, skip{
					reason:  finding.NoApplication,
					message: "it has an autoscaler, and no app that was checked renders it",
					fix:     "Name the checkout that has its Application as a further PATH, or name the folder alone",
					sign:    "it is in " + file.File(),
				})
			}
		}
	}
	return all
}

// reach returns the files of t that some app takes in, and the folders of the apps that were not rendered. Such an
// app is listed already, and answers for all below its path.
func (q *queue) reach(ctx context.Context, t *apps.Tree) (reached, unrendered nameSet) {
	var starts []string
	unrendered = nameSet{}
	for _, n := range q.nodes {
		for origin := range n.out.Origins {
			if origin.Tree == t {
				starts = append(starts, origin.Name)
			}
		}
		for name := range sourceFolders(t, n) {
			starts = append(starts, name)
			unrendered[name] = unrendered[name] || len(n.out.Errs)+len(q.lateErrors(n)) > 0
		}
		for _, source := range n.Spec.Sources {
			if _, supplied := q.loader.Folder(ctx, source); !supplied && t.Resembles(source) {
				starts = append(starts, path.Clean(source.Path))
				unrendered[path.Clean(source.Path)] = true
			}
		}
	}
	return closure(starts, q.indexes[t].uses), unrendered
}

func below(name string, dirs nameSet) bool {
	for name != "." {
		name = path.Dir(name)
		if dirs[name] {
			return true
		}
	}
	return false
}
