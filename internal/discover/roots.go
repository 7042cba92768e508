package discover

import (
	"context"
	"path"
	"path/filepath"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

// This file proposes the roots: the apps that no other app's output holds. The certain ones come first, and each
// guess takes only what those before it have left.

func (q *queue) run(ctx context.Context) {
	if q.layout.stdin {
		q.nodes = append(q.nodes, q.newNode(ctx, apps.Definition{Name: "standard input", Cluster: Stdin}, origin{asked: true}))
		// It comes first, because it may hold Argo CD's settings and clusters.
		q.drain(ctx, q.wanted)
	}
	if q.opts.describesFolder() {
		q.addDescribedFolders(ctx)
	}
	for _, t := range q.trees {
		q.addFiles(ctx, t)
	}
	q.drain(ctx, q.wanted)
	for _, t := range q.trees {
		q.addBootstraps(ctx, t)
		q.addOrphans(ctx, t)
	}
	q.addFoldersWithoutApp(ctx)
	q.drain(ctx, q.wanted)
	q.drain(ctx, q.neighbours())
}

func folderApp(at apps.Place) apps.Definition {
	return apps.Definition{Name: at.File(), At: at, Cluster: filepath.Join(string(at.Tree.Home), at.Name)}
}

func (q *queue) addDescribedFolders(ctx context.Context) {
	for _, p := range q.layout.paths {
		if t := q.loader.Tree(ctx, p.home); t.Has(p.name) {
			q.nodes = append(q.nodes, q.newNode(ctx, folderApp(apps.Place{Tree: t, Name: p.name}), origin{asked: true}))
		}
	}
}

// addFiles takes Argo CD's objects from plain files. A file that a chart or a kustomization uses is not yet what
// Argo CD will see, so it counts only through that build's output.
func (q *queue) addFiles(ctx context.Context, t *apps.Tree) {
	ix := q.indexes[t]
	for _, f := range ix.files {
		at := apps.Place{Tree: t, Name: f.name}
		// The options may be in the values of Argo CD's own chart, or in its operator's resource.
		q.addBuildOptions(f.buildOptions, at)
		switch {
		case len(ix.usedBy[f.name]) > 0:
			// A patch for Argo CD's own ConfigMap holds whole keys, and its remote base may be out of reach.
			for _, obj := range f.objects {
				if argocd.IsSettings(obj.Unstructured) || argocd.IsClusterSecret(obj.Unstructured) {
					q.add(ctx, apps.Located{Object: obj.Unstructured, At: at}, nil, origin{})
				}
			}
		case f.err != nil && f.foreign:
			// It is listed at the end, unless an app renders it.
		case f.err != nil:
			q.fault(at, skip{reason: finding.Failed, message: f.err.Error()})
		default:
			for _, obj := range f.objects {
				at.Line = obj.Line
				if isPatch(obj.Unstructured) {
					message := "it looks like a patch for the " + obj.GetKind() + " " + obj.GetName() + ", and no kustomization uses it"
					q.fault(at, skip{reason: finding.Template, message: message, fix: "Remove it, or add --exclude"})
				} else {
					q.add(ctx, apps.Located{Object: obj.Unstructured, At: at}, nil, origin{})
				}
			}
		}
	}
}

// addOrphans takes, as they are written, the Applications of a kustomization that could not be rendered.
func (q *queue) addOrphans(ctx context.Context, t *apps.Tree) {
	ix, unseen := q.indexes[t], map[string][]manifest.Object{}
	for _, f := range ix.files {
		if f.argo && len(ix.usedBy[f.name]) > 0 {
			unseen[f.name] = f.objects
		}
	}
	for next := 0; next < len(q.nodes) && len(unseen) > 0; {
		parents := q.nodes[next:]
		next = len(q.nodes)
		for _, n := range parents {
			if n.Object != nil {
				delete(unseen, n.At.Name)
			}
		}
		for _, parent := range parents {
			if len(parent.out.Errs) == 0 || parent.out.Rendered() || q.limiter.stoppedAbove(parent) != nil {
				continue
			}
			for _, name := range sorted(closure(sorted(sourceFolders(t, parent)), ix.uses)) {
				for _, obj := range unseen[name] {
					if !isPatch(obj.Unstructured) && !argocd.IsSettings(obj.Unstructured) {
						o := apps.Located{Object: obj.Unstructured, At: apps.Place{Tree: t, Name: name, Line: obj.Line}}
						q.add(ctx, o, parent, origin{orphan: true, guess: "without the patches of " + parent.Name})
					}
				}
				delete(unseen, name)
			}
		}
		q.drain(ctx, q.wanted)
	}
}

// addFoldersWithoutApp takes a PATH that no Application speaks of as an app's folder, or as a folder of such folders.
func (q *queue) addFoldersWithoutApp(ctx context.Context) {
	taken := map[*apps.Tree]nameSet{}
	for _, t := range q.trees {
		taken[t] = sourceFolders(t, q.nodes...)
	}
	withApps := q.selection().scopes
	for _, sc := range q.scopes {
		if withApps[sc] {
			continue
		}
		for _, d := range foldersIn(sc, q.indexes[sc.Tree]) {
			if !taken[sc.Tree][d.At.Name] {
				taken[sc.Tree][d.At.Name] = true
				q.addFolder(ctx, d)
			}
		}
	}
}

func foldersIn(sc *scope, ix *index) []apps.Definition {
	t := sc.Tree
	if !t.Has(sc.Name) {
		return nil
	}
	if _, isBuild := ix.builds[sc.Name]; isBuild || !t.IsDir(sc.Name) {
		return []apps.Definition{folderApp(sc.Place)}
	}
	var list []apps.Definition
	for _, name := range ix.tops(sc.Name) {
		list = append(list, folderApp(apps.Place{Tree: t, Name: name}))
	}
	for _, f := range sc.files {
		_, inBuild := ix.builds[path.Dir(f.name)]
		if (f.workload || f.autoscaler) && !inBuild && len(ix.usedBy[f.name]) == 0 {
			d := folderApp(apps.Place{Tree: t, Name: path.Dir(f.name)})
			// Plain folders may be the parts of one app, with the autoscalers in a folder of their own.
			d.Cluster = string(t.Home)
			list = append(list, d)
		}
	}
	return list
}

// addFolder renders a chart that has an autoscaler with each of its values files too.
func (q *queue) addFolder(ctx context.Context, d apps.Definition) {
	ix := q.indexes[d.At.Tree]
	from := origin{autoscaledChart: ix.charts[d.At.Name] && ix.autoscalerOf[d.At.Name] != nil}
	if from.autoscaledChart {
		for _, env := range q.environments(d.At) {
			from.environments = append(from.environments, q.newNode(ctx, env, origin{guess: "with no Application's settings"}))
		}
	}
	q.nodes = append(q.nodes, q.newNode(ctx, d, from))
	q.nodes = append(q.nodes, from.environments...)
}

// sourceFolders returns the folders of t that the apps render.
func sourceFolders(t *apps.Tree, list ...*node) nameSet {
	names := nameSet{}
	for _, n := range list {
		for _, p := range n.folders {
			if p.Tree == t {
				names[p.Name] = true
			}
		}
	}
	return names
}
