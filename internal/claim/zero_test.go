package claim

import (
	"slices"
	"testing"

	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Each pair of what set the zero, and what scales the workload after the release.
func TestWhoseZeroEnds(t *testing.T) {
	const byHand, keep, paused, external, start = "", transform.ZeroKeep, transform.ZeroPaused, transform.ZeroExternal, transform.ZeroStart
	type rules = []transform.ZeroRule
	const git0, git2, noCount = `{"spec":{"replicas":0}}`, `{"spec":{"replicas":2}}`, `{"spec":{}}`
	argo := entry(deployer.ArgoManager, "Update", "", clientSide)
	for name, c := range map[string]struct {
		live string
		// scaledBy is set if the last release handed it over.
		scaledBy string
		owner    ZeroOwner
		endsBy   rules
	}{
		"Git, client-side":                 {live(0, git0, argo), "", ZeroByGit, rules{byHand, paused, external, start}},
		"Git, server-side":                 {live(0, "", applied), "", ZeroByGit, rules{byHand, paused, external, start}},
		"Git, through Replace":             {live(0, "", entry("argocd-application-controller", "Update", "", countOnly)), "", ZeroByGit, rules{byHand, paused, external, start}},
		"KEDA, not yet adopted":            {live(0, git2, keda), "", ZeroByKEDA, rules{start}},
		"KEDA, copied by Respect":          {live(0, git0, applied, keda), "", ZeroByKEDA, rules{start}},
		"KEDA, in this source":             {live(0, noCount, keda), "ScaledObject/web", ZeroByKEDA, rules{external, start}},
		"KEDA, in another source":          {live(0, noCount, keda), transform.External, ZeroByKEDA, rules{start}},
		"KEDA, held by the keep guard":     {live(0, noCount, argo), "ScaledObject/web", ZeroByKEDA, rules{external, start}},
		"Argo Rollouts":                    {live(0, git2, entry(deployer.RolloutsManager, "Update", "", countOnly)), "", ZeroByRollouts, rules{paused, external, start}},
		"an HPA":                           {live(0, noCount, hpa), "HorizontalPodAutoscaler/web", ZeroByHPA, rules{paused, start}},
		"Flagger":                          {live(0, git0, flagger), "", ZeroByOther, nil},
		"a person, under KEDA":             {live(0, noCount, person), "ScaledObject/web", ZeroByOther, nil},
		"a person, held by the keep guard": {live(0, noCount, argo), "HorizontalPodAutoscaler/web", ZeroByOther, nil},
		"a scale, under KEDA":              {live(0, noCount), "ScaledObject/web", ZeroByKEDA, rules{external, start}},
		"a scale, under an HPA":            {live(0, noCount), "HorizontalPodAutoscaler/web", ZeroByScale, nil},
		"a scale, copied by Respect":       {live(0, git0), "", ZeroByScale, nil},
		"a scale, before adoption":         {live(0, git2), "", ZeroByScale, nil},
		"no zero":                          {live(8, git0, keda), "ScaledObject/web", "", nil},
	} {
		w := decode(t, []byte(c.live))
		if c.scaledBy != "" {
			w.Labels, w.Annotations[transform.AnnotationAutoscaler] = map[string]string{transform.LabelAutoscaled: "true"}, c.scaledBy
		}
		claims, err := Read(w)
		if err != nil || claims.Zero != c.owner {
			t.Errorf("%s: the zero is %q's, want %q's: %v", name, claims.Zero, c.owner, err)
		}
		if ends := claims.EndedBy(Release{Zero: start, NewAutoscaler: true}); ends != (len(c.endsBy) > 0 || c.owner == ZeroByScale && c.scaledBy == "") {
			t.Errorf("%s, under an HPA that is new: the zero ends: %t", name, ends)
		}
		for _, rule := range (rules{byHand, keep, paused, external, start}) {
			if got := claims.ZeroEnds(rule); got != slices.Contains(c.endsBy, rule) {
				t.Errorf("%s, under the rule %q: the zero ends: %t", name, rule, got)
			}
		}
	}
}
