package adopt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/transform"
)

// instance is an Application, and what each of its sources holds.
type instance struct {
	argocd.Application
	sources []source
	customs []apps.Located
}

// source is one source as the plugin would render it.
type source struct {
	dir apps.Place
	// workloads are copies, whose decisions take targets into account.
	workloads []*apps.Workload
	// targets are its workloads that are scaled from another source, or that the user named.
	targets []transform.Target
	// blocked is why the plugin cannot render it, and notRendered why it is not known what it holds.
	blocked, notRendered error
}

func isHandedOver(w *apps.Workload) bool { return w.Decision.Outcome == transform.HandedOver }

// load renders each app that c stands for.
func (c *change) load(ctx context.Context) error {
	rendered, err := c.render(ctx)
	if err != nil {
		return err
	}
	for _, a := range rendered {
		c.instances = append(c.instances, newInstance(a))
	}
	if c.unexpanded != nil {
		c.instances = append(c.instances, c.template())
	}
	for _, in := range c.instances {
		if err := c.validateGenerated(in.Application); err != nil {
			return err
		}
		if c.opts.Undo {
			continue
		}
		if err := in.addTargets(c.opts.Targets); err != nil {
			return fmt.Errorf("%s%w", c.inInstance(in), err)
		}
	}
	return nil
}

func (c *change) render(ctx context.Context) ([]*apps.App, error) {
	var list []*apps.App
	if c.opts.rendered != nil {
		a := c.opts.rendered(c.obj)
		if !c.isSet() {
			return []*apps.App{a.App}, nil
		}
		// An edit may not rest on clusters that were assumed.
		if !a.ClustersAssumed {
			for _, child := range a.Children {
				list = append(list, child.App)
			}
			c.unexpanded = whyNotExpanded(a.Errs, len(list))
			return list, nil
		}
	}
	var definitions []apps.Definition
	if c.isSet() {
		definitions, c.unexpanded = c.expand(ctx, c.obj.Unstructured)
	} else {
		d, err := apps.Define(apps.Located{Object: c.obj.Unstructured})
		if err != nil {
			return nil, err
		}
		definitions = append(definitions, d)
	}
	for _, d := range definitions {
		var globalRules []argocd.IgnoreRule
		if d.Spec.Sync.RespectIgnoreDifferences && c.opts.GlobalRules != nil {
			globalRules = c.opts.GlobalRules()
		}
		out := c.opts.Loader.Render(ctx, d, apps.Instance{BuildOptions: c.opts.buildOptions})
		list = append(list, apps.LinkAlone(d, out, globalRules))
	}
	return list, nil
}

// expand returns the apps of an ApplicationSet that can be known, and why there may be others.
func (c *change) expand(ctx context.Context, obj *unstructured.Unstructured) (children []apps.Definition, err error) {
	set, err := apps.Define(apps.Located{Object: obj})
	if err != nil {
		return nil, err
	}
	out := c.opts.Loader.Render(ctx, set, apps.Instance{})
	for _, o := range out.Found {
		if a, unreadable := apps.Define(o.Located); unreadable == nil {
			children = append(children, a)
		} else {
			err = cmp.Or(err, unreadable)
		}
	}
	return children, cmp.Or(err, whyNotExpanded(out.Errs, len(children)))
}

func whyNotExpanded(errs []error, children int) error {
	switch {
	case len(errs) > 0:
		return errs[0]
	case children == 0:
		return errors.New("it generates none from the work tree")
	}
	return nil
}

