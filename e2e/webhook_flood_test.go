package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// dryRunToOne returns the warnings of a deployer's write that lowers a Deployment's count.
func dryRunToOne(ctx context.Context, namespace, name string) (string, error) {
	result := cluster.Kube.AppsV1().RESTClient().Patch(types.MergePatchType).Namespace(namespace).Resource("deployments").Name(name).
		Param("dryRun", metav1.DryRunAll).Param("fieldManager", "helm").Body([]byte(`{"spec":{"replicas":1}}`)).Do(ctx)
	return fmt.Sprint(result.Warnings()), result.Error()
}

func keepsEight(ctx context.Context, namespace, name string) error {
	warnings, err := dryRunToOne(ctx, namespace, name)
	if err == nil && !strings.Contains(warnings, "at 8 replicas") {
		return errors.New("the webhook did not keep the count: " + warnings)
	}
	return err
}

// hugeDeployment makes an autoscaled Deployment of 1 MiB.
func hugeDeployment(app *rig.App, name string) {
	app.T.Helper()
	manifest := strings.NewReplacer(`"replicas": 2`, `"replicas": 8`, `"west"`, `"`+strings.Repeat("x", 1<<20)+`"`).Replace(fmt.Sprintf(fleetDeployment, name))
	app.Kubectl(manifest, "create", "-f", "-")
	app.Kubectl("", "autoscale", "deployment/"+name, "--min=1", "--max=20")
	awaitKnown(app, "deployment/"+name)
}

func wantPeakUnder(t *testing.T, r *rig.Replica, what string, limit float64) {
	t.Helper()
	peak := r.PeakMiB(t)
	t.Logf("%s: the replica's peak is %.0f MiB", what, peak)
	if peak > limit {
		t.Errorf("%s: the replica's peak is %.0f MiB, want at most %.0f", what, peak, limit)
	}
}

// The floods are not parallel, because they would starve the other tests.
func TestWebhookUnderATenantsLargeAutoscalers(t *testing.T) {
	hook := cluster.NewWebhook(t)
	watching := hook.Serve(0)
	app, _ := autoscaledApp(t, hook.Guard, kubectlApply(), 2)
	pauseControllers(t)
	hpas := cluster.Kube.AutoscalingV2().HorizontalPodAutoscalers(cluster.NewApp(t, hook.Guard).Name)
	for i := range 100 {
		hpa := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("large-", i)}}
		hpa.Spec.MaxReplicas = 2
		hpa.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: strings.Repeat("x", 1e6)}
		_, err := hpas.Create(t.Context(), hpa, metav1.CreateOptions{})
		rig.Check(t, err)
	}
	// The watch is in order, so this one comes after them all.
	subject{app: app, kind: "Deployment", name: "last"}.must(step{By: "argo", Replicas: new(int64(8))})
	app.Kubectl("", "autoscale", "deployment/last", "--min=1", "--max=20")
	awaitKnown(app, "deployment/last")
	wantPeakUnder(t, watching, "through the watch", 128)
	watching.Kill()

	listing := hook.Serve(0)
	awaitKnown(app, "deployment/last")
	wantPeakUnder(t, listing, "through the list", 128)
}

func TestWebhookUnderAFloodOfLargeReviews(t *testing.T) {
	// With Fail, a review that gets no answer is an error, and is not hidden by the backstop.
	hook := cluster.NewWebhook(t, func(w *registrationv1.MutatingWebhook) { w.FailurePolicy = new(registrationv1.Fail) })
	r := hook.Serve(0)
	neighbour, _ := autoscaledApp(t, hook.Guard, kubectlApply(), 2)
	tenant := cluster.NewApp(t, hook.Guard)
	hugeDeployment(tenant, "huge")
	defer tenant.Kubectl("", "delete", "deployment/huge")

	stop := keepChecking(t, func(int) error { return keepsEight(t.Context(), neighbour.Name, "web") })
	var flood sync.WaitGroup
	var kept atomic.Int32
	for range 100 {
		// On a busy machine some wait too long, and are shed.
		flood.Go(func() {
			if keepsEight(t.Context(), tenant.Name, "huge") == nil {
				kept.Add(1)
			}
		})
	}
	flood.Wait()
	stop()
	if kept.Load() == 0 {
		t.Error("no large review was answered")
	}
	wantPeakUnder(t, r, fmt.Sprintf("with %d of 100 answered", kept.Load()), 128)
}
