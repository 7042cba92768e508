package finding

import (
	"fmt"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/transform"
)

// This file has the rules for a workload that starts, or that moves from one scaler to another.

func (e *evaluation) startsLow() {
	p := e.next
	want, _ := e.Range()
	if e.Plugin.HandedOver {
		want = e.Plugin.Initial
	}
	switch {
	case p.Effect != predict.Starts:
	case e.Live == nil && e.Replaces != nil && p.Count < e.Referenced && !e.Git.Is(0):
		has, enough := pods(e.Referenced), fmt.Sprintf("replicas: %d", e.Referenced)
		if e.Assumed {
			has, enough = "as many as "+has, "as many replicas as the Deployment has now"
		}
		fix := "For this one release, give the Rollout " + enough
		if e.Plugin.Used && !e.Disabled() && !e.Guards.Keep {
			fix += ", and the annotation " + disabledAnnotation
		}
		e.report(everywhere(RolloutStartsLow), Finding{
			Severity: Error, fallsTo: p.Count,
			Message:     fmt.Sprintf("The Rollout is new, and starts with %s. It replaces %s, which has %s.", pods(p.Count), shortName(*e.Replaces), has),
			Consequence: fmt.Sprintf("Once the Rollout is healthy it takes the Deployment to 0, which leaves %s until the autoscaler acts.", pods(p.Count)),
		}, says(fix+". "+or(installWebhook)+"."))
	case p.Count == predict.DefaultCount && want > p.Count && p.Cause != predict.GitSets:
		fix := "If it takes traffic at once, as after a rename, give it replicas, and protect the count in the way that check then advises."
		if e.Plugin.HandedOver {
			fix = "If it takes traffic at once, as after a rename, give it replicas and the annotation " + disabledAnnotation +
				" for this one release. " + or(installGuard) + "."
		}
		e.report(everywhere(StartsAtOne), Finding{
			Message:     "The workload has no live count to keep, and is applied with no replicas.",
			Consequence: fmt.Sprintf("It starts with 1 pod instead of %d, until its autoscaler raises it.", want),
		}, says(fix))
	}
}

func (e *evaluation) staysAtZero() {
	claims := e.next.Claims
	if claims.Zero == "" || e.Parked() || e.LeavesZero() || !e.Autoscaled() && (claims.Zero == claim.ZeroByGit || !e.ZeroMustEnd(claims)) {
		return
	}
	least, _ := e.Range()
	start := e.kubectl("scale", fmt.Sprint("--replicas=", max(least, e.Plugin.Initial, 1)))
	f := Finding{Message: "The workload is at 0, set by " + claims.ZeroSetBy() + ", and nothing that scales it can leave zero."}
	stays := e.next.Count == 0 && e.next.Effect != predict.Unknown
	switch {
	case stays && e.ZeroMustEnd(claims):
		f.Severity, f.Consequence = Error, "The next sync leaves it at 0 pods, and so does every later one."
		e.report(everywhere(StaysAtZero), f, says(start))
	case stays:
		f.Consequence = "No sync ends that zero. If it is not meant, the workload is down."
		e.report(names{audit: StaysAtZero}, f, says(start))
	default:
		f.Consequence = "It has no pods until a sync starts it."
		e.report(names{audit: StaysAtZero}, f, says(start))
	}
}

// zeroComesBack is for a workload that starts while what took it to zero is still running.
func (e *evaluation) zeroComesBack() {
	writer := ""
	if e.next.Claims.Zero == claim.ZeroByRollouts && e.Policy().Prune(nil) != argocd.PruneFirst {
		writer = "The Rollout that replaced it"
	}
	for _, a := range e.Autoscalers {
		if a.Change == predict.Removed && a.Prune == argocd.PruneLast && a.Idles && (e.Assumed || e.next.Live == 0) {
			writer = shortName(a.Ref)
		}
	}
	if writer == "" || e.ZeroRule() == transform.ZeroKeep || e.Command == Audit {
		return
	}
	e.report(everywhere(StaysAtZero), Finding{
		Severity: Error, Message: writer + " is not pruned before the workload is applied, and can take it back to 0.",
		Consequence: "Nothing that scales it then can leave zero, so it has no pods until the next sync.",
	}, says("Sync a second time, once the prune is done. Or prune first, without PruneLast=true."))
}

