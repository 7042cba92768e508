package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// lifeChange is something that happens to Deployment/web in the course of its life.
type lifeChange struct {
	// id names the subtest, and name the row in docs/measurements.md.
	id, name string
	// first is deployed before the watch begins. Then an HPA writes each of scaled. KEDA acts by itself, on a load of live pods.
	first  commit
	scaled []int64
	// commits are the change.
	commits []commit
	// slow makes the change's pods take slowStart to be ready.
	slow bool

	// live is the count before the change, and right the count after it. Nothing may come between them.
	live, right int64
	// hidden is set if the diff rule keeps Argo CD from seeing the change.
	hidden bool
	// unguarded is the first count that follows live with no product. It is live under the deployers of spared.
	unguarded int64
	spared    []string
	// sample names the deployers that make e2e runs the change under.
	sample []string
}

var (
	hpaWeb        = autoscalerInGit{name: "web"}
	hpaPrunedLast = autoscalerInGit{name: "web", annotations: "argocd.argoproj.io/sync-options: PruneLast=true"}
	kedaWeb       = autoscalerInGit{name: "web", keda: true}
	kedaNextWave  = autoscalerInGit{name: "web", keda: true, annotations: `argocd.argoproj.io/sync-wave: "1"`}
)

var lifeChanges = []lifeChange{
	{
		id: "release", name: "A release",
		first: commit{replicas: 2, autoscaler: hpaWeb}, scaled: []int64{8},
		commits: []commit{{replicas: 2, autoscaler: hpaWeb, image: newImage}},
		live:    8, right: 8, unguarded: 2,
		sample: []string{"argo", "argo-server-side-diff", "flux"},
	},
	{
		id: "drop-field", name: "Drop the field",
		first: commit{replicas: 2, autoscaler: hpaWeb}, scaled: []int64{8},
		commits: []commit{{replicas: noCount, autoscaler: hpaWeb, image: newImage}},
		live:    8, right: 8, unguarded: 1,
		// The HPA has taken the field from whoever applied it server-side.
		spared: []string{"argo-server-side", "kubectl-server-side", "helm4", "flux"},
		sample: []string{"argo-replace"},
	},
	{
		id: "add-hpa", name: "Add an HPA and drop the field",
		first:   commit{replicas: 5},
		commits: []commit{{replicas: noCount, autoscaler: hpaWeb, image: newImage}},
		live:    5, right: 5, unguarded: 1,
		sample: []string{"helm3"},
	},
	{
		id: "rename-hpa", name: "Rename the HPA",
		first: commit{replicas: 2, autoscaler: hpaWeb}, scaled: []int64{8},
		commits: []commit{{replicas: 2, autoscaler: autoscalerInGit{name: "renamed"}, image: newImage}},
		live:    8, right: 8, unguarded: 2,
		sample: []string{"argo-server-side"},
	},
	{
		id: "swap-for-keda", name: "Swap the HPA for KEDA",
		first: commit{replicas: 2, autoscaler: hpaWeb}, scaled: []int64{8},
		commits: []commit{{replicas: 2, autoscaler: kedaWeb, image: newImage}},
		live:    8, right: 8, unguarded: 2,
	},
	{
		id: "swap-for-keda-slowly", name: "The same, with KEDA in the next wave and a 70 s rollout",
		first: commit{replicas: 2, autoscaler: hpaWeb}, scaled: []int64{8},
		commits: []commit{{replicas: 2, autoscaler: kedaNextWave, image: newImage}}, slow: true,
		live: 8, right: 8, unguarded: 2,
	},
	{
		id: "keda-idles", name: "A release while KEDA idles",
		first:   commit{replicas: 2, autoscaler: kedaWeb},
		commits: []commit{{replicas: 2, autoscaler: kedaWeb, image: newImage}},
		live:    0, right: 0, unguarded: 2,
	},
	{
		id: "below-git", name: "A release after the HPA went below Git's count",
		first: commit{replicas: 5, autoscaler: hpaWeb}, scaled: []int64{3},
		commits: []commit{{replicas: 5, autoscaler: hpaWeb, image: newImage}},
		live:    3, right: 3, unguarded: 5,
		sample: []string{"kubectl"},
	},
	{
		id: "remove-hpa", name: "Remove the HPA (`PruneLast`), and set a count",
		first: commit{replicas: 2, autoscaler: hpaPrunedLast}, scaled: []int64{8},
		commits: []commit{{replicas: 3, image: newImage}},
		live:    8, right: 3, unguarded: 3,
		sample: []string{"argo-respect", "helm4"},
	},
	{
		id: "remove-hpa-slowly", name: "The same, with a 70 s rollout",
		first: commit{replicas: 2, autoscaler: hpaPrunedLast}, scaled: []int64{8},
		commits: []commit{{replicas: 3, image: newImage}}, slow: true,
		live: 8, right: 3, unguarded: 3,
	},
	{
		id: "resize-later", name: "Remove the HPA; a later commit only resizes",
		// The HPA comes back to Git's count, and owns it.
		first: commit{replicas: 2, autoscaler: hpaWeb}, scaled: []int64{3, 2},
		commits: []commit{{replicas: 2}, {replicas: 6}},
		live:    2, right: 6, unguarded: 6,
		sample: []string{"argo-out-of-sync-only"},
	},
	{
		id: "resize-to-one", name: "No autoscaler; resize to one",
		first:   commit{replicas: 5},
		commits: []commit{{replicas: 1}},
		live:    5, right: 1, unguarded: 1,
		sample: []string{"flux"},
	},
	{
		id: "only-raise", name: "A commit only raises the count",
		first: commit{replicas: 2, autoscaler: hpaWeb}, scaled: []int64{8},
		commits: []commit{{replicas: 12, autoscaler: hpaWeb}},
		live:    8, right: 12, unguarded: 12, hidden: true,
		sample: []string{"argo"},
	},
	{
		id: "only-park", name: "A commit only parks it",
		first: commit{replicas: 2, autoscaler: hpaWeb}, scaled: []int64{8},
		commits: []commit{{replicas: 0, autoscaler: hpaWeb}},
		live:    8, right: 0, unguarded: 0, hidden: true,
		sample: []string{"argo-server-side-diff", "kubectl-server-side"},
	},
}

