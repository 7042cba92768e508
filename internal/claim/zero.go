package claim

import (
	"slices"
	"strconv"

	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/transform"
)

// ZeroOwner is who set a workload's count to 0. deploy/guard/keep/policy.yaml repeats this file in CEL.
type ZeroOwner string

// The owners.
const (
	ZeroByGit      ZeroOwner = "git"
	ZeroByKEDA     ZeroOwner = "keda"
	ZeroByRollouts ZeroOwner = "rollouts"
	// ZeroByHPA is an HPA with minReplicas: 0.
	ZeroByHPA ZeroOwner = "hpa"
	// ZeroByScale is a write to the scale subresource, with no sign of whose it was. A Scale omits a count of 0, so
	// such a write leaves the field with no owner, whether it is KEDA's, a downscaler's or a person's.
	ZeroByScale ZeroOwner = "scale"
	// ZeroByOther is Flagger, or a person or a downscaler who wrote to the workload itself.
	ZeroByOther ZeroOwner = "other"
)

// ZeroEnds reports whether a release under the rule must start the workload, as far as the workload itself shows.
func (c Claims) ZeroEnds(rule transform.ZeroRule) bool { return c.EndedBy(Release{Zero: rule}) }

// EndedBy reports whether a release must start the workload.
func (c Claims) EndedBy(next Release) bool {
	switch rule := next.Zero; c.Zero {
	case ZeroByScale:
		// A zero from before its autoscaler is taken for that of whatever scaled the workload then.
		return rule == transform.ZeroStart && next.NewAutoscaler && !c.wasHPA
	case ZeroByGit:
		return rule != transform.ZeroKeep
	case ZeroByKEDA:
		return rule == transform.ZeroStart || rule == transform.ZeroExternal && c.wasKEDA
	case ZeroByRollouts:
		return rule == transform.ZeroStart || rule == transform.ZeroPaused || rule == transform.ZeroExternal
	case ZeroByHPA:
		return rule == transform.ZeroStart || rule == transform.ZeroPaused
	}
	return false
}

// ZeroSetBy names the writer of a zero, for people.
func (c Claims) ZeroSetBy() string {
	names := map[ZeroOwner]string{
		ZeroByGit: "Git", ZeroByKEDA: "KEDA", ZeroByRollouts: "Argo Rollouts", ZeroByHPA: "an HPA",
		ZeroByScale: "a write to its scale subresource, such as kubectl scale",
	}
	if name, ok := names[c.Zero]; ok {
		return name
	}
	if writer, ok := c.scaler(); ok {
		return "the field manager " + strconv.Quote(writer)
	}
	return "an unknown writer"
}

// zeroOwner goes by managedFields first. RespectIgnoreDifferences copies a live zero into the manifest, so a zero in
// last-applied proves nothing; but a write that changes no value leaves the owners of the field as they are.
func (c Claims) zeroOwner(w *Workload) ZeroOwner {
	writer, found := c.scaler()
	switch {
	case writer == deployer.RolloutsManager:
		return ZeroByRollouts
	case writer == deployer.HPAManager:
		return ZeroByHPA
	// The webhook keeps a zero only for an autoscaler that will scale up from it.
	case deployer.Autoscalers.Has(writer), writer == deployer.OwnManager:
		return ZeroByKEDA
	case found:
		return ZeroByOther
	// With our label, a deployer's entry is no proof: it gets the field whenever the keep guard holds a zero.
	case slices.Contains(c.Owners, ArgoApply), !w.Labelled() && len(c.Owners) > 0:
		return ZeroByGit
	case c.wasKEDA:
		return ZeroByKEDA
	case c.wasHPA && w.Annotations[transform.AnnotationAtZero] == string(transform.ZeroKeep):
		return ZeroByHPA
	case len(c.Owners) == 0:
		return ZeroByScale
	}
	return ZeroByOther
}

// scaler returns the first owner of the count that is no deployer.
func (c Claims) scaler() (manager string, found bool) {
	if i := slices.IndexFunc(c.Owners, func(o Owner) bool { return !c.isDeployer(o) }); i >= 0 {
		return c.Owners[i].Manager, true
	}
	return "", false
}

// isDeployer reports whether the owner writes manifests, and so speaks for Git. The hook may own last-applied under
// the webhook's name.
func (c Claims) isDeployer(o Owner) bool { return o != Ours && slices.Contains(c.deployers, o) }

func isZero(n *int64) bool { return n != nil && *n == 0 }
