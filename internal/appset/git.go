package appset

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

type gitGenerator struct {
	RepoURL         string            `json:"repoURL"`
	Directories     []pattern         `json:"directories"`
	Files           []pattern         `json:"files"`
	PathParamPrefix string            `json:"pathParamPrefix"`
	Values          map[string]string `json:"values"`
}

type pattern struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

func (e expander) git(settings any) ([]fields, error) {
	var g gitGenerator
	if err := argocd.Decode(settings, &g); err != nil {
		return nil, err
	}
	if len(g.Directories)+len(g.Files) == 0 {
		return nil, errors.New("a git generator takes directories or files")
	}
	repo, err := e.open(g.RepoURL)
	if err != nil {
		return nil, err
	}
	files, err := repo.Files()
	if err != nil {
		return nil, err
	}
	var sets []fields
	add := func(content fields, dir, file string) error {
		params, err := e.gitParams(g, content, dir, file)
		sets = append(sets, params)
		return err
	}
	if len(g.Directories) > 0 {
		for _, dir := range pick(directories(files), g.Directories, directoryMatcher) {
			if err := add(nil, dir, ""); err != nil {
				return nil, err
			}
		}
		return sets, nil
	}
	for _, file := range pick(files, g.Files, fileMatcher) {
		contents, err := readParams(repo, file)
		for _, content := range contents {
			err = errors.Join(err, add(content, path.Dir(file), path.Base(file)))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return sets, nil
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

// pick lets an exclusion win, wherever it stands in the list.
func pick(names []string, patterns []pattern, compile func(string) func(string) bool) []string {
	matchers := map[bool][]func(string) bool{}
	for _, p := range patterns {
		matchers[p.Exclude] = append(matchers[p.Exclude], compile(p.Path))
	}
	var picked []string
	for _, name := range names {
		matches := func(match func(string) bool) bool { return match(name) }
		if slices.ContainsFunc(matchers[false], matches) && !slices.ContainsFunc(matchers[true], matches) {
			picked = append(picked, name)
		}
	}
	return picked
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
	compiled, err := glob.Compile(strings.NewReplacer("{", `\{`, "}", `\}`, "**", "*").Replace(pattern))
	return func(file string) bool {
		return file == pattern || strings.HasPrefix(file, pattern+"/") || err == nil && compiled.Match(file)
	}
}

// readParams takes a file that holds one mapping, or a list of them.
func readParams(repo Repo, file string) ([]fields, error) {
	data, err := repo.ReadFile(file)
	if err != nil {
		return nil, err
	}
	value, err := manifest.ReadValue(string(data))
	if err != nil {
		return nil, err
	}
	if _, isList := value.([]any); !isList {
		value = []any{value}
	}
	var contents []fields
	if argocd.Decode(value, &contents) != nil {
		return nil, errors.New("it is neither a mapping nor a list of them")
	}
	return contents, nil
}

func (e expander) gitParams(g gitGenerator, content fields, dir, file string) (fields, error) {
	parts := fields{"basename": path.Base(dir), "basenameNormalized": normalize(path.Base(dir))}
	if file != "" {
		parts["filename"], parts["filenameNormalized"] = file, normalize(file)
	}
	params, segments := e.shape(content), strings.Split(dir, "/")
	if e.goTemplate {
		parts["path"], parts["segments"] = dir, segments
		if g.PathParamPrefix == "" {
			params["path"] = parts
		} else {
			params[g.PathParamPrefix] = fields{"path": parts}
		}
	} else {
		name := strings.TrimPrefix(g.PathParamPrefix+".path", ".")
		maps.Copy(params, e.shape(fields{name: parts}))
		params[name] = dir
		for i, segment := range segments {
			params[fmt.Sprintf("%s[%d]", name, i)] = segment
		}
	}
	if len(g.Values) == 0 {
		return params, nil
	}
	values := fields{}
	for key, text := range g.Values {
		var err error
		if values[key], err = e.expand(text, params); err != nil {
			return nil, err
		}
	}
	maps.Copy(params, e.shape(fields{"values": values}))
	return params, nil
}
