package finding

import (
	"fmt"
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/transform"
)

// This file has the rules for a sync that overrides a running autoscaler.

func setsCount(p predict.Prediction) bool {
	return (p.Cause == predict.GitSets || p.Cause == predict.GitNull) && (p.Effect == predict.Falls || p.Effect == predict.Rises)
}

// loses reports whether the sync takes pods away, or would but for the refuse guard.
func loses(p predict.Prediction) bool { return p.Effect == predict.Falls || p.Effect == predict.Fails }

// planned returns count-falls if the next sync itself loses pods, which is all that plan reports.
func (e *evaluation) planned(id ID) ID {
	if e.Command == Plan && !loses(e.next) {
		return ""
	}
	return id
}

func (e *evaluation) gitSetsCount() {
	p := e.next
	leaves := e.Live != nil && predict.HandedOver(e.Live) && setsCount(p)
	if e.Assumed && !leaves {
		p = e.usual
	}
	switch {
	case !e.Autoscaled() || e.Parked() || e.Pinned() || e.State == Guarded && !loses(p), !setsCount(p) && !setsCount(e.usual):
		return
	case e.Disabled() && e.Live == nil:
		// Opting a new workload out for its first release is the way to keep it from starting at 1.
		return
	case p.Cause == predict.Respect:
		// The rule covers the writer of this count, but not every writer.
		p.Count = e.usual.Count
	}
	e.Exposed = true
	ids, fix := names{ReplicasSet, e.planned(CountFalls), ReplicasSet}, e.protect
	f := harm(p, Finding{Where: AtReplicas, Message: fmt.Sprintf("Git sets %s, and %s.", gitField(e.Git), e.scaledBy()), Consequence: e.resets(p)})
	switch miss, correction := e.nearMiss(); {
	case leaves:
		ids.check = LeavesPlugin
		f.Message = fmt.Sprintf("The plugin no longer hands the workload over, so Git's %s applies again.", gitField(e.Git))
		if !e.Plugin.Used {
			f.Where, fix = AtSource, says("Keep the plugin. To leave it, add "+e.respectRule()+", with the sync option "+argocd.OptionRespect+"."+e.freezeWarning())
		}
		if e.Command == Check {
			// An accepted replicas-set from before the plugin must not hide this.
			ids.audit = ""
		}
	case e.Disabled():
		ids, f.Severity = names{ModeDisabled, e.planned(ModeDisabled), ModeDisabled}, Warning
		f.Message += " The workload is annotated " + disabledAnnotation + "."
	case e.Plugin.Used && e.Supported():
	case miss != "":
		ids.check, f.Where = IgnoreMismatch, AtIgnoreDifferences
		f.Message += " An ignoreDifferences rule misses the count: " + miss + "."
		fix = func() string { return "In that rule, " + correction + "." + e.addRespectOption(" Then add") }
	case e.Ignored.Any():
		ids.check, f.Where = IgnoreWithoutRespect, AtIgnoreDifferences
		f.Message += " ignoreDifferences only hides that from the diff."
		fix = func() string { return e.addRespectOption("Add") }
		if slices.Contains(e.Ignored.Managers, deployer.OwnManager) && !e.Guards.Webhook {
			fix = says("That rule is the webhook guard's. If the guard is installed, pass --guard webhook. If not, " + installWebhook + ".")
		}
	}
	e.report(ids, f, fix)
}

// claimIsDropped is for a manifest with no count, over a live object that remembers one.
func (e *evaluation) claimIsDropped() {
	p := e.next
	f := Finding{Message: "The manifest has no replicas, but an earlier apply still claims the count."}
	switch {
	case p.Cause == predict.StaleClaim && loses(p):
		f.Consequence = e.resets(p)
	case e.Command == Audit && p.Cause != predict.Respect && !e.Git.Unknown && (e.Plugin.HandedOver || !e.Git.Present()):
		if p = e.hookless(); p.Cause == predict.StaleClaim && loses(p) {
			f.Consequence = fmt.Sprintf("A sync that skips hooks %s.", e.outcome(p))
			e.report(names{audit: StaleClaim}, f, e.clearClaim)
		}
		return
	default:
		return
	}
	e.Exposed = true
	switch {
	case p.SelfHeal:
		f.Where = AtSelfHeal
		f.Message = "A claim on the count is back, from kubectl apply or from RespectIgnoreDifferences. Self-heal syncs the app without the hook."
	case e.Plugin.HandedOver:
		f.Message += " The plugin's hook is off."
	case e.Assumed && p.Method == argocd.ServerSide:
		f.Consequence += " Under server-side apply that holds unless the autoscaler has changed the count since the last sync."
	}
	e.report(names{ReplicasDeleted, CountFalls, StaleClaim}, harm(p, f), e.clearClaim)
}

