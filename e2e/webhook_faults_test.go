package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

const webhookHost = rig.WebhookName + "." + rig.WebhookNamespace + ".svc"

func TestWebhookBothReplicasDown(t *testing.T) {
	t.Parallel()
	hook := cluster.NewWebhook(t)
	first, second := hook.Serve(0), hook.Serve(0)
	tr := prepare(t, row(1), approach{guard: hook.Guard})
	first.Kill()
	second.Kill()
	if o := tr.run(); o.verdict != "8→2" || !o.op.Succeeded() {
		t.Errorf("the release should go out as with no guard: %v", o)
	}
	// The alert in docs/webhook.md reads this.
	wantText(t, "the API server's metrics", cluster.Must(t, "", "kubectl", "get", "--raw=/metrics"),
		`apiserver_admission_webhook_fail_open_count{name="`+webhookHost+`"`)
}

func TestWebhookReplicaKilledMidSync(t *testing.T) {
	t.Parallel()
	hook := cluster.NewWebhook(t)
	// The API server is connected to the first.
	first, second := hook.Serve(0), hook.Serve(0)
	tr := prepare(t, row(10), approach{guard: hook.Guard})
	cluster.Node.Intercept(tr.app.Name, func(*rig.Container) corev1.ContainerState {
		first.Kill()
		return rig.Exited(0, "")
	})
	if o := tr.run(); o.verdict != right {
		t.Error(o)
	}
	log, err := second.Log()
	rig.Check(t, err)
	wantText(t, "the second replica's log", log, "kept Deployment/web at 8")
}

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

	// The cache cannot learn of this, and Git must still get the count back.
	app.Kubectl("", "delete", "hpa/web")
	apply(app, bare(2, "web:3"))
	wantCount(t, web, 2)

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

// trustOfAPIServer trusts what the API server trusts of the shared webhook.
func trustOfAPIServer(t *testing.T) *tls.Config {
	config, err := cluster.Kube.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(t.Context(), rig.WebhookNamespace, metav1.GetOptions{})
	rig.Check(t, err)
	return trusting(config.Webhooks[0].ClientConfig.CABundle)
}

func trusting(bundle []byte) *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	return &tls.Config{RootCAs: roots, ServerName: webhookHost}
}

// rotatesUnderLoad checks that every write keeps its count, and every handshake is trusted, until a new certificate is served.
func rotatesUnderLoad(t *testing.T, guard rig.Guard, port int, trust *tls.Config, rotate func()) {
	s := subject{app: cluster.NewApp(t, guard), kind: "Deployment", name: "web"}
	s.must(step{By: "argo", Replicas: new(int64(8))})
	served := func() *x509.Certificate {
		conn, err := tls.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port), trust)
		rig.Check(t, err)
		defer conn.Close()
		return conn.ConnectionState().PeerCertificates[0]
	}
	old, done := served(), make(chan struct{})
	var load sync.WaitGroup
	load.Go(func() {
		for i, last := 0, false; !last; i++ {
			select {
			case <-done:
				last = true
			default:
			}
			s.image = fmt.Sprint("web:", i)
			if got, err := s.write(step{By: "argo-replace", ScaledBy: "external"}); got != 8 {
				t.Errorf("write %d left %d pods: %v", i, got, err)
				return
			}
		}
	})
	defer load.Wait()
	defer close(done)
	rotate()
	rig.Await(t, "a new certificate", func(context.Context) error {
		if served().Equal(old) {
			return errors.New("the old one is served")
		}
		return nil
	})
}

func TestWebhookCertificateRotatedUnderLoad(t *testing.T) {
	t.Parallel()
	side(t, "its own", func(t *testing.T) {
		rotatesUnderLoad(t, rig.Webhook, rig.SharedWebhook.Port, trustOfAPIServer(t), func() {
			// A certificate that is missing is renewed like one that is about to expire.
			cluster.Must(t, "", "kubectl", "-n", rig.WebhookNamespace, "patch", "secret", rig.WebhookName, "-p", `{"data":{"tls.crt":null}}`)
		})
	})
	side(t, "from a folder", func(t *testing.T) {
		var pairs [2]map[string]string
		var bundle []byte
		for i := range pairs {
			certificate, key, err := cert.GenerateSelfSignedCertKey(webhookHost, nil, nil)
			rig.Check(t, err)
			pairs[i], bundle = map[string]string{"tls.crt": string(certificate), "tls.key": string(key)}, append(bundle, certificate...)
		}
		dir := t.TempDir()
		rig.Check(t, rig.WriteFiles(dir, pairs[0]))
		hook := cluster.NewWebhook(t, func(w *registrationv1.MutatingWebhook) { w.ClientConfig.CABundle = bundle })
		replica := hook.Serve(0, "--cert-dir="+dir)
		rotatesUnderLoad(t, hook.Guard, replica.Port, trusting(bundle), func() { rig.Check(t, rig.WriteFiles(dir, pairs[1])) })
	})
}

func TestWebhookRefusesABadReview(t *testing.T) {
	t.Parallel()
	client := http.Client{Transport: &http.Transport{TLSClientConfig: trustOfAPIServer(t), ForceAttemptHTTP2: true}}
	for name, c := range map[string]struct {
		body string
		code int32
	}{
		"no body":    {"", http.StatusBadRequest},
		"not JSON":   {`{"request": [`, http.StatusBadRequest},
		"no request": {`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}`, http.StatusBadRequest},
		"oversized":  {strings.Repeat(" ", 8<<20), http.StatusRequestEntityTooLarge},
	} {
		response, err := client.Post(fmt.Sprintf("https://127.0.0.1:%d/mutate", rig.SharedWebhook.Port), "application/json", strings.NewReader(c.body))
		rig.Check(t, err)
		var review admissionv1.AdmissionReview
		rig.Check(t, errors.Join(json.NewDecoder(response.Body).Decode(&review), response.Body.Close()))
		if got := review.Response; got.Allowed || got.Patch != nil || got.Result.Code != c.code {
			t.Errorf("%s: the answer is %v, want a refusal with %d", name, got, c.code)
		}
	}
	rig.Await(t, "the webhook to be ready still", rig.SharedWebhook.Ready)
}