func newInstance(a *apps.App) *instance {
	in := &instance{Application: a.Spec, sources: make([]source, len(a.Spec.Sources)), customs: a.Customs}
	for i, loaded := range a.Sources {
		s := &in.sources[i]
		s.dir, s.blocked = loaded.Dir, loaded.PluginBlocker
		if missing, ok := errors.AsType[*apps.NotSuppliedError](loaded.Err); ok {
			s.notRendered = fmt.Errorf("%w. %s", missing, missing.Fix())
		} else if loaded.Err != nil {
			s.notRendered, s.blocked = loaded.Err, cmp.Or(s.blocked, fmt.Errorf("the plugin cannot render it: %w", loaded.Err))
		}
		for _, w := range a.Workloads {
			if w.Source == loaded {
				s.workloads = append(s.workloads, new(*w))
			}
		}
	}
	if len(a.Sources) < len(in.sources) {
		// check has not rendered an app that its PATH does not ask for.
		in.sources[0].blocked = errors.New("it was not rendered")
	}
	return in
}

// template stands for the apps of a set that are not known.
func (c *change) template() *instance {
	in := &instance{Application: c.app, sources: make([]source, len(c.app.Sources))}
	for i, spec := range c.app.Sources {
		if spec.RefOnly() {
			continue
		}
		in.sources[i].notRendered = fmt.Errorf("not all of its apps are known: %w", c.unexpanded)
		// The plugin's own parameters need not be YAML yet.
		if !spec.UsesPlugin() {
			in.sources[i].blocked = apps.SourceBlocker(withoutPlaceholders(spec))
		}
	}
	return in
}

func withoutPlaceholders(spec argocd.Source) argocd.Source {
	// It was decoded from JSON, and a placeholder stands inside a string.
	text, _ := json.Marshal(spec)
	var filled argocd.Source
	if json.Unmarshal(action.ReplaceAll(text, []byte("1")), &filled) != nil {
		return spec
	}
	return filled
}

// inInstance opens a message about one app of an ApplicationSet.
func (c *change) inInstance(in *instance) string {
	if c.isSet() && in.Name != c.app.Name {
		return "in " + in.Name + ", "
	}
	return ""
}

// addTargets gives each source the workloads in it that the user named, or that another source's autoscaler scales:
// the plugin sees one source at a time.
func (in *instance) addTargets(named []transform.Target) error {
	unmatched := slices.Clone(named)
	for i := range in.sources {
		s := &in.sources[i]
		for _, w := range s.workloads {
			var targets []transform.Target
			for _, target := range named {
				if target.Matches(w.Ref(), in.Destination.Namespace) {
					targets, unmatched = append(targets, target), slices.DeleteFunc(unmatched, func(t transform.Target) bool { return t == target })
				}
			}
			_, supported := transform.WorkloadKind(w.Ref())
			if supported && slices.ContainsFunc(w.Scalers, func(scaler apps.Scaler) bool { return scaler.App == w.App }) {
				targets = append(targets, transform.Target(inApp(w.Ref().Canonical(), in.Application)))
			}
			if len(targets) == 0 || w.Decision.Autoscaled() {
				continue
			}
			if in.Sources[i].UsesPlugin() {
				return errors.New("it already uses the plugin; add " + targets[0].String() + " to its targets parameter by hand")
			}
			result, err := transform.Apply([]*unstructured.Unstructured{w.Object}, transform.Options{Namespace: in.Destination.Namespace, Targets: targets[:1]})
			if err != nil {
				return err
			}
			s.targets, w.Decision = append(s.targets, targets[0]), result.Decisions[0]
		}
	}
	switch only := &in.sources[0]; {
	case len(unmatched) == 0, len(in.sources) == 1 && only.blocked != nil:
	case len(in.sources) == 1 && only.notRendered != nil && !in.UsesPlugin():
		only.targets = unmatched
	default:
		return fmt.Errorf("--targets names %s, which is in no source that was rendered; correct it, or pass --repo", unmatched[0])
	}
	return nil //nolint:nilerr // chooseSources reports a source that is blocked.
}

// inApp leaves out the namespace where it is the destination's.
func inApp(ref transform.Ref, a argocd.Application) transform.Ref {
	if ref.Namespace == a.Destination.Namespace {
		ref.Namespace = ""
	}
	return ref
}
