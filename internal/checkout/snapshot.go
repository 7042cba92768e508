package checkout

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

// Git's file modes.
const (
	modeFolder    = "40000"
	modeSymlink   = "120000"
	modeSubmodule = "160000"
)

// maxEntries ends a commit whose folders each hold the next several times.
const maxEntries = 2_000_000

// Snapshot is the view of a commit. It reads a folder from Git when it is asked about it, and writes only the files
// that are extracted, so that its cost does not follow the size of the repo.
type Snapshot struct {
	// Dir is the temporary folder that files are extracted to.
	Dir string

	repo    *Repo
	top     *entry
	disk    *os.Root
	entries int
}

type entry struct {
	mode, id string
	// repo holds the object, and name is the entry's path in that repo.
	repo *Repo
	name string
	// children and err are set once a folder is read.
	children  map[string]*entry
	err       error
	extracted bool
}

func (e *entry) isDir() bool { return e.mode == modeFolder || e.mode == modeSubmodule }

// Snapshot takes a commit or a tree, in any of Git's spellings. Equal commits share one snapshot.
func (r *Repo) Snapshot(revision string) (*Snapshot, error) {
	id, err := r.commit(revision)
	if err != nil {
		// The empty tree is the usual base of a first push.
		id, _ = r.peel(revision, "tree")
		if id == "" {
			return nil, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.snapshots[id] == nil {
		top, err := r.topOf(id)
		if err != nil {
			return nil, err
		}
		if r.snapshots[id], err = r.snapshotOf(top); err != nil {
			return nil, err
		}
	}
	return r.snapshots[id], nil
}

func (r *Repo) topOf(commit string) (*entry, error) {
	if err := r.start(); err != nil {
		return nil, err
	}
	if err := r.fetch(commit); err != nil {
		return nil, err
	}
	top := &entry{mode: modeFolder, id: commit, repo: r, name: "."}
	return top, r.read(commit, func(content io.Reader, _ int64) error {
		// A tree has no such line, and is its own top.
		_, _ = fmt.Fscanf(content, "tree %s\n", &top.id)
		return nil
	})
}

func (r *Repo) snapshotOf(top *entry) (*Snapshot, error) {
	dir, err := r.scratch()
	if err != nil {
		return nil, err
	}
	disk, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, func() { _ = disk.Close() })
	return &Snapshot{Dir: dir, repo: r, disk: disk, top: &entry{mode: top.mode, id: top.id, repo: top.repo, name: top.name, extracted: true}}, nil
}

// Sub returns the snapshot of a folder, or fs.ErrNotExist if there is no such folder.
func (s *Snapshot) Sub(dir string) (*Snapshot, error) {
	s.repo.mu.Lock()
	defer s.repo.mu.Unlock()
	e, err := s.find(dir)
	if err != nil {
		return nil, err
	} else if !e.isDir() {
		return nil, fs.ErrNotExist
	}
	return s.repo.snapshotOf(e)
}

func (s *Snapshot) find(name string) (*entry, error) {
	if name == "." {
		return s.top, nil
	}
	dir, base := ".", name
	if i := strings.LastIndex(name, "/"); i >= 0 {
		dir, base = name[:i], name[i+1:]
	}
	children, err := s.children(dir)
	if err == nil && children[base] == nil {
		err = fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return children[base], err
}

func (s *Snapshot) children(dir string) (map[string]*entry, error) {
	e, err := s.find(dir)
	if err != nil || !e.isDir() {
		return nil, err
	}
	if e.children == nil && e.err == nil {
		e.children, e.err = readFolder(e, dir)
		s.entries += len(e.children)
		if s.entries > maxEntries {
			e.children, e.err = nil, fmt.Errorf("%w of %d files in a commit", manifest.ErrLimit, maxEntries)
		}
	}
	return e.children, e.err
}

func readFolder(e *entry, name string) (_ map[string]*entry, err error) {
	if e.mode == modeSubmodule {
		if e, err = e.repo.submodule(e); errors.Is(err, errMissing) {
			return nil, &AbsentError{name, Submodule}
		} else if err != nil {
			return nil, err
		}
	}
	var data []byte
	if err := e.repo.read(e.id, func(content io.Reader, _ int64) (err error) {
		data, err = new(manifest.Budget).ReadAll(content)
		return err
	}); err != nil {
		return nil, explain(name, err)
	}
	// Each entry of a tree is a mode, a space, a name, a zero byte and an id in binary.
	children, idSize := map[string]*entry{}, len(e.id)/2
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, base, _ := strings.Cut(string(head), " ")
		if len(rest) < idSize || base == "." || !filepath.IsLocal(base) || filepath.Base(base) != base || strings.EqualFold(base, ".git") {
			return nil, fmt.Errorf("the folder %s holds the name %q, which Git would not check out", name, base)
		}
		children[base] = &entry{mode: strings.TrimLeft(mode, "0"), id: hex.EncodeToString(rest[:idSize]), repo: e.repo}
		if children[base].isDir() {
			children[base].name = path.Join(e.name, base)
		}
		data = rest[idSize:]
	}
	return children, nil
}

// submodule returns the top of the commit that the entry names, from the submodule's own checkout.
func (r *Repo) submodule(e *entry) (*entry, error) {
	dir := filepath.Join(r.dir, e.name)
	if !IsRepo(dir) {
		return nil, errMissing
	}
	if r.submodules[e.name] == nil {
		r.submodules[e.name] = Open(r.ctx, dir)
		r.submodules[e.name].mu = r.mu
	}
	if _, err := r.submodules[e.name].commit(e.id); err != nil {
		return nil, errMissing
	}
	return r.submodules[e.name].topOf(e.id)
}

func explain(name string, err error) error {
	if errors.Is(err, errMissing) {
		return &AbsentError{name, NotFetched}
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Type implements View.
func (s *Snapshot) Type(name string) (fs.FileMode, error) {
	s.repo.mu.Lock()
	defer s.repo.mu.Unlock()
	switch e, err := s.find(name); {
	case err != nil:
		return 0, err
	case e.isDir():
		return fs.ModeDir, nil
	case e.mode == modeSymlink:
		return fs.ModeSymlink, nil
	}
	return 0, nil
}

// List implements View.
func (s *Snapshot) List(dir string) ([]string, error) {
	s.repo.mu.Lock()
	defer s.repo.mu.Unlock()
	children, err := s.children(dir)
	return slices.Sorted(maps.Keys(children)), err
}

// Readlink implements View.
func (s *Snapshot) Readlink(name string) (string, error) {
	target, err := s.ReadFile(name)
	return string(target), err
}

// ReadFile extracts nothing.
func (s *Snapshot) ReadFile(name string) (data []byte, err error) {
	s.repo.mu.Lock()
	defer s.repo.mu.Unlock()
	e, err := s.find(name)
	if err != nil {
		return nil, err
	} else if e.isDir() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return e.content(name)
}

func (e *entry) content(name string) (data []byte, err error) {
	err = e.repo.readFile(e.id, func(content io.Reader) (err error) {
		data, err = new(manifest.Budget).ReadAll(content)
		return err
	})
	return data, explain(name, err)
}

// Extract implements View.
func (s *Snapshot) Extract(name string) error {
	s.repo.mu.Lock()
	defer s.repo.mu.Unlock()
	return s.extract(name)
}

func (s *Snapshot) extract(name string) error {
	e, err := s.find(name)
	if err != nil || e.extracted {
		return err
	}
	if err := s.extract(path.Dir(name)); err != nil {
		return err
	}
	switch {
	case e.isDir():
		err = s.disk.Mkdir(name, 0o700)
	case e.mode == modeSymlink:
		var target []byte
		if target, err = e.content(name); err == nil {
			err = s.disk.Symlink(string(target), name)
		}
	default:
		err = explain(name, e.repo.readFile(e.id, func(content io.Reader) error { return s.write(name, content) }))
	}
	e.extracted = err == nil
	return err
}

func (s *Snapshot) write(name string, content io.Reader) error {
	file, err := s.disk.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// Listing implements View.
func (s *Snapshot) Listing() (Listing, error) {
	s.repo.mu.Lock()
	defer s.repo.mu.Unlock()
	var l Listing
	for pending := []string{"."}; len(pending) > 0; pending = pending[1:] {
		children, err := s.children(pending[0])
		if absent, ok := errors.AsType[*AbsentError](err); ok {
			l.Absent = append(l.Absent, absent)
		} else if err != nil {
			return Listing{}, err
		}
		for base, e := range children {
			if name := path.Join(pending[0], base); e.isDir() {
				pending = append(pending, name)
			} else {
				l.Files = append(l.Files, name)
			}
		}
	}
	return l.sorted(), nil
}
