package apps

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/checkout"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
	"github.com/hpa-handover/hpa-handover/internal/render/child"
	"github.com/hpa-handover/hpa-handover/internal/render/repo"
)

// Tree is a checkout, at one revision.
type Tree struct {
	loader *Loader
	// Home is the user's folder, and Root is where its files are read: an export, for the base revision.
	Home, Root repo.Root
	files      func() ([]string, error)
	// plain is a copy that has no .argocd-source files. It is made on first use, and remove deletes it.
	plain  func() (repo.Root, error)
	remove func()
}

func newTree(ctx context.Context, l *Loader, home, root repo.Root) *Tree {
	t := &Tree{loader: l, Home: home, Root: root, remove: func() {}}
	t.files = sync.OnceValues(func() ([]string, error) { return checkout.Files(ctx, string(root)) })
	t.plain = sync.OnceValues(func() (repo.Root, error) {
		files, err := t.files()
		if err != nil {
			return "", err
		}
		dir, remove, err := child.Scratch()
		if err != nil {
			return "", err
		}
		t.remove = remove
		files = slices.DeleteFunc(slices.Clone(files), func(name string) bool { return strings.HasPrefix(path.Base(name), overridesPrefix) })
		return repo.Root(dir), checkout.Copy(string(root), files, dir)
	})
	return t
}

// Files makes the tree an appset.Repo.
func (t *Tree) Files() ([]string, error) { return t.files() }

// ReadFile never follows a symlink out of the tree.
func (t *Tree) ReadFile(name string) ([]byte, error) {
	data, err := t.Root.ReadFile(t.Path(name), new(manifest.Budget))
	if err != nil {
		return nil, err
	}
	return manifest.ToUTF8(data)
}

// Path is the absolute path of a file.
func (t *Tree) Path(name string) string { return filepath.Join(string(t.Root), name) }

// Has is false for a PATH that is newer than the base revision.
func (t *Tree) Has(name string) bool {
	_, err := os.Stat(t.Path(name))
	return err == nil
}

// IsDir reports whether name is a folder.
func (t *Tree) IsDir(name string) bool {
	info, err := os.Stat(t.Path(name))
	return err == nil && info.IsDir()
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
	switch {
	case p.Tree == nil:
		return ""
	case p.Tree.loader.Display == nil:
		return p.Name
	}
	return p.Tree.loader.Display(p.Tree.Home, p.Name)
}

// Path is where the place is read.
func (p Place) Path() string { return p.Tree.Path(p.Name) }

// Find moves from the start of a document to its first line that matches, if there is one.
func (p Place) Find(pattern string) Place {
	if p.Tree == nil {
		return p
	}
	data, _ := p.Tree.ReadFile(p.Name)
	wanted, n := regexp.MustCompile(`^[^#]*(`+pattern+`)`), 0
	for line := range strings.Lines(string(data)) {
		switch n++; {
		case n < p.Line:
		case p.Line > 0 && n > p.Line && strings.HasPrefix(line, "---"):
			return p
		case wanted.MatchString(strings.TrimRight(line, "\r\n")):
			p.Line = n
			return p
		}
	}
	return p
}

// nearest returns the candidate that shares the most of its path with p. One repo often describes several Argo CD
// instances, a folder for each, with the same names in all.
func nearest[T any](p Place, candidates []T, placeOf func(T) Place) T {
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