func (e *evaluation) commitArrivesFirst() {
	if e.EarlySync == nil || e.next.Cause == predict.StaleClaim {
		return
	}
	e.Exposed = true
	e.report(everywhere(ReplicasDeleted), harm(*e.EarlySync, Finding{
		Message:     "This change takes replicas out of the manifest, and protects the count in the Application, which a parent app or an ApplicationSet updates.",
		Consequence: "The app may sync the commit before that update. That sync " + e.outcome(*e.EarlySync) + ".",
	}), says("Merge the change to the Application first. Take replicas out in a later change, once that has synced."))
}

// hookless predicts a sync that has no replicas, no hook and no Respect.
func (e *evaluation) hookless() predict.Prediction {
	in := e.FieldDeleted()
	in.Ignored = argocd.Ignored{}
	// Evaluate has read this object.
	p, _ := predict.Next(in)
	return p
}

func (e *evaluation) replaceResets() {
	p := e.next
	if e.Assumed && e.usual.Method.Replaces() {
		p = e.usual
	}
	if !p.Method.Replaces() || !e.Autoscaled() || e.Parked() || e.Pinned() || !loses(p) {
		return
	}
	ids := names{Replace, CountFalls, Replace}
	f := harm(p, Finding{Where: AtReplaceOption, Message: "The app syncs with " + argocd.OptionReplace + ".", Consequence: e.resets(p)})
	fix := "Remove " + argocd.OptionReplace + ". For objects that are too large to apply, use ServerSideApply=true."
	if slices.Contains(e.SyncOptions(), argocd.OptionReplace) {
		f.Message = "The workload is annotated with the sync option " + argocd.OptionReplace + "."
	} else if !e.Policy().Replace {
		f.Message = "The live workload has the sync option " + argocd.OptionReplace + ", and Argo CD 3.3 and later read it there too."
		fix = "Before the sync, run: " + e.kubectl("annotate", transform.AnnotationSyncOptions+"-")
	}
	switch {
	case p.Cause == predict.HookRefuses:
		ids.plan, f.Consequence = Replace, "The hook fails every sync, because Replace would cut the workload to 1 pod."
		fix = "Remove " + argocd.OptionReplace + ". Or " + e.turnHookOff() + "."
	case p.Cause == predict.GitSets || p.Cause == predict.GitNull:
		// The count is reported already, and Replace only stands in the way of the fix.
		ids = names{check: Replace}
	case p.Method == argocd.Recreate:
		f.Message += " With " + argocd.OptionForce + ", every sync deletes the workload."
	}
	e.Exposed = true
	e.report(ids, f, says(fix))
}

func (e *evaluation) admissionResets() {
	if p := e.next; p.Cause == predict.Admission && loses(p) && e.Autoscaled() && !e.Parked() {
		e.report(everywhere(CountFalls), harm(p, Finding{
			Message: "The API server's dry run gives fewer pods than the manifest and its claims explain.", Consequence: e.resets(p),
		}), says("Look for an admission webhook or policy that sets replicas, and check that the guard is running."))
	}
}

func (e *evaluation) countIsUnknown() {
	switch p := e.next; {
	case p.Effect == predict.Unknown && e.UnknownReason != "":
		fix := "In a checkout of its repo, run: " + command("hpa-handover", "plan", "--app", e.appArgument())
		if e.OtherDeployer {
			fix = "Check that its manifest has no replicas. " + or(e.useWebhook()) + "."
		}
		e.report(everywhere(CountUnknown), Finding{Message: e.UnknownReason, Consequence: "The next release may undo what the autoscaler chose."}, says(fix))
	case p.CountOn31 != nil && *p.CountOn31 < p.Count:
		e.report(everywhere(CountUnknown), Finding{
			Message:     "kubectl apply has written to the workload, and Argo CD 3.1 to 3.3.1 then apply it client-side before a server-side sync.",
			Consequence: fmt.Sprintf("On those versions the next sync ends at %d. On others it ends at %d.", *p.CountOn31, p.Count),
		}, says("Pass --argocd-version. Or, before the sync, run: "+e.clearCommand()))
	}
}
