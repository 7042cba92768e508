package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// arm is one way of releasing the same workloads, which start at startCount.
type arm struct {
	name string
	app  *rig.App
	// counts returns what a turn asks for, and what must be stored.
	counts func(turn int64) (asked, stored int64)
	// autoscaled gives each workload an HPA. handedOver gives it our label.
	autoscaled, handedOver bool
	// byOperator applies all but the selector under another name, and so is no deployer.
	byOperator bool
	took       []time.Duration
}

const startCount = 100

// release is Argo CD's server-side apply of a new image.
func (a *arm) release(name string, turn, asked, want int64) time.Duration {
	manifest := strings.NewReplacer(`"replicas": 2`, fmt.Sprint(`"replicas": `, asked), "web:1", fmt.Sprint("web:", turn)).Replace(fmt.Sprintf(fleetDeployment, name))
	if a.handedOver {
		manifest = strings.Replace(manifest, `"labels": {`, `"labels": {"hpa-handover/autoscaled": "true", `, 1)
	}
	manager := "argocd-controller"
	if a.byOperator && turn > 0 {
		manager = "operator"
		manifest = strings.Replace(manifest, fmt.Sprintf(`"selector": {"matchLabels": {"app": %q}},`, name), "", 1)
	}
	began := time.Now()
	stored, err := cluster.Kube.AppsV1().Deployments(a.app.Name).Patch(a.app.T.Context(), name, types.ApplyPatchType, []byte(manifest),
		metav1.PatchOptions{FieldManager: manager, Force: new(true)})
	took := time.Since(began)
	if err != nil || int64(*stored.Spec.Replicas) != want {
		a.app.T.Fatalf("%s: %s does not have %d pods: %v", a.name, name, want, err)
	}
	return took
}

func (a *arm) medianMilliseconds() float64 {
	return slices.Sorted(slices.Values(a.took))[len(a.took)/2].Seconds() * 1000
}

// BenchmarkWebhook times writes beside 10,000 autoscaled Deployments.
func BenchmarkWebhook(b *testing.B) {
	const workloads = 50
	asks := func(asked int64) func(int64) (int64, int64) {
		return func(int64) (int64, int64) { return asked, startCount }
	}
	resizes := func(turn int64) (int64, int64) {
		count := startCount - 1 - turn%2
		return count, count
	}
	arms := []*arm{
		{name: "none", app: cluster.NewApp(b, rig.NoGuard), counts: asks(startCount), autoscaled: true},
		{name: "spared", app: cluster.NewApp(b, rig.Webhook), counts: asks(startCount), autoscaled: true},
		// The webhook is called, and changes nothing: what the call itself costs.
		{name: "allowed", app: cluster.NewApp(b, rig.Webhook), counts: resizes, byOperator: true},
		// It only records the new count.
		{name: "resized", app: cluster.NewApp(b, rig.Webhook), counts: resizes},
		{name: "handed-over", app: cluster.NewApp(b, rig.Webhook), counts: asks(1), handedOver: true},
		{name: "autoscaled", app: cluster.NewApp(b, rig.Webhook), counts: asks(2), autoscaled: true},
	}
	pauseControllers(b)
	for i := range fleetNamespaces {
		arms[0].app.CreateNamespace(fmt.Sprint("fleet-", i), nil)
	}
	hpas := resourceOf("autoscaling/v2", "HorizontalPodAutoscaler")
	for _, name := range []string{"%[1]q", `"%[1]s-canary"`} {
		createFleet(b, hpas, strings.ReplaceAll(fleetHPA, "%[1]q", name))
		createFleet(b, resourceOf("apps/v1", "Deployment"), strings.ReplaceAll(fleetDeployment, "%[1]q", name))
	}

	name := func(i int) string { return fmt.Sprint("web-", i) }
	for _, a := range arms {
		for i := range workloads {
			a.release(name(i), 0, startCount, startCount)
			if a.autoscaled {
				subject{app: a.app, kind: "Deployment", name: name(i)}.autoscale("HorizontalPodAutoscaler", startCount)
			}
		}
	}
	awaitKnown(arms[len(arms)-1].app, "deployment/"+name(workloads-1))

	began := time.Now()
	cold := cluster.NewWebhook(b).Start(0)
	var peak float64
	rig.Await(b, "a new replica to be ready", func(ctx context.Context) error {
		if _, err := cold.Metrics(ctx); err != nil {
			return err
		}
		err := cold.Ready(ctx)
		peak = max(peak, cold.ResidentMiB(b))
		return err
	})
	ready := time.Since(began)
	// It lists the workloads once it is ready.
	for range 50 {
		time.Sleep(200 * time.Millisecond)
		peak = max(peak, cold.ResidentMiB(b))
	}
	cold.Kill()

	for turn := int64(1); b.Loop(); turn++ {
		// The webhook sends its Events after it answers. In blocks, that work falls on its own arm.
		for _, a := range arms {
			asked, stored := a.counts(turn)
			for i := range workloads {
				a.took = append(a.took, a.release(name(i), turn, asked, stored))
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(arms[0].medianMilliseconds(), "none-ms")
	for _, a := range arms[1:] {
		b.ReportMetric(a.medianMilliseconds()/arms[0].medianMilliseconds(), a.name+"/none")
	}
	b.ReportMetric(ready.Seconds(), "ready-s")
	b.ReportMetric(peak, "start-MiB")
	b.ReportMetric(rig.SharedWebhook.ResidentMiB(b), "serving-MiB")
}
