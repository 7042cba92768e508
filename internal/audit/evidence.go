package audit

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/cluster"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/guard"
	"github.com/hpa-handover/hpa-handover/internal/ignore"
	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/transform"
)

// evidence is what the cluster tells of one workload. The live object stands in for its manifest.
type evidence struct {
	finding.Situation
	member membership
	claims claim.Claims
	// ownScaler is set if its app holds one of its autoscalers.
	ownScaler bool
}

// evaluate does no I/O, and keeps nothing of the live object but what is reported. in has that object, and the guards.
// With fix, it also works out the row for once the claims are cleared.
func evaluate(in predict.Input, autoscalers []cluster.Autoscaler, member membership, fix bool) (Workload, error) {
	claims, err := claim.ReadWith(in.Live, in.Guards.Deployers())
	if err != nil {
		return Workload{}, err
	}
	e := evidence{Situation: finding.Situation{Input: in, AppName: member.name}, member: member, claims: claims}
	e.readManifest()
	e.readAutoscalers(autoscalers)
	if member.app != nil && member.app.adoptable {
		e.AdoptCommand = apps.AdoptCommand(e.Target)
	}
	e.readPlugin()
	e.readGitCount()
	w, err := e.row(autoscalers)
	if err != nil || !w.clearable || !fix {
		return w, err
	}
	// What the claims told of Git stays true once they are cleared.
	patch, err := claim.Clear(in.Live, claim.Release{Zero: w.zero})
	if err != nil {
		return Workload{}, err
	}
	e.Live = patch.Apply(in.Live)
	cleared, err := e.row(autoscalers)
	w.cleared = &cleared
	return w, err
}

func (e *evidence) row(autoscalers []cluster.Autoscaler) (Workload, error) {
	result, err := finding.Evaluate(e.Situation)
	if err != nil {
		return Workload{}, err
	}
	claims := result.Next.Claims
	next := e.Summary(result.Next)
	w := Workload{
		Object: e.Workload, App: e.AppName, Autoscalers: []transform.Ref{}, State: result.State, Method: result.Next.Method,
		Live: e.Live.Count(), Next: next.Count, AfterSync: next.AfterSync, Effect: next.Effect, Cause: next.Cause, Target: e.Target,
		InLastApplied: claims.InLastApplied, LastAppliedCount: claims.LastAppliedCount, Owners: append([]claim.Owner{}, claims.Owners...),
		findings: result.Findings, suppressed: result.Suppressed, respected: next.Cause == predict.Respect,
	}
	for _, a := range autoscalers {
		w.Autoscalers = append(w.Autoscalers, a.Ref)
	}
	if e.LeavesZero() {
		w.zero = transform.ZeroKeep
	}
	if !e.Supported() {
		return w, nil
	}
	deleted := result.Hookless
	if e.Policy().RespectIgnoreDifferences {
		deleted, err = predict.Next(e.FieldDeleted())
	}
	w.FieldDeleted = new(deleted.Count)
	w.clearable = !slices.Contains([]finding.State{finding.Parked, finding.Disabled, finding.TakenBack, finding.NotSynced}, w.State) &&
		(claims.InLastApplied || slices.Contains(claims.Owners, claim.ArgoApply) || deleted.Cause == predict.StaleClaim)
	return w, err
}

func (e *evidence) readManifest() {
	standIn := &unstructured.Unstructured{}
	standIn.SetGroupVersionKind(schema.GroupVersionKind{Group: e.Workload.Group, Version: "v1", Kind: e.Workload.Kind})
	standIn.SetName(e.Workload.Name)
	standIn.SetLabels(e.Live.Labels)
	standIn.SetAnnotations(e.Live.Annotations)
	e.Annotations = e.Live.Annotations
	e.OtherDeployer = e.AppName == "" && !predict.WrittenByArgoCD(&e.Live.ObjectMeta)
	if e.OtherDeployer {
		last, entry, _ := e.Guards.Deployers().Last(e.Live.ManagedFields)
		e.Deployer, e.DeployerEntry = &last, claim.OwnerOf(entry)
	}
	if e.member.app != nil {
		e.App = &e.member.app.Application
	}
	e.Ignored = ignore.Replicas(e.App, e.Workload, standIn)
	if !e.Ignored.Any() {
		e.MeantRule = ignore.Meant(e.App, e.Workload, standIn)
	}
}

func (e *evidence) readAutoscalers(autoscalers []cluster.Autoscaler) {
	tracking := cluster.TrackingOf(e.Workload, &e.Live.ObjectMeta)
	var earlier []predict.Earlier
	for _, live := range autoscalers {
		a := live.Earlier(e.Policy())
		inGit, listed := e.member.app.lists(live.Ref)
		// The app's status tells which have left Git, but not what the others name there.
		a.Tracked = listed && !inGit
		if !e.Policy().Automated {
			// Only an automated sync is sure to prune.
			a.Prune = argocd.PruneNever
		}
		if !a.Tracked && (listed || live.SameApp(tracking)) {
			e.ownScaler = true
		}
		earlier = append(earlier, a)
		e.Annotated = append(e.Annotated, live.Annotations)
	}
	e.Autoscalers = predict.Compare(nil, earlier)
	if e.Supported() && e.Autoscaled() && !e.ownScaler && !e.OtherDeployer {
		e.Target = e.Workload.String()
	}
}

