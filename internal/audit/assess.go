package audit

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hpa-handover/hpa-handover/internal/app"
	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/cluster"
	"github.com/hpa-handover/hpa-handover/internal/plan"
	"github.com/hpa-handover/hpa-handover/transform"
)

// assessment is a workload, with what is needed only until it has been judged.
type assessment struct {
	Workload
	membership
	live   *claim.Workload
	claims claim.Claims
	// meta stands in for its manifest, whose labels and annotations it has.
	meta                            *unstructured.Unstructured
	supported, handedOver, stranded bool
	// gitSets is set if the last apply had a count. git is that count, unless it was null.
	gitSets bool
	git     *int64
	// forgotten is set if Git could set a count that has left no trace.
	forgotten bool
	// ownScaler is set if its app holds one of its autoscalers.
	ownScaler bool
	// refused is set if the hook stops the next sync.
	refused bool
}

// assess does no I/O, and keeps nothing of live but what is reported.
func assess(ref transform.Ref, live *claim.Workload, autoscalers []cluster.Autoscaler, member membership, keepGuard bool) (Workload, error) {
	claims, err := claim.Read(live)
	if err != nil {
		return Workload{}, err
	}
	a := assessment{membership: member, live: live, claims: claims, meta: &unstructured.Unstructured{}, handedOver: plan.HandedOver(live)}
	a.meta.SetGroupVersionKind(schema.GroupVersionKind{Group: ref.Group, Version: "v1", Kind: ref.Kind})
	a.meta.SetName(ref.Name)
	a.meta.SetLabels(live.Labels)
	a.meta.SetAnnotations(live.Annotations)
	a.Workload = Workload{
		Object: ref, App: member.name, Autoscalers: []transform.Ref{}, Method: member.app.Method(a.meta, live), Live: plan.Count(live),
		InLastApplied: claims.InLastApplied, LastAppliedCount: claims.LastAppliedCount, Owners: append([]claim.Owner{}, claims.Owners...),
	}
	_, a.supported = transform.WorkloadKind(ref)
	a.stranded = plan.Labelled(live) && !a.handedOver
	tracking := cluster.TrackingOf(ref, &live.ObjectMeta)
	for _, autoscaler := range autoscalers {
		a.Autoscalers = append(a.Autoscalers, autoscaler.Ref)
		a.leavesZero = a.leavesZero || autoscaler.LeavesZero
		a.ownScaler = a.ownScaler || member.autoscalers[autoscaler.Ref] || autoscaler.SameApp(tracking)
	}
	if a.supported && len(autoscalers) > 0 && !a.ownScaler && a.byArgo() {
		a.Target = ref.String()
	}
	switch {
	case plan.LastMethod(live) == plan.ClientSide:
		a.gitSets, a.git = claims.InLastApplied, claims.LastAppliedCount
	case slices.Contains(claims.Owners, plan.ArgoApply):
		// Had anyone changed the count since, they would have taken the field over.
		a.gitSets, a.git = true, new(a.Live)
	default:
		a.forgotten = len(claims.Owners) > 0
	}
	// A rule by manager takes effect with the HPA's first write, and until then the live count is Git's.
	a.respects = a.app.KeepsLive(ref, a.meta, !a.handedOver)
	a.State = a.state()
	if err := a.predict(keepGuard); err != nil {
		return Workload{}, err
	}
	a.clearable = a.supported && !slices.Contains([]State{Parked, Disabled, TakenBack}, a.State) &&
		(claims.InLastApplied || slices.Contains(claims.Owners, plan.ArgoApply) || a.hookless())
	a.judge()
	return a.Workload, nil
}

func (a *assessment) state() State {
	// An app that names no plugin, and differs from Git, may be about to leave ours.
	leaving := a.outOfSync && !slices.ContainsFunc(a.app.Sources, func(s app.Source) bool { return s.Plugin != nil })
	switch {
	case a.handedOver && !leaving:
		return HandedOver
	case len(a.Autoscalers) == 0 && a.stranded:
		return TakenBack
	case a.live.Annotations[transform.AnnotationMode] == transform.ModeDisabled:
		return Disabled
	case a.claims.Zero == claim.ZeroByGit && !a.leavesZero:
		return Parked
	case a.adopting():
		return Adopting
	case a.respects:
		return Respected
	case a.gitSets:
		return Exposed
	case a.claims.Live == nil && !a.supported, a.doubt() != "", a.app == nil && a.forgotten:
		return Unknown
	}
	return Unclaimed
}

