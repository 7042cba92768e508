package checkout

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Files returns the sorted, slash-separated paths of the files below dir. At the top of a repo they are those that
// a commit of everything would hold, with its submodules', as far as they are on disk.
func Files(ctx context.Context, dir string) ([]string, error) {
	listing, err := list(ctx, dir)
	return listing.Files, err
}

func list(ctx context.Context, dir string) (Listing, error) {
	if !IsRepo(dir) {
		return walk(dir)
	}
	entries, err := readIndex(ctx, dir, "--others", "--exclude-standard")
	if err != nil {
		// A sparse, partial clone may lack its .gitignore, and Git would have to fetch that.
		entries, err = readIndex(ctx, dir, "--others")
	}
	if err != nil {
		return Listing{}, err
	}
	var l Listing
	for _, e := range entries {
		// An untracked clone inside this one is listed with a slash, and is no part of it.
		if strings.HasSuffix(e.name, "/") {
			continue
		}
		switch info, err := os.Lstat(filepath.Join(dir, e.name)); {
		case e.mode == modeSubmodule && isEmpty(filepath.Join(dir, e.name)):
			l.Absent = append(l.Absent, &AbsentError{e.name, Submodule})
		case err != nil && e.skipped:
			l.Absent = append(l.Absent, &AbsentError{e.name, Sparse})
		case err != nil:
		case !info.IsDir():
			l.Files = append(l.Files, e.name)
		default:
			inner, err := list(ctx, filepath.Join(dir, e.name))
			if err != nil {
				return Listing{}, err
			}
			for _, file := range inner.Files {
				l.Files = append(l.Files, path.Join(e.name, file))
			}
			for _, absent := range inner.Absent {
				l.Absent = append(l.Absent, &AbsentError{path.Join(e.name, absent.Name), absent.Cause})
			}
		}
	}
	return l.sorted(), nil
}

func (l Listing) sorted() Listing {
	slices.Sort(l.Files)
	slices.SortFunc(l.Absent, func(a, b *AbsentError) int { return strings.Compare(a.Name, b.Name) })
	return Listing{slices.Compact(l.Files), l.Absent}
}

func isEmpty(dir string) bool {
	entries, _ := os.ReadDir(dir)
	// A clone that was interrupted has only its .git.
	return len(entries) == 0 || len(entries) == 1 && entries[0].Name() == ".git"
}

type indexEntry struct {
	mode, id, name string
	// skipped is the skip-worktree bit, which a sparse checkout sets.
	skipped bool
}

func readIndex(ctx context.Context, dir string, more ...string) ([]indexEntry, error) {
	out, err := git(ctx, dir, append([]string{"ls-files", "-z", "-t", "--stage"}, more...)...)
	var entries []indexEntry
	for line := range strings.SplitSeq(string(out), "\x00") {
		if tag, rest, _ := strings.Cut(line, " "); tag == "?" {
			entries = append(entries, indexEntry{name: rest})
		} else if head, name, ok := strings.Cut(rest, "\t"); ok {
			mode, head, _ := strings.Cut(head, " ")
			id, _, _ := strings.Cut(head, " ")
			entries = append(entries, indexEntry{mode, id, name, tag == "S"})
		}
	}
	return entries, err
}

func walk(dir string) (Listing, error) {
	var l Listing
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("in %s: %w", dir, err)
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir():
			l.Files = append(l.Files, name)
		}
		return nil
	})
	return l.sorted(), err
}

// WorkTree is the view of a folder, with its uncommitted edits.
type WorkTree struct {
	dir     string
	listing func() (Listing, error)
	gaps    func() gaps
}

// gaps are the absent entries by name, and what each folder holds on the way to one.
type gaps struct {
	byName map[string]*AbsentError
	inDir  map[string]map[string]bool
}

// NewWorkTree asks Git on first use. If Git fails, only Listing says so.
func NewWorkTree(ctx context.Context, dir string) *WorkTree {
	w := &WorkTree{dir: dir, listing: sync.OnceValues(func() (Listing, error) { return list(ctx, dir) })}
	w.gaps = sync.OnceValue(func() gaps {
		g := gaps{map[string]*AbsentError{}, map[string]map[string]bool{}}
		if !IsRepo(dir) {
			return g
		}
		listing, _ := w.listing()
		for _, absent := range listing.Absent {
			g.byName[absent.Name] = absent
			for name := absent.Name; name != "."; name = path.Dir(name) {
				if g.inDir[path.Dir(name)] == nil {
					g.inDir[path.Dir(name)] = map[string]bool{}
				}
				g.inDir[path.Dir(name)][path.Base(name)] = true
			}
		}
		return g
	})
	return w
}

// Listing implements View.
func (w *WorkTree) Listing() (Listing, error) { return w.listing() }

// Type implements View.
func (w *WorkTree) Type(name string) (fs.FileMode, error) {
	info, err := os.Lstat(filepath.Join(w.dir, name))
	if err == nil {
		return info.Mode().Type(), nil
	}
	g := w.gaps()
	switch absent, above := g.byName[name], g.byName[path.Dir(name)]; {
	case above != nil:
		return 0, above
	case g.inDir[name] != nil, absent != nil && absent.Cause == Submodule:
		return fs.ModeDir, nil
	case absent != nil:
		err = nil
	}
	return 0, err
}

// Readlink implements View.
func (w *WorkTree) Readlink(name string) (string, error) {
	return os.Readlink(filepath.Join(w.dir, name))
}

// List implements View.
func (w *WorkTree) List(dir string) ([]string, error) {
	g := w.gaps()
	if absent := g.byName[dir]; absent != nil {
		return nil, absent
	}
	names := slices.Collect(maps.Keys(g.inDir[dir]))
	entries, err := os.ReadDir(filepath.Join(w.dir, dir))
	if err != nil && len(names) == 0 {
		return nil, err
	}
	for _, entry := range entries {
		if entry.Name() != ".git" {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Extract implements View. It writes nothing, and so fails for an entry that is absent.
func (w *WorkTree) Extract(name string) error {
	g := w.gaps()
	if absent := g.byName[name]; absent != nil {
		return absent
	}
	if g.inDir[name] != nil {
		if _, err := os.Lstat(filepath.Join(w.dir, name)); err != nil {
			return &AbsentError{name, Sparse}
		}
	}
	return nil
}
