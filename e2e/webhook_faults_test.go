package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"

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
	o := tr.run()
	if o.verdict != syncFails {
		t.Errorf("the release should be refused: %v", o)
	}
	wantText(t, "the sync", o.op.String(), "would cut Deployment/web from 8 pods to 2")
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
