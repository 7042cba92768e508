package adopt

import (
	"fmt"
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/evidence"
	"github.com/hpa-handover/hpa-handover/internal/ignore"
	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/transform"
)

// compare asks the model about each autoscaled workload, before the change and after it. It refuses a change after
// which a sync would cut a workload that is handed over, or fail.
func (c *change) compare(chosen []int) error {
	for _, in := range c.instances {
		for i, s := range in.sources {
			for _, w := range s.workloads {
				if !w.Autoscaled() && w.Decision.Outcome != transform.Skipped {
					continue
				}
				if err := c.compareWorkload(in, w, slices.Contains(chosen, i)); err != nil {
					return fmt.Errorf("%s%w", c.inInstance(in), err)
				}
			}
		}
	}
	return nil
}

func (c *change) compareWorkload(in *instance, w *apps.Workload, chosen bool) error {
	last := evidence.Input(w, c.opts.Guards)
	next := last
	if chosen {
		next.Plugin = evidence.Plugin(w)
		next.Plugin.Hook, next.Plugin.FirstSync = !in.Sync.Replace, true
	}
	if next.Plugin.HandedOver {
		// The app's own rules are cut.
		next.Ignored = ignore.Replicas(&argocd.Application{GlobalRules: in.GlobalRules}, w.Ref(), w.Object)
	}
	last, before := last.AssumeWorst(last)
	next, after := next.AssumeWorst(last)
	if next.Plugin.HandedOver && (after.Effect == predict.Falls || after.Effect == predict.Fails) {
		return whyWorse(w.Ref(), after)
	}
	if next.Plugin.HandedOver && after.Cause == predict.Respect {
		c.warn("a rule in argocd-cm covers the replicas of %s, and undoes the hook; take replicas out of it, or remove %s", w.Ref(), argocd.OptionRespect)
	}
	say := c.tell
	if w.Decision.Outcome == transform.Skipped {
		say = c.warn
	}
	say("%s%s (each sync today: %s; afterwards: %s)", c.inInstance(in), w.Decision, last.Summary(before), next.Summary(after))
	return nil
}

func whyWorse(ref transform.Ref, after predict.Prediction) error {
	const guard = "install the keep guard or the webhook guard, and pass --guard"
	switch {
	case after.Cause == predict.HookRefuses:
		return fmt.Errorf(`its sync option %s makes the hook fail every sync; remove that option, or set the plugin parameter hook to "false"`, argocd.OptionReplace)
	case after.Method == argocd.Recreate:
		return fmt.Errorf("%s is deleted on every sync, by %s with %s, and the keep guard could give it only its starting count; "+
			"remove %[3]s, or use %s or the webhook guard", ref, argocd.OptionReplace, argocd.OptionForce, argocd.OptionRespect)
	}
	why := "the hook is off"
	if after.SelfHeal {
		why = "self-heal would sync the change without the hook"
	}
	return fmt.Errorf("a rule of ignoreDifferences has kept the live count of %s in last-applied, and %s, so dropping the rule would take "+
		"the count to 1; run hpa-handover clear on the workloads and drop the rule by hand before the next sync, or %s", ref, why, guard)
}