func (e *evidence) readPlugin() {
	e.Plugin.Used = e.App != nil && e.App.UsesPlugin()
	// An app that names no plugin may sync manifests that were piped through ours. If it differs from Git, it may be leaving.
	leaving := e.member.outOfSync && !slices.ContainsFunc(e.App.Sources, func(s argocd.Source) bool { return s.Plugin != nil })
	unscaled := len(e.Autoscalers) > 0 && !e.Autoscaled()
	if !e.adopting() && (!predict.HandedOver(e.Live) || leaving || unscaled) {
		return
	}
	initial, _ := strconv.ParseInt(e.Annotations[transform.AnnotationInitialReplicas], 10, 32)
	if git := predict.LastGitCount(e.Live, e.claims); initial == 0 && git.Value != nil {
		initial = *git.Value
	}
	zero := e.ZeroRule()
	if predict.HandedOver(e.Live) {
		zero = transform.ZeroRuleOf(e.Annotations)
	}
	hookOff := slices.ContainsFunc(e.parameter("hook"), func(value string) bool {
		on, err := strconv.ParseBool(strings.TrimSpace(value))
		return err == nil && !on
	})
	e.Plugin = predict.Plugin{
		Used: true, HandedOver: true, Hook: !hookOff, Initial: max(initial, 1), Zero: zero, FirstSync: e.App != nil && e.member.app.firstSync,
	}
}

// adopting claims nothing of an app with several sources, as nothing live says which one holds the workload.
func (e *evidence) adopting() bool {
	parked := e.claims.Zero == claim.ZeroByGit && !e.LeavesZero()
	if e.App == nil || len(e.App.Sources) != 1 || !e.App.UsesPlugin() || !e.Supported() || e.Disabled() || parked ||
		e.Annotations[transform.AnnotationSkipped] != "" || claim.HasReplace(e.Live) {
		return false
	}
	return e.ownScaler || e.Annotations[transform.AnnotationMode] == transform.ModeEnabled ||
		slices.ContainsFunc(e.parameter("targets"), func(entry string) bool {
			t, err := transform.ParseTarget(entry)
			return err == nil && t.Kind == e.Workload.Kind && t.Name == e.Workload.Name &&
				cmp.Or(t.Namespace, e.App.Destination.Namespace) == e.Workload.Namespace
		})
}

// parameter returns the values that the app's sources give one of the plugin's parameters.
func (e *evidence) parameter(name string) []string {
	if e.App == nil {
		return nil
	}
	var values []string
	for _, source := range e.App.Sources {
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

// readGitCount takes Git to be as it was at the last sync, unless there is a sign that it sets a count of which the
// live object has no record.
func (e *evidence) readGitCount() {
	e.Git = predict.LastGitCount(e.Live, e.claims)
	scaled := slices.ContainsFunc(e.claims.Owners, func(o claim.Owner) bool { return o.Subresource != "" })
	if e.member.outOfSync && scaled && e.Git.Is(e.Live.Count()) {
		// RespectIgnoreDifferences may have copied that count into the last apply.
		e.Git = predict.GitCount{}
	}
	if e.Plugin.HandedOver || e.Git.Present() {
		e.Git.Unknown = false
		return
	}
	switch {
	case e.Policy().Method(e.SyncOptions(), nil).Replaces():
		e.UnknownReason = "The workload is synced with Replace=true, which sets Git's count, or else the default."
	case predict.HandedOver(e.Live):
		e.UnknownReason = "The workload is leaving the plugin, and has no record of whether Git sets its count."
	case e.member.outOfSync:
		e.UnknownReason = "The workload is OutOfSync, and has no record of whether Git sets its count."
	case !e.Git.Unknown:
	case e.Guards.Webhook && e.Gap() == guard.UnknownDeployer:
		e.UnknownReason = "The webhook knows none of the workload's writers as a deployer, and nothing records whether its manifest sets the count."
	case e.OtherDeployer && e.DeployerEntry.Manager != "":
		e.UnknownReason = "The field manager " + strconv.Quote(e.DeployerEntry.Manager) + " applies the workload, and leaves no record of whether its manifest sets the count."
	case e.Ignored.Any():
		e.UnknownReason = "ignoreDifferences hides the count without RespectIgnoreDifferences, and server-side apply keeps no record of Git's."
	}
	// An app that is Synced has no count in Git, or the live one.
	e.Git.Unknown = e.UnknownReason != "" || e.Git.Unknown && e.App == nil
}
