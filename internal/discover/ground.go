package discover

import (
	"context"
	"path"
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/checkout"
)

// ground is what is known of one revision before anything is rendered.
type ground struct {
	loader *apps.Loader
	layout *layout
	opts   Options
	// named are the apps that the work tree selected. At the base revision their sources may lie outside every PATH.
	named nameSet

	// trees are those that hold a PATH, in the order of the paths.
	trees   []*apps.Tree
	indexes map[*apps.Tree]*index
	scopes  []*scope
	lookup  scopeLookup
}

// scope is a PATH. The whole checkout is searched for Applications, because an app's folder seldom holds its own.
type scope struct {
	apps.Place
	// files are those of the index that it holds.
	files []*scanned
}

// survey reads the files of each checkout, unless flags describe the paths.
func survey(ctx context.Context, loader *apps.Loader, l *layout, opts Options, named nameSet) (*ground, error) {
	g := &ground{loader: loader, layout: l, opts: opts, named: named, indexes: map[*apps.Tree]*index{}}
	if opts.describesFolder() {
		return g, nil
	}
	for _, p := range l.paths {
		t := loader.Tree(ctx, p.home)
		if !slices.Contains(g.trees, t) {
			g.trees = append(g.trees, t)
		}
		g.scopes = append(g.scopes, &scope{Place: apps.Place{Tree: t, Name: p.name}})
	}
	for _, t := range g.trees {
		files, err := g.filesOf(ctx, t)
		if err != nil {
			return nil, err
		}
		g.indexes[t] = newIndex(t, files, l.excluded)
	}
	g.lookup = newScopeLookup(g.scopes, g.indexes)
	return g, nil
}

// filesOf adds to the tree's files those of a PATH that Git ignores, such as rendered output.
func (g *ground) filesOf(ctx context.Context, t *apps.Tree) ([]string, error) {
	listed, err := t.Files()
	if err != nil {
		return nil, err
	}
	files := slices.Clone(listed)
	for _, sc := range g.scopes {
		if sc.Tree != t || anyWithin(listed, sc.Name) {
			continue
		}
		if !t.IsDir(sc.Name) {
			files = append(files, sc.Name)
			continue
		}
		inner, err := checkout.Files(ctx, sc.Path())
		if err != nil {
			return nil, err
		}
		for _, name := range inner {
			files = append(files, path.Join(sc.Name, name))
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// concerns reports whether the place is standard input, or lies in a PATH.
func (g *ground) concerns(at apps.Place) bool { return at.Tree == nil || len(g.lookup.holding(at)) > 0 }

// isBuilt reports whether an object that came from a place may differ from the text there.
func (g *ground) isBuilt(at apps.Place) bool {
	ix := g.indexes[at.Tree]
	return ix == nil || at.Line == 0 || path.Ext(at.Name) == ".jsonnet" || len(ix.usedBy[at.Name]) > 0
}