// doubt returns the sign, if there is one, that Git sets a count of which the live object has no record.
func (a *assessment) doubt() string {
	switch {
	case a.replaced():
		return "it is synced with Replace=true, which sets Git's count, or else the default"
	case a.outOfSync:
		return "it is OutOfSync, and has no record of whether Git sets its count"
	case a.app != nil && a.forgotten && a.app.IgnoresReplicas(a.Object, a.meta) != app.NotCovered:
		return "ignoreDifferences hides its count without RespectIgnoreDifferences, and server-side apply keeps no record of Git's"
	}
	return ""
}

// adopting claims nothing of an app with several sources, as nothing live says which one holds the workload.
func (a *assessment) adopting() bool {
	if a.app == nil || len(a.app.Sources) != 1 || !a.app.UsesPlugin() || !a.supported ||
		a.live.Annotations[transform.AnnotationSkipped] != "" || transform.HasSyncOption(a.meta, "Replace=true") {
		return false
	}
	return a.ownScaler || a.live.Annotations[transform.AnnotationMode] == transform.ModeEnabled ||
		slices.ContainsFunc(a.parameter("targets"), func(entry string) bool {
			t, err := transform.ParseTarget(entry)
			return err == nil && t.Kind == a.Object.Kind && t.Name == a.Object.Name &&
				cmp.Or(t.Namespace, a.app.Destination.Namespace) == a.Object.Namespace
		})
}

// parameter returns the values that the app's sources give one of the plugin's parameters.
func (a *assessment) parameter(name string) []string {
	if a.app == nil {
		return nil
	}
	var values []string
	for _, source := range a.app.Sources {
		if !source.UsesPlugin() {
			continue
		}
		for _, p := range source.Plugin.Parameters {
			if p.Name == name && p.String != nil {
				values = append(values, *p.String)
			} else if p.Name == name {
				values = append(values, p.Array...)
			}
		}
	}
	return values
}

func (a *assessment) predict(keepGuard bool) error {
	var errs error
	after := func(w plan.Write) *int64 {
		w.Method, w.MigrateFrom = a.Method, a.app.MigrateFrom()
		n, err := plan.Predict(a.live, w)
		errs = errors.Join(errs, err)
		return &n
	}
	var ours plan.Write
	if a.usesPlugin() && keepGuard {
		initial, _ := strconv.ParseInt(a.live.Annotations[transform.AnnotationInitialReplicas], 10, 32)
		if a.git != nil && initial == 0 {
			initial = *a.git
		}
		ours.GuardStartsAt = max(initial, 1)
	}
	if a.supported {
		a.FieldDeleted = after(ours)
	}
	switch {
	case a.usesPlugin():
		if ours.Zero = transform.ZeroRuleOf(a.live.Annotations); a.leavesZero {
			ours.Zero = transform.ZeroKeep
		}
		ours.Hook = !slices.ContainsFunc(a.parameter("hook"), func(value string) bool {
			on, err := strconv.ParseBool(strings.TrimSpace(value))
			return err == nil && !on
		})
		a.refused = ours.Hook && a.app != nil && a.app.Sync.Replace
		if a.Next = after(ours); a.refused || a.respects {
			a.Next = new(a.Live)
		}
	case a.respects:
		a.Next = new(a.Live)
	case a.State == Unclaimed:
		a.Next = cmp.Or(a.FieldDeleted, new(a.Live))
	case a.gitSets:
		a.Next = after(plan.Write{Replicas: a.git, Null: a.git == nil})
	}
	return errs
}

func (a *assessment) byArgo() bool     { return a.App != "" || cluster.WrittenByArgo(&a.live.ObjectMeta) }
func (a *assessment) usesPlugin() bool { return a.State == HandedOver || a.State == Adopting }
func (a *assessment) replaced() bool   { return a.Method == plan.Replace || a.Method == plan.Recreate }

// hookless reports whether a claim would cost pods in a sync with no count and no hook.
func (a *assessment) hookless() bool {
	return a.FieldDeleted != nil && *a.FieldDeleted < a.Live && !a.replaced()
}
