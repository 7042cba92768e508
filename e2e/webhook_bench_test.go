package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// benchWrite is one kind of server-side apply, of a new image.
type benchWrite struct {
	name string
	// asked is the count in the manifest. With resizes it is 1 more in every other turn.
	asked   int64
	resizes bool
	// scaled has an HPA move the count before each write. handedOver gives the workload our label.
	scaled, handedOver bool
	// byOperator applies all but the selector under another name, and so is no deployer.
	byOperator bool
}

var benchWrites = []benchWrite{
	{name: "spared", asked: 2},
	{name: "called", asked: 2, resizes: true, byOperator: true},
	{name: "recorded", asked: 2, resizes: true},
	{name: "handed-over", asked: 1, scaled: true, handedOver: true},
	{name: "autoscaled", asked: 2, scaled: true},
}

// arm sends one kind of write to its own workloads, with the webhook or without.
type arm struct {
	benchWrite
	app     *rig.App
	guarded bool
	took    []time.Duration
}

const workloadsInArm = 50

func newArm(b *testing.B, w benchWrite, guard rig.Guard) *arm {
	a := &arm{benchWrite: w, app: cluster.NewApp(b, guard), guarded: guard != rig.NoGuard}
	for i := range workloadsInArm {
		name := fmt.Sprint("web-", i)
		a.apply(name, 0)
		if w.scaled {
			subject{app: a.app, kind: "Deployment", name: name}.autoscale("HorizontalPodAutoscaler", 0)
		}
	}
	return a
}

func (a *arm) apply(name string, turn int64) (asked, stored int64, took time.Duration) {
	asked = a.asked
	if a.resizes {
		asked += turn % 2
	}
	edits := []string{`"replicas": 2`, fmt.Sprint(`"replicas": `, asked), "web:1", fmt.Sprint("web:", turn)}
	if a.handedOver {
		edits = append(edits, `"labels": {"app.kub`, `"labels": {"hpa-handover/autoscaled": "true", "app.kub`)
	}
	manager := "argocd-controller"
	if a.byOperator && turn > 0 {
		manager, edits = "operator", append(edits, fmt.Sprintf(`"selector": {"matchLabels": {"app": %q}},`, name), "")
	}
	manifest := strings.NewReplacer(edits...).Replace(fmt.Sprintf(fleetDeployment, name))
	began := time.Now()
	after, err := cluster.Kube.AppsV1().Deployments(a.app.Name).Patch(a.app.T.Context(), name, types.ApplyPatchType, []byte(manifest),
		metav1.PatchOptions{FieldManager: manager, Force: new(true)})
	took = time.Since(began)
	rig.Check(a.app.T, err)
	return asked, int64(*after.Spec.Replicas), took
}

// turn releases each workload once. The webhook reports a write after it answers, so in blocks that work falls on its own arm.
func (a *arm) turn(turn int64) {
	live := 8 + turn%2
	for i := 0; a.scaled && i < workloadsInArm; i++ {
		a.app.Workload("Deployment", fmt.Sprint("web-", i)).Scale(live)
	}
	for i := range workloadsInArm {
		want, stored, took := a.apply(fmt.Sprint("web-", i), turn)
		if a.scaled && a.guarded {
			want = live
		}
		if stored != want {
			a.app.T.Fatalf("%s: the count is %d, want %d", a.name, stored, want)
		}
		a.took = append(a.took, took)
	}
}

func (a *arm) medianMilliseconds() float64 {
	return slices.Sorted(slices.Values(a.took))[len(a.took)/2].Seconds() * 1000
}

// BenchmarkWebhook times each kind of write with the webhook and without, beside 10,000 Deployments with an HPA each.
func BenchmarkWebhook(b *testing.B) {
	pauseControllers(b)
	var guarded, controls []*arm
	for _, w := range benchWrites {
		guarded, controls = append(guarded, newArm(b, w, rig.Webhook)), append(controls, newArm(b, w, rig.NoGuard))
	}
	for i := range fleetNamespaces {
		controls[0].app.CreateNamespace(fmt.Sprint("fleet-", i), nil)
	}
	for _, name := range []string{"%[1]q", `"%[1]s-canary"`} {
		createFleet(b, resourceOf("autoscaling/v2", "HorizontalPodAutoscaler"), strings.ReplaceAll(fleetHPA, "%[1]q", name))
		createFleet(b, resourceOf("apps/v1", "Deployment"), strings.ReplaceAll(fleetDeployment, "%[1]q", name))
	}
	ready, peak := startCold(b)

	for turn := int64(1); b.Loop(); turn++ {
		for i := range benchWrites {
			controls[i].turn(turn)
			guarded[i].turn(turn)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(controls[0].medianMilliseconds(), "unguarded-ms")
	for i, w := range benchWrites {
		b.ReportMetric(guarded[i].medianMilliseconds()/controls[i].medianMilliseconds(), w.name+"/unguarded")
	}
	b.ReportMetric(ready.Seconds(), "ready-s")
	b.ReportMetric(peak, "start-MiB")
	b.ReportMetric(rig.SharedWebhook.ResidentMiB(b), "serving-MiB")
}

// startCold starts a replica, and measures its memory until it has listed the workloads too, which follows readiness.
func startCold(b *testing.B) (ready time.Duration, peakMiB float64) {
	began := time.Now()
	cold := cluster.NewWebhook(b).Start(0)
	defer cold.Kill()
	rig.Await(b, "a new replica to be ready", cold.Ready)
	ready = time.Since(began)
	time.Sleep(10 * time.Second)
	return ready, cold.PeakMiB(b)
}
