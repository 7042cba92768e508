package e2e

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

func TestWebhookRestartsWithAColdCache(t *testing.T) {
	t.Parallel()
	hook := cluster.NewWebhook(t)
	first := hook.Serve(0)
	app, web := autoscaledApp(t, hook.Guard, kubectlApply(), 2)
	first.Kill()

	listing, release := make(chan struct{}), make(chan struct{})
	markListing := sync.OnceFunc(func() { close(listing) })
	second := hook.Start(cluster.Proxy(t, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/horizontalpodautoscalers") {
			markListing()
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
		forward.ServeHTTP(w, r)
	}))
	rig.Await(t, "the replica to list the HPAs", func(ctx context.Context) error {
		select {
		case <-listing:
			return second.Healthy(ctx)
		default:
			return errors.New("it has not asked")
		}
	})
	if second.Ready(t.Context()) == nil {
		t.Error("the replica is ready, and knows no HPA")
	}
	close(release)
	rig.Await(t, "the replica to be ready", second.Ready)
	// Its very first answer must be right.
	kubectlApply()(app, bare(2, newImage))
	wantCount(t, web, 8)
}

func TestWebhookWatchCutAndResumed(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	before, cut := context.WithCancel(t.Context())
	hook := cluster.NewWebhook(t)
	hook.Serve(cluster.Proxy(t, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/horizontalpodautoscalers") {
			if down.Load() {
				http.Error(w, "cut", http.StatusServiceUnavailable)
				return
			}
			if before.Err() == nil {
				ctx, cancel := context.WithCancel(r.Context())
				defer context.AfterFunc(before, cancel)()
				r = r.WithContext(ctx)
			}
		}
		forward.ServeHTTP(w, r)
	}))
	apply := kubectlApply()
	app, web := autoscaledApp(t, hook.Guard, apply, 2)
	down.Store(true)
	cut()

	apply(app, bare(2, newImage))
	wantCount(t, web, 8)

	app.Kubectl("", "delete", "hpa/web")
	app.Kubectl("", "autoscale", "deployment/web", "--name=later", "--min=1", "--max=20")
	down.Store(false)
	awaitKnown(app, "deployment/web")
}

// The rig has KEDA's ScaledObject from the start, so this is the CRD of its HTTP add-on.
func TestWebhookPicksUpALaterCRD(t *testing.T) {
	t.Parallel()
	app := cluster.NewApp(t, rig.Webhook)
	kubectlApply()(app, bare(8, ""))
	app.Kubectl(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: httpscaledobjects.http.keda.sh}
spec:
  group: http.keda.sh
  scope: Namespaced
  names: {kind: HTTPScaledObject, plural: httpscaledobjects}
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, "create", "-f", "-")
	rig.Await(t, "the CRD to be served", func(context.Context) error {
		_, err := app.Try("---\n{apiVersion: http.keda.sh/v1alpha1, kind: HTTPScaledObject, metadata: {name: web}, spec: {scaleTargetRef: {name: web}}}",
			"kubectl", "-n", app.Name, "create", "-f", "-")
		return err
	})
	awaitKnown(app, "deployment/web")
	wantText(t, "the warning", kubectlApply()(app, bare(2, newImage)), "HTTPScaledObject/web scales it")
	wantCount(t, git2.in(app), 8)
}
