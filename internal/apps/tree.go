package apps

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/checkout"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
	"github.com/hpa-handover/hpa-handover/internal/render/repo"
)

// Tree is a checkout, at one revision.
type Tree struct {
	loader *Loader
	// Home is the user's folder, and Root is where a renderer reads. For a commit, that is a temporary folder with
	// only the files that were asked for.
	Home, Root repo.Root
	view       checkout.View
	listing    func() (checkout.Listing, error)
	// snapshot is the view of a commit, and nil for the work tree.
	snapshot *checkout.Snapshot
	// unpinned is the loader's own tree of the checkout, which this one is unless a targetRevision named it.
	unpinned *Tree
	// workTree is set at the base revision.
	workTree *Tree
	// updaters reads the files only when it is first called.
	updaters func() []imageUpdater

	mu       sync.Mutex
	pointers map[string]bool
	texts    map[string]*text
}

func newTree(l *Loader, home, root repo.Root, view checkout.View) *Tree {
	t := &Tree{loader: l, Home: home, Root: root, view: view, listing: sync.OnceValues(view.Listing), pointers: map[string]bool{}, texts: map[string]*text{}}
	t.unpinned = t
	t.updaters = sync.OnceValue(t.findImageUpdaters)
	return t
}

func newSnapshotTree(l *Loader, home repo.Root, snapshot *checkout.Snapshot) *Tree {
	t := newTree(l, home, repo.Root(snapshot.Dir), snapshot)
	t.snapshot = snapshot
	return t
}

// Files returns the sorted names of those that can be read.
func (t *Tree) Files() ([]string, error) {
	listing, err := t.listing()
	if t.workTree == nil {
		return listing.Files, err
	}
	// An Application that a sparse checkout hides would otherwise seem to be deleted by the change.
	now, _ := t.workTree.listing()
	hidden := map[string]bool{}
	for _, absent := range now.Absent {
		hidden[absent.Name] = absent.Cause == checkout.Sparse
	}
	return slices.DeleteFunc(slices.Clone(listing.Files), func(name string) bool { return hidden[name] }), err
}

// Absent returns what Git tracks and the tree lacks, with the LFS pointers that ReadFile has met.
func (t *Tree) Absent() []*checkout.AbsentError {
	listing, _ := t.listing()
	absent := slices.Clone(listing.Absent)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(t.pointers)) {
		absent = append(absent, &checkout.AbsentError{Name: name, Cause: checkout.LFS})
	}
	return absent
}

// ReadFile never follows a symlink out of the tree.
func (t *Tree) ReadFile(name string) (data []byte, err error) {
	if t.snapshot == nil {
		data, err = t.Root.ReadFile(t.Path(name), new(manifest.Budget))
	} else if target, _, _, unresolved := checkout.Resolve(t.view, name); unresolved != nil {
		err = unresolved
	} else {
		data, err = t.snapshot.ReadFile(target)
	}
	if err != nil {
		return nil, err
	}
	if checkout.IsPointer(data) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.pointers[name] = true
	}
	return manifest.ToUTF8(data)
}

// readTracked is ReadFile for a file that an app depends on: one that Git tracks may not pass for missing or empty.
func (t *Tree) readTracked(name string) ([]byte, error) {
	data, err := t.ReadFile(name)
	if checkout.IsPointer(data) {
		return nil, &checkout.AbsentError{Name: name, Cause: checkout.LFS}
	} else if errors.Is(err, fs.ErrNotExist) {
		if _, _, why := t.extract(name); isAbsent(why) {
			return nil, why
		}
	}
	return data, err
}

func isAbsent(err error) bool { return errors.As(err, new(*checkout.AbsentError)) }

// extract puts a file or an empty folder on disk, with the symlinks that lead to it.
func (t *Tree) extract(name string) (target string, mode fs.FileMode, err error) {
	target, mode, links, err := checkout.Resolve(t.view, name)
	if err == nil {
		links = append(links, target)
	}
	for _, link := range links {
		if err := t.view.Extract(link); err != nil {
			return "", 0, err
		}
	}
	return target, mode, err
}

// Path is the absolute path of a file. For a commit, a folder there may lack its content.
func (t *Tree) Path(name string) string {
	if t.snapshot != nil {
		// Whoever reads the path finds out what is wrong with it.
		_, _, _ = t.extract(name)
	}
	return filepath.Join(string(t.Root), name)
}

func (t *Tree) stat(name string) (fs.FileMode, error) {
	if t.snapshot != nil {
		_, mode, _, err := checkout.Resolve(t.view, name)
		return mode, err
	}
	info, err := os.Stat(t.Path(name))
	if err != nil {
		return 0, err
	}
	return info.Mode(), nil
}

// Has is false for a PATH that is newer than the base revision.
func (t *Tree) Has(name string) bool {
	_, err := t.stat(name)
	return err == nil
}

// IsDir reports whether name is a folder.
func (t *Tree) IsDir(name string) bool {
	mode, _ := t.stat(name)
	return mode.IsDir()
}

// Resembles reports whether the tree has the source's folder, and so may be its repo under another URL.
func (t *Tree) Resembles(source argocd.Source) bool {
	name := path.Clean(source.Path)
	return name != "." && filepath.IsLocal(name) && t.IsDir(name)
}

// Place is a file or folder of a tree. The zero value is standard input.
type Place struct {
	Tree *Tree
	Name string
	Line int
}

// File names the place for people.
func (p Place) File() string {
	if p.Tree == nil {
		return ""
	}
	return p.Tree.loader.Naming.of(p.Tree.Home, p.Name)
}

// Path is where the place is read.
func (p Place) Path() string { return p.Tree.Path(p.Name) }

// join takes a path from the folder, or from the top of its tree if the path is absolute.
func (p Place) join(name string) Place {
	if path.IsAbs(name) {
		p.Name = "."
	}
	return Place{Tree: p.Tree, Name: path.Join(p.Name, name)}
}

// Nearest returns the candidate that shares the most of its path with p. One repo often describes several Argo CD
// instances, a folder for each, with the same names in all.
func Nearest[T any](p Place, candidates []T, placeOf func(T) Place) T {
	own := strings.Split(p.Name, "/")
	shared := func(candidate T) (n int) {
		parts := strings.Split(placeOf(candidate).Name, "/")
		for n < min(len(own), len(parts)) && own[n] == parts[n] {
			n++
		}
		return n
	}
	return slices.MaxFunc(candidates, func(a, b T) int { return shared(a) - shared(b) })
}
