package apps

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"sync"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/checkout"
	"github.com/hpa-handover/hpa-handover/internal/render/repo"
	"github.com/hpa-handover/hpa-handover/plugin"
)

// Loader renders the apps of one revision. It is safe for concurrent use, and must be closed.
type Loader struct {
	Repos Repos
	// Request is what flags and variables say. Its cluster versions and settings hold for every app. Its name and
	// namespace describe an app with no Application, and its parameters outrank any Application's.
	Request plugin.Request
	// Plugin says that an app with no Application is synced through the plugin.
	Plugin bool
	// Input is standard input.
	Input    []byte
	Excluded Exclusions
	Naming   Naming
	// Changed, if set, is the checkout of the change under test, and Base the revision that it is compared with.
	Changed repo.Root
	Base    string

	mu    sync.Mutex
	trees map[repo.Root]*Tree
	// pins has the tree of each targetRevision that was asked for.
	pins map[pin]func() resolved
	// atBase is set if the loader renders Base. Its histories are then those of the work tree's loader.
	atBase    bool
	histories *histories
}

// Close removes the loader's temporary files.
func (l *Loader) Close() {
	if l.histories != nil && !l.atBase {
		l.histories.close()
	}
}

// ReadBase makes an unused loader render the base revision of head's, in place of the work tree.
func (l *Loader) ReadBase(ctx context.Context, head *Loader) error {
	top, err := head.history(ctx, head.Changed).Snapshot(head.Base)
	if err != nil {
		return err
	}
	l.Changed, l.Base, l.histories, l.atBase = head.Changed, head.Base, head.histories, true
	l.trees = map[repo.Root]*Tree{l.Changed: newSnapshotTree(l, l.Changed, top)}
	for _, dir := range l.Repos.dirs {
		if home := repo.Root(dir); l.trees[home] == nil && l.Changed.Holds(dir) {
			// Another clone inside the checkout is not in its history, and has only a work tree.
			if inner, err := top.Sub(l.Changed.Name(dir)); err == nil {
				l.trees[home] = newSnapshotTree(l, home, inner)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	for home, t := range l.trees {
		t.workTree = head.Tree(ctx, home)
	}
	return nil
}

// Tree returns the checkout at home, as of the loader's revision.
func (l *Loader) Tree(ctx context.Context, home repo.Root) *Tree {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.trees == nil {
		l.trees = map[repo.Root]*Tree{}
	}
	if l.trees[home] == nil {
		l.trees[home] = newTree(l, home, home, checkout.NewWorkTree(ctx, string(home)))
	}
	return l.trees[home]
}

// Folder returns where a source is, if its repo was supplied, whatever revision it is pinned to.
// A Helm repository's folder holds its charts, unpacked.
func (l *Loader) Folder(ctx context.Context, source argocd.Source) (Place, bool) {
	dir, ok := l.Repos.Dir(source.RepoURL)
	if !ok {
		return Place{}, false
	}
	p := Place{Tree: l.Tree(ctx, repo.Root(dir)), Name: path.Join(".", source.Path, source.Chart)}
	if source.Chart != "" && !p.Tree.IsDir(p.Name) {
		// helm pull --untar unpacks team/web into web.
		p.Name = path.Join(".", source.Path, path.Base(source.Chart))
	}
	return p, true
}

// Folders returns where the app's manifests come from.
func (l *Loader) Folders(ctx context.Context, a *Definition) []Place {
	if a.Object == nil && a.At.Tree != nil {
		return []Place{a.At}
	}
	var places []Place
	for _, source := range a.Spec.Sources {
		if p, ok := l.Folder(ctx, source); ok && !source.RefOnly() {
			places = append(places, p)
		}
	}
	return places
}

// ValueFiles returns where the app's helm.valueFiles are, as far as their repos were supplied.
func (l *Loader) ValueFiles(ctx context.Context, a *Definition) []Place {
	var files []Place
	for _, source := range a.Spec.Sources {
		chart, _ := l.Folder(ctx, source)
		for _, name := range source.ValueFiles() {
			if lender, rest, borrowed := a.Spec.Lender(name); !borrowed {
				files = append(files, chart.join(name))
			} else if p, ok := l.Folder(ctx, lender); ok {
				files = append(files, p.join("/"+rest))
			}
		}
	}
	return files
}
