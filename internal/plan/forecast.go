package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/app"
	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/transform"
)

// forecaster works out the answers for one workload.
type forecaster struct {
	Planner
	*subject
	plan Workload
	// surprised is set when a dry run contradicts the model.
	surprised bool
	err       error
}

func (p Planner) forecast(ctx context.Context, s *subject) (plan Workload, surprised bool, err error) {
	f := forecaster{Planner: p, subject: s, plan: Workload{Object: s.Workload, Git: s.Replicas, Decision: s.Outcome}}
	next := Next{Method: p.App.Method(s.plain, s.live.workload)}
	if live := s.live.workload; live != nil {
		f.plan.Live, next.Plugin = new(Count(live)), HandedOver(live)
	}
	if s.plugin != nil {
		next.Plugin = *s.plugin
	}
	f.explainDecision()

	methods := []Method{ClientSide, ServerSide}
	if !slices.Contains(methods, next.Method) {
		methods = append(methods, next.Method)
	}
	for _, method := range methods {
		option := Option{Method: method, WithoutPlugin: f.answer(ctx, f.respected(s.plain), Write{Method: method})}
		if s.supported() {
			option.FieldDeleted = new(f.answer(ctx, f.respected(withCount(s.plain, nil)), Write{Method: method}))
		}
		option.WithPlugin = f.withPlugin(ctx, method, next.Plugin)
		if method == next.Method {
			next.Answer = option.WithoutPlugin
			if next.Plugin {
				next.Answer = option.WithPlugin
			}
		}
		f.plan.Options = append(f.plan.Options, option)
	}
	f.plan.Next = next
	return f.plan, f.surprised, f.err
}

func (f *forecaster) withPlugin(ctx context.Context, method Method, adopted bool) Answer {
	if f.hook && f.App != nil && f.App.Sync.Replace && (method == Replace || method == Recreate) {
		answer := Answer{Basis: Modelled, Fails: true}
		if f.plan.Live != nil {
			answer.Count = *f.plan.Live
		}
		return answer
	}
	w, manifest := Write{Method: method}, f.handed
	if f.Outcome == transform.HandedOver {
		w.Hook, w.Zero = f.hook, f.ZeroRule()
		if f.KeepGuard {
			w.GuardStartsAt = f.InitialReplicas
		}
	}
	// Adopting the plugin drops the rule for the workloads that it takes over.
	if adopted || f.Outcome != transform.HandedOver {
		manifest = f.respected(manifest)
	}
	return f.answer(ctx, manifest, w)
}

// respected returns the manifest as RespectIgnoreDifferences leaves it.
func (f *forecaster) respected(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	count, _ := countOf(manifest)
	scaled := slices.ContainsFunc(f.live.claims.Owners, func(o claim.Owner) bool { return o.Manager == app.HPAManager })
	if f.live.claims.Live == nil || !f.App.KeepsLive(f.live.ref, manifest, scaled && count != nil) {
		return manifest
	}
	f.note("RespectIgnoreDifferences copies the live count into its manifest.")
	return withCount(manifest, f.live.claims.Live)
}

func (f *forecaster) answer(ctx context.Context, manifest *unstructured.Unstructured, w Write) Answer {
	w.Replicas, w.Null = countOf(manifest)
	unmigrated, err := Predict(f.live.workload, w)
	w.MigrateFrom = f.App.MigrateFrom()
	modelled, migratedErr := Predict(f.live.workload, w)
	if f.err = errors.Join(f.err, err, migratedErr); f.err != nil {
		return Answer{}
	}
	if modelled != unmigrated {
		f.note("Argo CD 3.2 first applies it client-side, as %s has written to it, and so a server-side sync with no count ends at %d. On 2.14 it ends at %d.",
			w.MigrateFrom, modelled, unmigrated)
	}
	if f.NoDryRun {
		return Answer{Count: modelled, Basis: Modelled}
	}
	count, err := dryRun(ctx, f.Client, f.live, manifest, w)
	switch {
	case err == nil && count != modelled:
		f.surprised = true
		f.note("A dry run gave %d where the model gives %d, so doubt its modelled counts. Does --keep-guard match the cluster, or does a webhook set the count?", count, modelled)
		fallthrough
	case err == nil:
		return Answer{Count: count, Basis: DryRun}
	case !errors.Is(err, errNoDryRun):
		// Each further refusal would be one more line in the cluster's audit log.
		f.NoDryRun = apierrors.IsForbidden(err)
		f.note("A dry run failed: %v", err)
	}
	return Answer{Count: modelled, Basis: Modelled}
}

func (f *forecaster) explainDecision() {
	for _, a := range f.removed {
		f.note("Git no longer holds %s/%s. Until it is pruned, it goes on setting the count.", a.Kind, a.Name)
	}
	switch {
	case f.needsTarget():
		f.note("%s/%s scales it from outside this source. For the plugin to take it over, add %s to the parameter targets.",
			f.outside[0].Kind, f.outside[0].Name, f.Workload)
	case f.Outcome != transform.HandedOver:
		f.note("The plugin leaves its count to Git: %s.", f.Why())
	}
}

func (s *subject) needsTarget() bool {
	return s.Reason == transform.ReasonNotAutoscaled && len(s.outside) > 0
}

func (f *forecaster) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(f.plan.Notes, text) {
		f.plan.Notes = append(f.plan.Notes, text)
	}
}

func countOf(manifest *unstructured.Unstructured) (count *int64, null bool) {
	value, found, _ := unstructured.NestedFieldNoCopy(manifest.Object, "spec", "replicas")
	switch n := value.(type) {
	case int64:
		return &n, false
	case float64:
		return new(int64(n)), false
	}
	return nil, found && value == nil
}

// withCount returns a copy with that count, or with none.
func withCount(manifest *unstructured.Unstructured, count *int64) *unstructured.Unstructured {
	before, _ := manifest.Object["spec"].(map[string]any)
	fields, spec := maps.Clone(manifest.Object), map[string]any{}
	maps.Copy(spec, before)
	fields["spec"] = spec
	if delete(spec, "replicas"); count != nil {
		spec["replicas"] = *count
	}
	return &unstructured.Unstructured{Object: fields}
}
