package checkout

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/render/repo"
)

// View is the files that Git tracks at one revision, whether or not they are on disk. Names are slash-separated,
// start at the top, and lead through no symlink: see [Resolve]. A view is safe for concurrent use.
type View interface {
	// Type returns fs.ModeDir, fs.ModeSymlink, another of fs.ModeType, or 0 for a regular file.
	Type(name string) (fs.FileMode, error)
	Readlink(name string) (string, error)
	// List returns the sorted names in a folder.
	List(dir string) ([]string, error)
	// Extract sees to it that a file, a symlink or a folder without its content is on disk.
	Extract(name string) error
	// Listing returns every file.
	Listing() (Listing, error)
}

// Listing is the files of a view, with those of its submodules. Both lists are sorted by name.
type Listing struct {
	Files  []string
	Absent []*AbsentError
}

// Cause is why a tracked file cannot be read.
type Cause int

// The causes.
const (
	Submodule Cause = iota
	Sparse
	LFS
	NotFetched
)

// AbsentError is a file or a submodule that Argo CD would read, and that the checkout lacks.
type AbsentError struct {
	Name  string
	Cause Cause
}

func (e *AbsentError) Error() string {
	return e.Name + map[Cause]string{
		Submodule:  " is a submodule that is not checked out, or lacks that commit",
		Sparse:     " is hidden by the sparse checkout",
		LFS:        " is a Git LFS pointer, and not the file itself",
		NotFetched: " is not in the partial clone",
	}[e.Cause]
}

// Fix says how to get the file.
func (e *AbsentError) Fix() string {
	return map[Cause]string{
		Submodule:  "Run git submodule update --init --recursive, with the submodule's history",
		Sparse:     "Run git sparse-checkout add with the folder, or git sparse-checkout disable",
		LFS:        "Run git lfs pull, and git lfs fetch for any other revision",
		NotFetched: "Run git sparse-checkout add with the folder, or clone without --filter",
	}[e.Cause]
}

// MaxPointer is the size that the specification of Git LFS allows a pointer.
const MaxPointer = 1024

var lfsPointer = regexp.MustCompile(`^version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:(\w*)`)

// IsPointer reports whether data stands for a file in Git LFS.
func IsPointer(data []byte) bool { return len(data) <= MaxPointer && lfsPointer.Match(data) }

// maxLinks is Linux's limit for one path.
const maxLinks = 40

// Resolve follows the symlinks in a name. links are those that it passed, even on an error.
func Resolve(v View, name string) (resolved string, mode fs.FileMode, links []string, err error) {
	resolved, mode = ".", fs.ModeDir
	for parts := strings.Split(name, "/"); len(parts) > 0; {
		next := path.Join(resolved, parts[0])
		parts = parts[1:]
		if next == ".." {
			return "", 0, links, fmt.Errorf("%s is %w", name, repo.ErrOutside)
		}
		if mode, err = v.Type(next); err != nil {
			return "", 0, links, err
		}
		if mode != fs.ModeSymlink {
			resolved = next
			continue
		}
		target, err := v.Readlink(next)
		links = append(links, next)
		switch {
		case err != nil:
			return "", 0, links, err
		case path.IsAbs(target):
			return "", 0, links, fmt.Errorf("%s leads %w through a symlink", name, repo.ErrOutside)
		case len(links) > maxLinks:
			return "", 0, links, fmt.Errorf("%s: its symlinks lead in a circle: %w", name, fs.ErrNotExist)
		}
		parts = append(strings.Split(target, "/"), parts...)
	}
	return resolved, mode, links, nil
}
