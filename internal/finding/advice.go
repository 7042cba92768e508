package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v2/util/glob"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/internal/guard"
	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/transform"
)

const (
	disabledAnnotation = transform.AnnotationMode + ": " + transform.ModeDisabled
	installWebhook     = "install the webhook guard"
	installGuard       = "install the keep guard or the webhook guard"
)

func or(advice string) string { return "Or " + advice }

// protect lists the ways to keep this workload's count that work for its app, cheapest first.
func (e *evaluation) protect() string {
	switch {
	case e.Plugin.Used && e.Supported() && e.Disabled():
		return "Remove the annotation " + disabledAnnotation + "."
	case e.Plugin.Used && e.Supported() && slices.Contains(e.SyncOptions(), argocd.OptionReplace):
		return "Remove the workload's sync option " + argocd.OptionReplace + ", and the plugin will hand it over."
	case e.Plugin.Used && e.Supported() && e.Target != "":
		return fmt.Sprintf("Its source does not hold its autoscaler, so add %s to the plugin parameter targets.", e.Target)
	}
	var ways []string
	claimed := e.Assumed || e.Hookless.Cause == predict.StaleClaim
	switch {
	case !e.OtherDeployer:
		ways = []string{"add " + e.respectRule() + "." + e.addRespectOption(" Add")}
	case claimed:
		ways = []string{"run " + e.clearCommand() + ", and then delete replicas from the manifest before the next apply."}
	default:
		ways = []string{"delete replicas from the manifest before the next apply: nothing claims the count now."}
	}
	usable := e.Supported() && !e.Disabled()
	if usable && !e.Plugin.Used && e.AdoptCommand != "" {
		ways = append(ways, "switch the app to the plugin ("+e.AdoptCommand+").")
	}
	if usable && !e.UnderWebhook() {
		ways = append(ways, e.useWebhook()+".")
	}
	advice := capitalize(strings.Join(ways, " Or "))
	if claimed && e.Git.Value != nil && !e.OtherDeployer {
		advice += " Do not just delete the field: that cuts the workload to 1 pod."
	}
	return advice
}

// useWebhook is the way to bring the workload under the webhook.
func (e *evaluation) useWebhook() string {
	switch gap := e.Gap(); {
	case !e.Guards.Webhook:
		return installWebhook
	case gap == guard.UnknownDeployer:
		return "add its deployer's field manager to the webhook's --extra-deployers"
	case gap == guard.Covered:
		return "use a kind of workload that the webhook guards"
	default:
		return "have the webhook guard cover the workload: " + string(gap)
	}
}

// respectRule is the narrowest rule that covers the count.
func (e *evaluation) respectRule() string {
	return fmt.Sprintf("the rule {group: %q, kind: %q, name: %q, jsonPointers: [%s]} to the Application's spec.ignoreDifferences",
		e.Workload.Group, e.Workload.Kind, e.Workload.Name, argocd.ReplicasPointer)
}

// addRespectOption is empty if the app has the option already.
func (e *evaluation) addRespectOption(verb string) string {
	if e.Policy().RespectIgnoreDifferences {
		return ""
	}
	return verb + " " + argocd.OptionRespect + " to spec.syncPolicy.syncOptions." + e.freezeWarning()
}

// freezeWarning names what else the sync option would stop Git from changing: it applies to every rule of the app.
func (e *evaluation) freezeWarning() string {
	if e.App == nil || e.Policy().RespectIgnoreDifferences {
		return ""
	}
	var frozen []string
	for _, ref := range e.Frozen {
		frozen = append(frozen, "the replicas of "+shortName(ref))
	}
	for _, rule := range slices.Concat(e.App.IgnoreDifferences, e.App.GlobalRules) {
		for _, path := range slices.Concat(rule.JSONPointers, rule.JQPathExpressions) {
			if !argocd.EndsInReplicas(path) && !strings.HasPrefix(strings.TrimLeft(path, "/."), "status") {
				frozen = append(frozen, path+" of "+rule.Kind)
			} else if e.Inferred && rule.Name == "" && argocd.EndsInReplicas(path) {
				frozen = append(frozen, "the replicas of any "+rule.Kind+" with no autoscaler")
			}
		}
	}
	if len(frozen) == 0 {
		return ""
	}
	const shown = 5
	if len(frozen) > shown {
		frozen = append(frozen[:shown], fmt.Sprint(len(frozen)-shown, " more"))
	}
	return " That option would also stop every sync from changing " + list(frozen) + ", so first take out of the rules what Git must still set."
}

