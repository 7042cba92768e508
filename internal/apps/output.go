package apps

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/render/repo"
	"github.com/hpa-handover/hpa-handover/plugin"
	"github.com/hpa-handover/hpa-handover/transform"
)

// generate keeps of a source's output only what the commands read, so that memory does not follow the repo's size.
func (a *App) generate(ctx context.Context, req plugin.Request, source *Source) error {
	if req.Input == nil {
		if err := prepareInputs(source.Dir, req); err != nil {
			return err
		}
		a.noteUnlisted(source.Dir.Tree)
	}
	resp, err := plugin.Generate(ctx, req)
	if err != nil && req.RepoRoot != "" {
		return errors.New(repo.Root(req.RepoRoot).Shorten(err.Error()))
	} else if err != nil {
		return err
	}
	source.Rendered, a.Notes = true, append(a.Notes, resp.Warnings...)
	if a.Origins == nil {
		a.Origins, a.Autoscalers = map[Place]bool{}, map[transform.Ref]bool{}
	}
	afterPlugin := a.readHook(resp.Objects, source)
	locate := func(i int) Located {
		at := Place{source.Dir.Tree, resp.Origins[i].File, resp.Origins[i].Line}
		if at.Name == "" {
			at = a.At
		}
		return Located{resp.Rendered[i], at}
	}
	decisions := map[int]transform.Decision{}
	for _, d := range resp.Decisions {
		decisions[d.Index] = d
	}
	for i, obj := range resp.Rendered {
		if transform.IsOwnHook(obj) {
			continue
		}
		o, after, ref := locate(i), afterPlugin[0], transform.RefOf(obj, req.Namespace)
		afterPlugin = afterPlugin[1:]
		a.Origins[Place{Tree: source.Dir.Tree.own(), Name: o.At.Name}] = true
		if argocd.IsOwn(obj) || argocd.IsClusterSecret(obj) {
			a.Found = append(a.Found, o)
		}
		d, decided := decisions[i]
		// An autoscaler of another source may name an object of any kind.
		if count, ok, _ := unstructured.NestedInt64(obj.Object, "spec", "replicas"); ok && !decided {
			d, decided = transform.Decision{Workload: ref, Outcome: transform.LeftAlone, Reason: transform.ReasonNotAutoscaled, Replicas: &count}, true
		}
		switch {
		case transform.IsHook(obj):
		case decided:
			w := &Workload{Located: o, AfterPlugin: after, Decision: d, App: a, Source: source}
			for _, autoscaler := range d.Autoscalers {
				w.Scalers = append(w.Scalers, Scaler{autoscaler, locate(autoscaler.Index), a})
			}
			if workloadRef, ok := transform.ReadWorkloadRef(obj, req.Namespace); ok && workloadRef.ScalesDown {
				w.Replaces = &workloadRef.Deployment
			}
			a.Workloads = append(a.Workloads, w)
		case transform.IsAutoscalerKind(ref):
			a.Autoscalers[ref] = true
		case a.Spec.Sync.RespectIgnoreDifferences && strings.Contains(ref.Group, ".") && !strings.HasSuffix(ref.Group, ".k8s.io"):
			a.Customs = append(a.Customs, o)
		}
	}
	for _, p := range resp.Problems {
		// A shared target is evaluated once the autoscalers of other sources are known.
		if p.Kind != transform.SharedTarget {
			a.Problems = append(a.Problems, Problem{p, locate(p.Index)})
		}
	}
	return nil
}

// readHook returns the plugin's output without the hook, which ends it.
func (a *App) readHook(objs []*unstructured.Unstructured, source *Source) []*unstructured.Unstructured {
	first := slices.IndexFunc(objs, transform.IsOwnHook)
	if source.Hook = first >= 0; !source.Hook {
		return objs
	}
	for _, obj := range objs[first:] {
		kind := transform.Ref{Group: obj.GroupVersionKind().Group, Kind: obj.GetKind()}
		if source.UsesPlugin && !slices.Contains(a.HookKinds, kind) {
			a.HookKinds = append(a.HookKinds, kind)
		}
	}
	slices.SortFunc(a.HookKinds, transform.Ref.Compare)
	return objs[:first]
}
