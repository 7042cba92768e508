package e2e

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// autoscalerCRD is that of an autoscaler with a scaleTargetRef.
type autoscalerCRD struct{ group, kind string }

func (c autoscalerCRD) name() string { return strings.ToLower(c.kind) + "s." + c.group }

// apply stores the first version, and serves those that are named in served.
func (c autoscalerCRD) apply(t *testing.T, conversion string, served map[string]bool) {
	t.Helper()
	var versions []string
	for _, name := range []string{"v1alpha1", "v1"} {
		if on, listed := served[name]; listed {
			versions = append(versions, fmt.Sprintf("{name: %s, served: %t, storage: %t, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}",
				name, on, name == "v1alpha1"))
		}
	}
	cluster.Must(t, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s}
spec: {group: %s, scope: Namespaced, names: {kind: %s, plural: %ss}, conversion: %s, versions: [%s]}
`, c.name(), c.group, c.kind, strings.ToLower(c.kind), conversion, strings.Join(versions, ", ")), "kubectl", "apply", "--server-side", "-f", "-")
}

const noConversion = "{strategy: None}"

// scale gives a Deployment an autoscaler of the same name.
func (c autoscalerCRD) scale(app *rig.App, version, name string) {
	app.T.Helper()
	object := fmt.Sprintf(`{"apiVersion": "%s/%s", "kind": %q, "metadata": {"name": %q},
		"spec": {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": %[4]q}}}`, c.group, version, c.kind, name)
	path := fmt.Sprintf("/apis/%s/%s/namespaces/%s/%ss", c.group, version, app.Name, strings.ToLower(c.kind))
	rig.Await(app.T, "the CRD to be served", func(ctx context.Context) error {
		return app.Kube.Discovery().RESTClient().Post().AbsPath(path).SetHeader("Content-Type", "application/json").Body([]byte(object)).Do(ctx).Error()
	})
}

// awaitUnreadable waits for a value of the gauge, which is "" while the kind is not served.
func awaitUnreadable(t *testing.T, p rig.WebhookProcess, kind, want string) {
	t.Helper()
	rig.Await(t, "the gauge of "+kind, func(ctx context.Context) error {
		metrics, err := p.Metrics(ctx)
		_, rest, _ := strings.Cut(metrics, `hpa_handover_kind_unreadable{kind="`+kind+`"} `)
		if got, _, _ := strings.Cut(rest, "\n"); err == nil && got != want {
			return fmt.Errorf("it is %q, want %q", got, want)
		}
		return err
	})
}

func wantGuardedWithout(t *testing.T, hook *rig.OwnWebhook, r *rig.Replica, kind string) {
	t.Helper()
	awaitUnreadable(t, r.WebhookProcess, kind, "1")
	log, err := r.Log()
	rig.Check(t, err)
	wantText(t, "the log", log, "Cannot read a kind", kind)
	app, web := autoscaledApp(t, hook.Guard, kubectlApply(), 2)
	wantText(t, "the warning", kubectlApply()(app, bare(2, newImage)), "HorizontalPodAutoscaler/web scales it")
	wantCount(t, web, 8)
}

func TestWebhookWithNoRightToOneKind(t *testing.T) {
	t.Parallel()
	hook := cluster.NewWebhook(t)
	r := hook.Serve(cluster.Proxy(t, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/scaledobjects") {
			r.Header.Del("Authorization")
		}
		forward.ServeHTTP(w, r)
	}))
	wantGuardedWithout(t, hook, r, "ScaledObject.keda.sh")
}

// It is not parallel, because no other test could list the kind either.
func TestWebhookWithADeadConversionWebhook(t *testing.T) {
	const kind = "WatermarkPodAutoscaler.datadoghq.com"
	watermarks, app := autoscalerCRD{"datadoghq.com", "WatermarkPodAutoscaler"}, cluster.NewApp(t, rig.NoGuard)
	dead, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	rig.Check(t, dead.Close())
	watermarks.apply(t, noConversion, map[string]bool{"v1alpha1": true})
	watermarks.scale(app, "v1alpha1", "other")
	watermarks.apply(t, fmt.Sprintf(`{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://%s"}}}`, dead.Addr()),
		map[string]bool{"v1alpha1": false, "v1": true})
	repair := func() { watermarks.apply(t, noConversion, map[string]bool{"v1alpha1": true, "v1": true}) }
	defer repair()

	hook := cluster.NewWebhook(t)
	r := hook.Serve(0)
	wantGuardedWithout(t, hook, r, kind)
	repair()
	awaitUnreadable(t, r.WebhookProcess, kind, "0")
	awaitUnreadable(t, rig.SharedWebhook, kind, "0")
}

func TestWebhookKnowsAnAutoscalerWhileItsCRDChangesVersion(t *testing.T) {
	t.Parallel()
	multidims, app := autoscalerCRD{"autoscaling.gke.io", "MultidimPodAutoscaler"}, cluster.NewApp(t, rig.Webhook)
	// add proves that the webhook has caught up with the CRD.
	add := func(version, name string) {
		subject{app: app, kind: "Deployment", name: name}.must(step{By: "argo", Replicas: new(int64(8))})
		multidims.scale(app, version, name)
		awaitKnown(app, "deployment/"+name)
	}
	multidims.apply(t, noConversion, map[string]bool{"v1alpha1": true})
	add("v1alpha1", "web")

	defer keepChecking(t, func(int) error {
		warnings, err := dryRunToOne(t.Context(), app.Name, "web")
		if err == nil && !strings.Contains(warnings, "MultidimPodAutoscaler/web scales it") {
			return errors.New("the webhook does not know the autoscaler: " + warnings)
		}
		return err
	})()
	multidims.apply(t, noConversion, map[string]bool{"v1alpha1": true, "v1": true})
	add("v1", "gained")
	multidims.apply(t, noConversion, map[string]bool{"v1alpha1": false, "v1": true})
	add("v1", "lost")
}
