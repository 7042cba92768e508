package apps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
	"github.com/hpa-handover/hpa-handover/plugin"
)

// overridesPrefix begins the names of the files that Argo CD merges into a source. Image Updater writes them.
const overridesPrefix = ".argocd-source"

type mapping = map[string]any

// renderNative renders a source of Argo CD's own. That can do things that a plugin cannot, and Generate refuses
// them, so each is first put in terms that Generate takes.
func (l *Loader) renderNative(ctx context.Context, a *App, source *Source, req plugin.Request) error {
	dir := source.Dir
	blocks := mapping{"helm": mapping(source.Helm), "kustomize": mapping(source.Kustomize), "directory": mapping(source.Directory)}
	for _, name := range []string{overridesPrefix + ".yaml", overridesPrefix + "-" + req.AppName + ".yaml"} {
		if !dir.Tree.IsDir(dir.Name) {
			break
		}
		overrides, err := readMapping(dir.Tree, path.Join(dir.Name, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		source.PluginBlocker = cmp.Or(source.PluginBlocker, overrideBlocker(path.Join(dir.Name, name), overrides))
		root, err := dir.Tree.plain()
		if err != nil {
			return err
		}
		blocks = argocd.Merge(blocks, overrides)
		req.RepoRoot, req.Path = string(root), filepath.Join(string(root), dir.Name)
	}
	block := func(name string) argocd.Block {
		fields, _ := blocks[name].(mapping)
		fields = maps.Clone(fields)
		// It picks one of Argo CD's programs, and the plugin has its own.
		delete(fields, "version")
		return fields
	}
	adapted := argocd.Source{Helm: block("helm"), Kustomize: block("kustomize"), Directory: block("directory")}
	if err := l.resolveRefs(ctx, a.Spec, adapted.Helm, dir); err != nil {
		return err
	}
	req.Parameters = withParameters(req.Parameters, adapted)
	return a.generate(ctx, req, source)
}

func overrideBlocker(file string, overrides mapping) error {
	if overrides["plugin"] != nil {
		return fmt.Errorf("%s has a plugin block, which overrides the Application's; move it into the Application", file)
	}
	for _, block := range BlockNames {
		if overrides[block] != nil {
			return fmt.Errorf("%s has a %s block, which Argo CD refuses beside a plugin; move it into the Application, or into the app's own files", file, block)
		}
	}
	return nil
}

// resolveRefs rewrites the value files that are named as $ref/path. Those of the chart's own checkout become paths
// from its top. Generate reads no file outside it, so from the first of another checkout on, they are inlined.
func (l *Loader) resolveRefs(ctx context.Context, a argocd.Application, helm argocd.Block, chart Place) error {
	entries, _ := helm["valueFiles"].([]any)
	var kept []any
	var inlined mapping
	for _, entry := range entries {
		name, _ := entry.(string)
		file, borrowed, err := l.valueFile(ctx, a, chart, name)
		if err != nil {
			return err
		}
		if borrowed {
			entry = "/" + file.Name
		}
		if inlined == nil && file.Tree == chart.Tree {
			kept = append(kept, entry)
			continue
		}
		values, err := readMapping(file.Tree, file.Name)
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || helm["ignoreMissingValueFiles"] != true) {
			return fmt.Errorf("helm.valueFiles: %w", err)
		}
		inlined = argocd.Merge(inlined, values)
	}
	if len(entries) > 0 {
		helm["valueFiles"] = kept
	}
	if inlined == nil {
		return nil
	}
	own, ok := helm["valuesObject"].(mapping)
	if !ok {
		text, _ := helm["values"].(string)
		value, err := manifest.ReadValue(text)
		if err != nil {
			return fmt.Errorf("helm.values: %w", err)
		}
		own, _ = value.(mapping)
	}
	helm["valuesObject"] = argocd.Merge(inlined, own)
	return nil
}

// valueFile locates an entry of helm.valueFiles. It is borrowed if it is named through another source's ref.
func (l *Loader) valueFile(ctx context.Context, a argocd.Application, chart Place, name string) (file Place, borrowed bool, err error) {
	first, rest, _ := strings.Cut(name, "/")
	if i := slices.IndexFunc(a.Sources, func(source argocd.Source) bool { return source.Ref != "" && "$"+source.Ref == first }); i >= 0 {
		lender, ok := l.Folder(ctx, a.Sources[i])
		if !ok {
			return Place{}, true, &NotSuppliedError{a.Sources[i]}
		}
		return Place{Tree: lender.Tree, Name: path.Join(".", rest)}, true, nil
	}
	if path.IsAbs(name) {
		chart.Name = "."
	}
	return Place{Tree: chart.Tree, Name: path.Join(chart.Name, name)}, false, nil
}

func readMapping(t *Tree, name string) (mapping, error) {
	data, err := t.ReadFile(name)
	if err != nil {
		return nil, err
	}
	value, err := manifest.ReadValue(string(data))
	fields, ok := value.(mapping)
	if err == nil && !ok && value != nil {
		err = errors.New("want a mapping of keys to values")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return fields, nil
}
