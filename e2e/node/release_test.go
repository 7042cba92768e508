//go:build long

package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// Git says 2. The strategy itself never takes a pod away, so any fall is the count's.
const manifests = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  strategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 50%%}}
  template:
    metadata: {labels: {app: web, version: %s}}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: registry.example.com/pause:v1
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 20
`

// The steps share one guest, in this order: once the webhook is installed, it would hide a fault of the hook.
func TestInstall(t *testing.T) {
	step := func(name string, do func(*testing.T)) {
		if !t.Run(name, do) {
			describe(t)
			t.FailNow()
		}
	}
	step("push the images", pushImages)
	step("add the sidecar", installSidecar)
	step("release through the plugin", releaseThroughPlugin)
	step("release through the webhook", releaseThroughWebhook)
}

func releaseThroughPlugin(t *testing.T) {
	app := newApp(t)
	app.scaleTo8("v1")
	ready, hook := app.release("v2", true)
	wantNoFall(t, ready)

	if hook == nil {
		t.Fatal("the hook had no pod")
	}
	if user := hook.Spec.SecurityContext.RunAsUser; hook.Status.Phase != corev1.PodSucceeded || hook.Spec.Containers[0].Image != image || user == nil || *user != hookUser {
		t.Fatalf("want a hook that succeeded in the image %s as user %d, got %v", image, hookUser, hook)
	}
	app.AwaitNoHook()
	app.AwaitStatus("Synced")
}

func releaseThroughWebhook(t *testing.T) {
	app := newApp(t)
	app.scaleTo8("v1")
	control, _ := app.release("v1", false)
	t.Logf("ready pods, with nothing of ours: %v", control)
	if slices.Min(control) != 2 {
		t.Fatal("the control did not fall to Git's 2, so this test would prove nothing")
	}

	installWebhook(t)
	app.scaleTo8("v1")
	rig.Await(t, "the webhook to answer through its Service", app.tryLowering)
	stop := app.keepTryingToLower()
	replica := strings.Fields(kubectl(t, "get", "pods", "--namespace=hpa-handover", "--output=jsonpath={.items[*].metadata.name}"))[0]
	kubectl(t, "delete", "--wait=false", "--namespace=hpa-handover", "pod/"+replica)
	ready, _ := app.release("v2", false)
	rig.Await(t, "the deleted replica to be gone", func(ctx context.Context) error {
		if _, err := cluster.Kube.CoreV1().Pods("hpa-handover").Get(ctx, replica, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return errors.Join(err, errors.New("it still exists"))
		}
		return nil
	})
	kubectl(t, "rollout", "status", "--timeout=15m", "--namespace=hpa-handover", "deployment/hpa-handover-webhook")
	stop()
	wantNoFall(t, ready)
	app.AwaitStatus("Synced")
}

func wantNoFall(t *testing.T, ready []int) {
	t.Helper()
	t.Logf("ready pods: %v", ready)
	if lowest := slices.Min(ready); lowest < 8 {
		t.Errorf("ready pods fell to %d, want at least 8 throughout", lowest)
	}
}

type webApp struct {
	*rig.App
	t   *testing.T
	web *rig.Workload
}

// newApp makes the first release, with nothing of ours, in a namespace that enforces restricted.
func newApp(t *testing.T) webApp {
	t.Helper()
	app := cluster.NewApp(t, rig.NoGuard)
	kubectl(t, "label", "namespace/"+app.Name, restricted)
	a := webApp{App: app, t: t, web: app.Workload("Deployment", "web")}
	a.release("v1", false)
	return a
}

func (a webApp) scaleTo8(version string) {
	a.t.Helper()
	pods := watchPods(a.t, a.Name)
	a.web.Scale(8)
	pods.await(a.t, 8, version)
}

// release syncs a version, and returns what the watch saw until it had rolled out at whatever count.
func (a webApp) release(version string, plugin bool) (ready []int, hook *corev1.Pod) {
	a.t.Helper()
	pods := watchPods(a.t, a.Name)
	release := rig.Release{Files: map[string]string{"web.yaml": fmt.Sprintf(manifests, version)}, Plugin: plugin}
	revision := a.Commit(release.Files)
	application := a.Application(release, revision)
	application["spec"].(map[string]any)["source"].(map[string]any)["repoURL"] = a.RepoURL()
	if operation := a.StartAs(application, release, revision)(); !operation.Succeeded() {
		a.t.Fatalf("the sync did not succeed: %v\nhook pods: %s", operation, a.HookMessages())
	}
	// After a fall to 1, the HPA raises the count to its minimum.
	return pods.await(a.t, max(a.web.Count(), 2), version)
}

// tryLowering asks, in a dry run, for what a release would write.
func (a webApp) tryLowering(ctx context.Context) error {
	result, err := a.Kube.AppsV1().Deployments(a.Name).Patch(ctx, "web", types.MergePatchType, []byte(`{"spec":{"replicas":2}}`),
		metav1.PatchOptions{FieldManager: "argocd-controller", DryRun: []string{metav1.DryRunAll}})
	if err == nil && *result.Spec.Replicas != 8 {
		return fmt.Errorf("the count would be %d", *result.Spec.Replicas)
	}
	return err
}

// keepTryingToLower covers the moments of a replica's end that the one real write does not meet.
func (a webApp) keepTryingToLower() (stop func()) {
	ctx, cancel := context.WithCancel(a.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		tries := 0
		for tick := time.Tick(500 * time.Millisecond); ctx.Err() == nil; <-tick {
			if err := a.tryLowering(ctx); err != nil && ctx.Err() == nil {
				a.t.Errorf("dry run %d, at %s: %v", tries, time.Now().Format(time.TimeOnly), err)
			}
			tries++
		}
		a.t.Logf("%d dry runs were made while the replica was replaced", tries)
	})
	stop = func() { cancel(); running.Wait() }
	a.t.Cleanup(stop)
	return stop
}
