package apps

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gobwas/glob"

	"github.com/hpa-handover/hpa-handover/internal/render/repo"
)

// Exclusions are the paths, from the top of a checkout, that are skipped.
type Exclusions []glob.Glob

// ParseExclusions reads the values of --exclude. A folder stands for all below it.
func ParseExclusions(patterns []string) (Exclusions, error) {
	var all Exclusions
	for _, pattern := range patterns {
		clean := filepath.ToSlash(filepath.Clean(pattern))
		for _, text := range []string{clean, clean + "/*"} {
			compiled, err := glob.Compile(text)
			if err != nil {
				return nil, fmt.Errorf("--exclude %q is not a glob: %w", pattern, err)
			}
			all = append(all, compiled)
		}
	}
	return all, nil
}

// Has reports whether the path is skipped.
func (e Exclusions) Has(name string) bool {
	return slices.ContainsFunc(e, func(g glob.Glob) bool { return g.Match(name) })
}

// Naming says how a file is named for people. The zero value names it from the top of its checkout.
type Naming struct {
	// From is the working directory. Relative is set if the user named the first path from there.
	From     repo.Root
	Relative bool
}

// of names a file from the working directory, unless the user went to an unrelated checkout by its full path.
func (n Naming) of(home repo.Root, name string) string {
	if n.From == "" {
		return name
	}
	abs := filepath.Join(string(home), name)
	if n.Relative || n.From.Holds(abs) || home.Holds(string(n.From)) {
		return n.From.Name(abs)
	}
	return filepath.ToSlash(abs)
}