// nearMiss says why a rule that was meant for the workload's count does not cover it. A rule for another workload
// is no miss.
func (e *evaluation) nearMiss() (fault, fix string) {
	const byPath = "write jsonPointers: [" + argocd.ReplicasPointer + "]"
	switch {
	case e.App == nil || e.Ignored.ByPath:
		return "", ""
	case e.Ignored.Any():
		if writer := e.untrustedWriter(); writer != "" {
			return "it goes by field manager, and " + writer, byPath + " and name: " + e.Workload.Name + " in place of managedFieldsManagers"
		}
		return "", ""
	}
	switch rule, ref := e.MeantRule, e.Workload; {
	case rule == nil:
		return "", ""
	case !glob.Match(rule.Group, ref.Group) && rule.Group == "":
		return "it has no group, which means the core group", "write group: " + ref.Group
	case !glob.Match(rule.Group, ref.Group):
		return fmt.Sprintf("its group is %q", rule.Group), fmt.Sprintf("write group: %q", ref.Group)
	case !glob.Match(rule.Kind, ref.Kind):
		return fmt.Sprintf("its kind is %q", rule.Kind), "write kind: " + ref.Kind
	case rule.Name != "" && rule.Name != ref.Name:
		return fmt.Sprintf("its name is %q, and a name must be exact", rule.Name), "write name: " + ref.Name
	case rule.Namespace != "" && rule.Namespace != ref.Namespace:
		return fmt.Sprintf("its namespace is %q", rule.Namespace), "write namespace: " + ref.Namespace
	}
	return "its path does not lead to spec.replicas", byPath
}

// untrustedWriter says which scaler of the workload a rule by manager leaves out.
func (e *evaluation) untrustedWriter() string {
	for _, p := range e.UnderRespect {
		if i := slices.IndexFunc(p.Claims.Owners, func(o claim.Owner) bool { return !deployer.ArgoCD.Managers.Has(o.Manager) }); p.SetsCount() && i >= 0 {
			return "does not trust " + p.Claims.Owners[i].Manager
		} else if p.SetsCount() && p.Live == 0 {
			return "a count that is scaled to 0 has none"
		}
	}
	return ""
}

// clearClaim is the fix for a claim that a sync would drop.
func (e *evaluation) clearClaim() string {
	guard := " " + or(installGuard) + "."
	switch {
	case e.Inferred:
		return "Clear the claim: " + command("hpa-handover", "audit", "-n", e.Workload.Namespace, "--fix")
	case e.Next.SelfHeal && e.Assumed:
		return "Turn self-heal off until a full sync has run." + guard
	case e.Next.SelfHeal:
		return "Before self-heal runs, run " + e.clearCommand() + "." + guard
	case e.Plugin.HandedOver:
		return `Remove the plugin parameter hook: "false" for this release.` + guard
	case !e.Autoscaled():
		return "Keep replicas in Git. If something outside Git scales the workload, annotate it " + transform.AnnotationMode + ": " + transform.ModeEnabled + ", and check again."
	case e.Plugin.Used && e.Supported():
		return e.protect()
	}
	// A parent or an ApplicationSet may update the Application only after the app has synced the commit.
	return "Leave the manifest as it was, and protect the count first. " + e.protect() + " Take replicas out in a later change, once that has synced."
}

func (e *evaluation) turnHookOff() string {
	const hookOff = `set the plugin parameter hook to "false"`
	if e.KeepsCount() {
		return hookOff
	}
	return installGuard + ", and " + hookOff
}

func (e *evaluation) clearCommand() string {
	ref := e.Workload
	ref.Namespace = ""
	if e.Workload.Namespace == "" {
		return command("hpa-handover", "clear", ref.String())
	}
	return command("hpa-handover", "clear", "-n", e.Workload.Namespace, ref.String())
}

func (e *evaluation) kubectl(verb string, args ...string) string {
	return kubectl(verb, e.Workload, args...)
}

func (e *evaluation) appArgument() string { return cmp.Or(e.AppName, "APP") }
