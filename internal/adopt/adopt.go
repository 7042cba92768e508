// Package adopt rewrites Applications and ApplicationSets to use the plugin, and back.
//
// Each change is made twice: to the text, and to the parsed object. The new text is given out only if it parses to
// the new objects.
package adopt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/adopt/yamledit"
	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/discover"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Options say how to rewrite.
type Options struct {
	// Undo leaves the plugin.
	Undo bool
	// Guards are those of every destination cluster.
	Guards predict.Guards
	// Targets are workloads that are scaled from outside Git. The file must then hold one app.
	Targets []transform.Target
	// Loader renders the apps. GlobalRules returns the rules of argocd-cm, and is called only where they matter.
	Loader      *apps.Loader
	GlobalRules func() []argocd.IgnoreRule

	// rendered, if set, returns the app of an object in place of Loader, or nil to leave the object alone.
	rendered func(manifest.Object) *discover.App
	// buildOptions are those that the repo gives Argo CD.
	buildOptions []apps.BuildOptions
	// onlyRendered leaves alone an app with a source that was not rendered.
	onlyRendered bool
	// tree, if set, is the checkout of the file.
	tree *apps.Tree
}

// Outcome is what happened to an app.
type Outcome string

// The outcomes.
const (
	Adopted   Outcome = "adopted"
	Restored  Outcome = "restored"
	Unchanged Outcome = "unchanged"
	// Refused apps keep their text.
	Refused Outcome = "refused"
)

// Report tells the user about one Application or ApplicationSet.
type Report struct {
	// App is its file, line, kind and name.
	App     string
	Outcome Outcome
	// Details say what was done, or why nothing was.
	Details []string
	// Warnings are what the user must still see to.
	Warnings []string
}

// String is a line for the app, and an indented one for each detail and warning.
func (r Report) String() string {
	lines := append([]string{r.App + ": " + string(r.Outcome)}, r.Details...)
	for _, warning := range r.Warnings {
		lines = append(lines, "warning: "+strings.ReplaceAll(warning, "\n", "\n    "))
	}
	return strings.Join(lines, "\n  ")
}

// Rewrite returns a file's text with each app rewritten that can be, and a report for each app. name is for messages.
func Rewrite(ctx context.Context, name string, text []byte, opts Options) ([]byte, []Report, error) {
	objs, err := manifest.Read(name, bytes.NewReader(text))
	if err != nil {
		if bytes.Contains(text, []byte("{{")) {
			err = fmt.Errorf("%w; if the file is a chart's template, adopt what it renders to, and copy the change back by hand", err)
		}
		return nil, nil, err
	}
	var changes []*change
	for i, obj := range objs {
		if argocd.Is(obj.Unstructured, argocd.KindApplication) || argocd.Is(obj.Unstructured, argocd.KindApplicationSet) {
			changes = append(changes, &change{opts: opts, obj: obj, index: i})
		}
	}
	if len(changes) == 0 {
		return text, nil, nil
	}
	if len(changes) > 1 && len(opts.Targets) > 0 {
		return nil, nil, fmt.Errorf("%s holds %d apps, and --targets is for one; annotate the workloads %s: %s instead",
			name, len(changes), transform.AnnotationMode, transform.ModeEnabled)
	}
	nodes, err := locate(text, len(objs))
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	if _, err := manifest.Each(len(changes), func(i int) error {
		c := changes[i]
		c.node = nodes[c.index]
		c.refuse(c.plan(ctx))
		return ctx.Err()
	}); err != nil {
		return nil, nil, err
	}

	rewritten, err := apply(ctx, text, objs, changes)
	if err != nil {
		for _, c := range changes {
			if len(c.edits) > 0 {
				_, err := apply(ctx, text, objs, []*change{c})
				c.refuse(err)
			}
		}
		if rewritten, err = apply(ctx, text, objs, changes); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	reports := make([]Report, len(changes))
	for i, c := range changes {
		reports[i] = c.report
		reports[i].App = fmt.Sprintf("%s: %s %s", c.obj.Origin(), c.obj.GetKind(), c.obj.GetName())
	}
	return rewritten, reports, nil
}

// locate returns the text of each object that manifest.Read finds, in the same order.
func locate(text []byte, count int) ([]*yamledit.Node, error) {
	docs, err := yamledit.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("cannot be edited: %w", err)
	}
	nodes := flatten(slices.DeleteFunc(docs, (*yamledit.Node).IsNull))
	if len(nodes) != count {
		return nil, errors.New("cannot be edited: a List in it takes its items from a YAML alias; write them out in place")
	}
	return nodes, nil
}

func flatten(nodes []*yamledit.Node) []*yamledit.Node {
	var flat []*yamledit.Node
	for _, n := range nodes {
		switch items := n.Lookup("items"); {
		case items.IsList():
			flat = append(flat, flatten(items.Children)...)
		case items == nil || !items.IsNull() || n.Lookup("spec") != nil || n.Lookup("status") != nil:
			flat = append(flat, n)
		}
	}
	return flat
}