func (c lifeChange) last() commit { return c.commits[len(c.commits)-1] }

func (c lifeChange) needsKEDA() bool { return c.first.autoscaler.keda || c.last().autoscaler.keda }

// unguardedUnder is the first count that follows live with no product, or live if none does.
func (c lifeChange) unguardedUnder(d lifeDeployer) int64 {
	if slices.Contains(c.spared, d.id) {
		return c.live
	}
	return c.unguarded
}

// commit is what Git holds: Deployment/web, and perhaps an autoscaler.
type commit struct {
	replicas   int64
	image      string
	autoscaler autoscalerInGit
}

// autoscalerInGit is an HPA or a ScaledObject. The zero value is none.
type autoscalerInGit struct {
	name string
	keda bool
	// annotations is a flow mapping's content. Only Argo CD knows waves and PruneLast.
	annotations string
}

// resource names it for kubectl.
func (a autoscalerInGit) resource() string {
	if a.keda {
		return "scaledobject/" + a.name
	}
	return "hpa/" + a.name
}

func (c commit) imageOrFirst() string { return cmp.Or(c.image, "web:1") }

func (c commit) manifests(app *rig.App) string {
	spec := []string{
		"selector: {matchLabels: {app: web}}",
		"strategy: {rollingUpdate: {" + surge + "}}",
		fmt.Sprintf("template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: %q}]}}", c.imageOrFirst()),
	}
	if c.replicas != noCount {
		spec = append(spec, fmt.Sprint("replicas: ", c.replicas))
	}
	web := podSet{kind: "Deployment", name: "web"}
	documents := []string{flowDocument(web.ref(), "name: web", spec...)}

	metadata := "name: " + c.autoscaler.name
	if c.autoscaler.annotations != "" {
		metadata += ", annotations: {" + c.autoscaler.annotations + "}"
	}
	switch {
	case c.autoscaler.keda:
		documents = append(documents, flowDocument("apiVersion: keda.sh/v1alpha1, kind: ScaledObject", metadata,
			web.target(), "minReplicaCount: 0, maxReplicaCount: 20, pollingInterval: 10, cooldownPeriod: 1",
			fmt.Sprintf(`triggers: [{type: metrics-api, metadata: {url: %q, valueLocation: load, targetValue: "1"}}]`, app.LoadURL())))
	case c.autoscaler.name != "":
		// With no metrics and this range, the real controller never writes a count, and so cannot mend a cut.
		documents = append(documents, flowDocument("apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler", metadata,
			web.target(), "minReplicas: 1, maxReplicas: 20"))
	}
	return strings.Join(documents, "")
}

func (c commit) files(app *rig.App) map[string]string {
	return map[string]string{"app.yaml": c.manifests(app)}
}