func (e *evaluation) autoscalerLeaves() {
	for _, a := range e.Autoscalers {
		switch name := shortName(a.Ref); {
		case a.Change != predict.Removed:
		case a.Prune == argocd.PruneNever:
			f := Finding{Message: "Git no longer holds " + name + ", but it is not pruned.", Consequence: "It goes on setting the count, against whatever Git or another autoscaler sets."}
			e.report(everywhere(AutoscalerNotPruned), harm(e.next, f), says("Sync with pruning, or run: "+kubectl("delete", a.Ref)))
		case a.RestoresCount:
			e.countIsRestored(a)
		}
	}
}

// countIsRestored follows KEDA's controllers/keda/scaledobject_finalizer.go. That writes to /scale, which no guard
// sees, and may do so after the apply, whenever the prune began.
func (e *evaluation) countIsRestored(a predict.Autoscaler) {
	f := Finding{Severity: Error, Message: "This sync deletes " + shortName(a.Ref) + ", which has restoreToOriginalReplicaCount."}
	startedAtOne := e.Live != nil && predict.HandedOver(e.Live) && !e.KeepsCount()
	switch {
	case a.OriginalCount != nil && *a.OriginalCount < e.next.Count:
		f.Consequence = fmt.Sprintf("KEDA then sets the workload to %s, the count that it first saw.", pods(*a.OriginalCount))
	case a.OriginalCount == nil && (startedAtOne || e.Autoscaled()):
		f.Consequence = "KEDA then sets the workload to the count that it first saw. That is 1 pod if the workload was created with no replicas."
	default:
		return
	}
	e.report(everywhere(KEDARestoresCount), f, says("Set restoreToOriginalReplicaCount to false in one release, and remove the ScaledObject in the next."))
}

func (e *evaluation) deploymentIsRevived() {
	if e.ReplacedBy == nil || e.next.Cause != predict.GitSets || e.next.Count == 0 {
		return
	}
	e.report(everywhere(WorkloadRefRevived), Finding{
		Where:       AtReplicas,
		Message:     fmt.Sprintf("Git sets %s, but %s has replaced this Deployment, and takes it to 0 only during its first revision.", gitField(e.Git), shortName(*e.ReplacedBy)),
		Consequence: fmt.Sprintf("Every sync starts %s beside the Rollout's, and they get each new template with no canary.", pods(e.next.Count)),
	}, says("Once the Rollout is healthy, set the Deployment's replicas to 0 in Git."))
}

func (e *evaluation) respectMisfires() {
	switch {
	case !e.Policy().RespectIgnoreDifferences || !e.Ignored.ByPath:
	case e.Plugin.HandedOver:
		fix := "Remove spec.replicas from that rule, and run a full sync."
		if e.Policy().SelfHeal && !e.KeepsCount() {
			fix = "Turn self-heal off, because it skips the hook. Then remove spec.replicas from that rule, run a full sync, and turn self-heal on again."
		}
		e.report(everywhere(RespectWithPlugin), Finding{
			Where:       AtIgnoreDifferences,
			Message:     "The plugin hands the workload over, but an ignoreDifferences rule still covers its replicas, with " + argocd.OptionRespect + ".",
			Consequence: "Each sync puts back the claim that the hook clears, and takes away the pods that were added while it ran.",
		}, says(fix))
	case !e.Autoscaled() && e.Git.Value != nil && !e.ScaledDown && !e.Incomplete:
		e.report(everywhere(RespectFreezes), Finding{
			Where:       AtIgnoreDifferences,
			Message:     "No autoscaler is known to scale the workload, but an ignoreDifferences rule covers its replicas, with " + argocd.OptionRespect + ".",
			Consequence: "No sync changes its count, whatever Git says.",
		}, says("Limit the rule to the autoscaled workloads, by name. If something outside Git scales this one, annotate it "+
			transform.AnnotationMode+": "+transform.ModeEnabled+"."))
	}
}

func (e *evaluation) labelIsStranded() {
	if e.stranded() && !e.Plugin.HandedOver {
		e.report(everywhere(StrandedLabel), Finding{
			Message:     "The workload has left the plugin, but still has the label " + transform.LabelAutoscaled + ".",
			Consequence: "The guards go on acting on it, so Git cannot set it to 1 pod.",
		}, says(e.kubectl("label", transform.LabelAutoscaled+"-")))
	}
}

func (e *evaluation) targetIsShared() {
	if len(e.Scalers()) > 1 {
		e.report(everywhere(SharedTarget), Finding{
			Severity: Error, Where: AtLastAutoscaler, Message: e.scalerNames() + " each scale the workload.",
			Consequence: "They undo each other's counts, or stop, so it may not get the pods that it needs.",
		}, says("Keep one autoscaler. Point the others at their own workloads, or remove them."))
	}
}
