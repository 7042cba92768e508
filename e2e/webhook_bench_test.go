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

// BenchmarkWebhook times Argo CD's server-side apply of a new image, beside 10,000 HPAs. Each turn releases the same
// workloads with no webhook, with a count that the match conditions spare, and with one that the webhook keeps.
func BenchmarkWebhook(b *testing.B) {
	const workloads = 50
	arms := []struct {
		name  string
		app   *rig.App
		asked int64
		took  []time.Duration
	}{
		{name: "none", app: cluster.NewApp(b, rig.NoGuard), asked: 8},
		{name: "spared", app: cluster.NewApp(b, rig.Webhook), asked: 8},
		{name: "changed", app: cluster.NewApp(b, rig.Webhook), asked: 2},
	}
	pauseControllers(b)
	for i := range fleetNamespaces {
		arms[0].app.CreateNamespace(fmt.Sprint("fleet-", i), nil)
	}
	hpas := resourceOf("autoscaling/v2", "HorizontalPodAutoscaler")
	createFleet(b, hpas, fleetHPA)
	createFleet(b, hpas, strings.ReplaceAll(fleetHPA, "%[1]q", `"%[1]s-canary"`))

	turn := 0
	release := func(app *rig.App, i int, asked int64) time.Duration {
		name := fmt.Sprint("web-", i)
		manifest := strings.NewReplacer(`"replicas": 2`, fmt.Sprint(`"replicas": `, asked), "web:1", fmt.Sprint("web:", turn)).Replace(fmt.Sprintf(fleetDeployment, name))
		began := time.Now()
		stored, err := cluster.Kube.AppsV1().Deployments(app.Name).Patch(b.Context(), name, types.ApplyPatchType, []byte(manifest),
			metav1.PatchOptions{FieldManager: "argocd-controller", Force: new(true)})
		took := time.Since(began)
		if err != nil || *stored.Spec.Replicas != 8 {
			b.Fatalf("%s/%s does not have 8 pods: %v", app.Name, name, err)
		}
		return took
	}
	for _, arm := range arms {
		for i := range workloads {
			release(arm.app, i, 8)
			subject{app: arm.app, kind: "Deployment", name: fmt.Sprint("web-", i)}.autoscale("HorizontalPodAutoscaler", 8)
		}
	}
	awaitKnown(arms[2].app, fmt.Sprint("deployment/web-", workloads-1))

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
	cold.Kill()

	for b.Loop() {
		turn++
		// The webhook sends its Events after it answers. In blocks, that work falls on its own arm.
		for a := range arms {
			for i := range workloads {
				arms[a].took = append(arms[a].took, release(arms[a].app, i, arms[a].asked))
			}
		}
	}
	median := func(a int) float64 {
		return slices.Sorted(slices.Values(arms[a].took))[len(arms[a].took)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	for a, arm := range arms {
		if b.ReportMetric(median(a), arm.name+"-ms"); a > 0 {
			b.ReportMetric(median(a)/median(0), arm.name+"/none")
		}
	}
	b.ReportMetric(ready.Seconds(), "ready-s")
	b.ReportMetric(peak, "start-MiB")
	b.ReportMetric(rig.SharedWebhook.ResidentMiB(b), "serving-MiB")
}
