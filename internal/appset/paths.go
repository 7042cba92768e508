package appset

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"
)

// pathIndex finds the paths that match a pattern without trying them all: a matrix asks once for each of its rows.
type pathIndex struct {
	sorted    []string
	bySegment map[string][]string
	picked    map[string][]string
}

func newPathIndex(sorted []string) *pathIndex {
	ix := &pathIndex{sorted, map[string][]string{}, map[string][]string{}}
	for _, name := range sorted {
		for segment := range strings.SplitSeq(name, "/") {
			ix.bySegment[segment] = append(ix.bySegment[segment], name)
		}
	}
	return ix
}

// candidates returns a superset of the matches: the paths with the pattern's literal start, or its rarest literal segment.
func (ix *pathIndex) candidates(pattern string) []string {
	pattern = path.Clean(pattern)
	prefix := pattern[:strings.IndexAny(pattern+"*", `*?[\`)]
	from, _ := slices.BinarySearch(ix.sorted, prefix)
	names := ix.sorted[from:]
	names = names[:sort.Search(len(names), func(i int) bool { return !strings.HasPrefix(names[i], prefix) })]
	if strings.ContainsAny(pattern, `[\`) {
		return names
	}
	for segment := range strings.SplitSeq(pattern, "/") {
		if !strings.ContainsAny(segment, "*?") && len(ix.bySegment[segment]) < len(names) {
			names = ix.bySegment[segment]
		}
	}
	return names
}

// pick lets an exclusion win, wherever it stands in the list.
func (ix *pathIndex) pick(patterns []pattern, compile func(string) func(string) bool) []string {
	key := fmt.Sprintf("%#v", patterns)
	if picked, ok := ix.picked[key]; ok {
		return picked
	}
	var picked []string
	for _, p := range patterns {
		if !p.Exclude {
			matches := compile(p.Path)
			picked = append(picked, slices.DeleteFunc(slices.Clone(ix.candidates(p.Path)), func(name string) bool { return !matches(name) })...)
		}
	}
	for _, p := range patterns {
		if p.Exclude {
			picked = slices.DeleteFunc(picked, compile(p.Path))
		}
	}
	slices.Sort(picked)
	ix.picked[key] = slices.Clone(slices.Compact(picked))
	return ix.picked[key]
}

// directories leaves out hidden ones, as the repo server does by default.
func directories(files []string) []string {
	found := map[string]bool{}
	for _, file := range files {
		for dir := path.Dir(file); dir != "." && !found[dir]; dir = path.Dir(dir) {
			found[dir] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(found)), func(dir string) bool { return strings.Contains("/"+dir, "/.") })
}

func directoryMatcher(pattern string) func(string) bool {
	return func(dir string) bool {
		matches, _ := path.Match(pattern, dir)
		return matches
	}
}

// fileMatcher reads a pattern as git ls-files does, which is Argo CD's default: * crosses /, and a folder stands
// for all below it.
func fileMatcher(pattern string) func(string) bool {
	pattern = path.Clean(pattern)
	// To path.Match a slash is special, and only ^ negates a class.
	flat := strings.NewReplacer("/", "\x00", "[!", "[^").Replace(pattern)
	return func(file string) bool {
		matches, _ := path.Match(flat, strings.ReplaceAll(file, "/", "\x00"))
		return matches || file == pattern || strings.HasPrefix(file, pattern+"/")
	}
}
