package apps

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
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
	Input []byte
	// Excluded, if set, reports whether a path from the top of a checkout is skipped.
	Excluded func(name string) bool
	// Display, if set, names a file of a checkout for people.
	Display func(home repo.Root, name string) string
	// Export, if set, holds another revision of the checkout Exported, and is read in its place.
	Exported, Export repo.Root

	mu    sync.Mutex
	trees map[repo.Root]*Tree
}

// Close removes the loader's temporary files.
func (l *Loader) Close() {
	for _, t := range l.trees {
		t.remove()
	}
}

// Tree returns the checkout at home, as of the loader's revision.
func (l *Loader) Tree(ctx context.Context, home repo.Root) *Tree {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.trees[home] != nil {
		return l.trees[home]
	}
	root := home
	if l.Export != "" && l.Exported.Holds(string(home)) {
		// Another clone inside the checkout is not in its history.
		exported := filepath.Join(string(l.Export), l.Exported.Name(string(home)))
		if info, err := os.Lstat(exported); err == nil && info.IsDir() {
			root = repo.Root(exported)
		}
	}
	if l.trees == nil {
		l.trees = map[repo.Root]*Tree{}
	}
	l.trees[home] = newTree(ctx, l, home, root)
	return l.trees[home]
}

// Folder returns where a source is, if its repo was supplied. A Helm repository's folder holds its charts, unpacked.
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
func (l *Loader) Folders(ctx context.Context, a *App) []Place {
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
func (l *Loader) ValueFiles(ctx context.Context, a *App) []Place {
	var files []Place
	for _, source := range a.Spec.Sources {
		chart, _ := l.Folder(ctx, source)
		for _, name := range source.ValueFiles() {
			if file, _, err := l.valueFile(ctx, a.Spec, chart, name); err == nil {
				files = append(files, file)
			}
		}
	}
	return files
}
