package adopt

import (
	"reflect"
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/discover"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

// written leads from a file to the rendered apps that came of it, by the line of their object.
type written map[apps.Place]map[int][]*discover.App

func writtenIn(inventory *discover.Inventory) written {
	w := written{}
	for _, a := range inventory.Apps {
		// The output of a chart has no lines.
		if file := fileOf(a); a.Object != nil && a.Set == nil && file.Tree != nil && a.At.Line > 0 {
			if w[file] == nil {
				w[file] = map[int][]*discover.App{}
			}
			w[file][a.At.Line] = append(w[file][a.At.Line], a)
		}
	}
	return w
}

func fileOf(a *discover.App) apps.Place { return apps.Place{Tree: a.At.Tree, Name: a.At.Name} }

// options returns those that rewrite a file from what is rendered already. An object that a kustomization changes is
// left alone: its patch may bring a block back beside the plugin.
func (w written) options(opts Options, file apps.Place) Options {
	opts.rendered = func(obj manifest.Object) *discover.App {
		list := w[file][obj.Line]
		i := slices.IndexFunc(list, func(a *discover.App) bool { return a.Name == obj.GetName() })
		if i < 0 || !reflect.DeepEqual(list[i].Object.Object["spec"], obj.Object["spec"]) ||
			slices.ContainsFunc(list[i+1:], func(a *discover.App) bool { return a.Name == obj.GetName() }) {
			return nil
		}
		return list[i]
	}
	return opts
}
