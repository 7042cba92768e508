package discover

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/checkout"
	"github.com/hpa-handover/hpa-handover/internal/render"
	"github.com/hpa-handover/hpa-handover/internal/render/repo"
)

// layout is where the user's folders are. The work tree and the base revision share it.
type layout struct {
	naming apps.Naming
	// first is the checkout of the first path, or else of the working directory.
	first    repo.Root
	paths    []userPath
	stdin    bool
	repos    apps.Repos
	excluded apps.Exclusions
}

// userPath is a PATH, named from the top of its checkout.
type userPath struct {
	home repo.Root
	name string
}

func newLayout(ctx context.Context, opts Options) (*layout, error) {
	cwd, err := repo.Open(".")
	if err != nil {
		return nil, err
	}
	l := &layout{naming: apps.Naming{From: cwd, Relative: !filepath.IsAbs(opts.Paths[0])}, repos: opts.Repos.Clone()}
	if l.excluded, err = apps.ParseExclusions(opts.Exclude); err != nil {
		return nil, err
	}
	var homes []repo.Root
	seen := map[userPath]bool{}
	for _, path := range opts.Paths {
		if path == Stdin {
			l.stdin = true
			continue
		}
		p, err := locate(path, opts)
		if err != nil {
			return nil, err
		}
		if !seen[p] {
			seen[p], l.paths = true, append(l.paths, p)
		}
		if !slices.Contains(homes, p.home) {
			homes = append(homes, p.home)
		}
	}
	if len(homes) == 0 {
		p, err := locate(".", opts)
		if err != nil {
			return nil, err
		}
		homes = append(homes, p.home)
	}
	l.first = homes[0]
	for _, home := range homes {
		if err := l.repos.AddCheckout(ctx, string(home)); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// locate takes as the checkout --repo-root, or else the nearest of Git's top level and the folders of --repo.
func locate(path string, opts Options) (userPath, error) {
	top, err := render.FindRepoRoot(path, "")
	if err != nil {
		return userPath{}, err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return userPath{}, fmt.Errorf("%s is neither a folder nor a file; for a pipe, give - and use standard input", path)
	}
	abs, err := filepath.Abs(path)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err != nil {
		return userPath{}, err
	}
	if opts.Source.RepoRoot != "" {
		top = opts.Source.RepoRoot
	} else if dir, ok := opts.Repos.Holding(abs); ok && (!checkout.IsRepo(top) || len(dir) > len(top)) {
		top = dir
	}
	home, err := repo.Open(top)
	if err != nil {
		return userPath{}, err
	}
	if !home.Holds(abs) {
		return userPath{}, fmt.Errorf("%s is outside %s; name a path inside it, or set --repo-root", path, top)
	}
	return userPath{home, home.Name(abs)}, nil
}

// within reports whether name is dir, or below it. Both are clean, and from the same top.
func within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}
