package e2e

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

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

func TestWebhookSecretHealsWithNoGap(t *testing.T) {
	t.Parallel()
	i := installApart(t, everyRole)
	// Both start at once, and with no Secret.
	i.start(0)
	i.start(0)
	i.awaitServing()
	first := i.secret().Data
	i.awaitServed(first["tls.crt"])
	wantFirst := func(after string) {
		t.Helper()
		if !maps.EqualFunc(i.secret().Data, first, bytes.Equal) {
			t.Errorf("after %s the Secret holds something else", after)
		}
	}

	i.withNoGap(func() {
		i.setSecret(nil)
		wantFirst("it was emptied")
		i.home.Kubectl("", "delete", "secret", rig.WebhookName)
		wantFirst("it was deleted")

		replacement := i.certControllerSecret(10*year, year)
		i.setSecret(replacement)
		i.awaitServed(replacement["tls.crt"])
		if !bytes.Equal(i.bundle(), slices.Concat(first["ca.crt"], replacement["ca.crt"])) {
			t.Error("the caBundle should have the old CA, and then the new one")
		}
	})

	// A sync of the webhook's own app with Replace.
	last := i.secret().Data
	i.setSecret(nil)
	i.setBundle(nil)
	i.awaitServed(last["tls.crt"])
	i.awaitServing()
	if !bytes.Equal(i.secret().Data["ca.crt"], last["ca.crt"]) || !bytes.Equal(i.bundle(), last["ca.crt"]) {
		t.Error("a sync with Replace changed the CA")
	}
}

func TestWebhookKeepsAndRenewsTheSecretOfCertController(t *testing.T) {
	t.Parallel()
	i := installApart(t, everyRole)
	old := i.certControllerSecret(10*year, year)
	i.setSecret(old)
	i.setBundle(old["ca.crt"])
	version := i.secret().ResourceVersion
	i.start(0)
	i.start(0)
	i.awaitServing()
	i.awaitServed(old["tls.crt"])
	if i.secret().ResourceVersion != version || !bytes.Equal(i.bundle(), old["ca.crt"]) {
		t.Fatal("the Secret or the caBundle was written")
	}

	i.withNoGap(func() {
		for _, c := range []struct {
			name    string
			aged    secretData
			keepsCA bool
		}{
			{"a certificate", i.certControllerSecret(9*year, 24*time.Hour), true},
			{"a CA", i.certControllerSecret(year, year), false},
		} {
			i.setSecret(c.aged)
			var renewed secretData
			rig.Await(t, c.name+" near its end to be renewed", func(context.Context) error {
				renewed = i.secret().Data
				if bytes.Equal(renewed["tls.crt"], c.aged["tls.crt"]) {
					return errors.New("the Secret has the old certificate")
				}
				return nil
			})
			i.awaitServed(renewed["tls.crt"])
			if bytes.Equal(renewed["ca.crt"], c.aged["ca.crt"]) != c.keepsCA {
				t.Errorf("the renewal of %s should keep the CA: %v", c.name, c.keepsCA)
			}
		}
	})
}

func TestWebhookIsNotReadyUntilItIsTrusted(t *testing.T) {
	t.Parallel()
	i := installApart(t, everyRole)
	var allowed atomic.Bool
	r := i.start(cluster.Proxy(t, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if !allowed.Load() && r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/mutatingwebhookconfigurations/") {
			r.Header.Del("Authorization")
		}
		forward.ServeHTTP(w, r)
	}))
	awaitNotReady(t, r, "trusted", "caBundle", "is empty", "forbidden")
	allowed.Store(true)
	i.awaitServing()

	config, err := i.configuration(t.Context())
	rig.Check(t, err)
	cluster.Must(t, "", "kubectl", "delete", "mutatingwebhookconfiguration", config.Name)
	awaitNotReady(t, r, "trusted", "MutatingWebhookConfiguration/"+config.Name+" does not exist")
	config.ObjectMeta, config.Webhooks[0].ClientConfig.CABundle = metav1.ObjectMeta{Name: config.Name}, nil
	_, err = cluster.Kube.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(t.Context(), config, metav1.CreateOptions{})
	rig.Check(t, err)
	i.awaitServing()
}

// The test does what cert-manager would.
func TestWebhookServesACertificateFromAFolder(t *testing.T) {
	t.Parallel()
	i := installApart(t, func(role string) bool { return !strings.HasSuffix(role, "-certificate") })
	first, second, dir := i.certControllerSecret(10*year, year), i.certControllerSecret(10*year, year), t.TempDir()
	write := func(data secretData) {
		rig.Check(t, rig.WriteFiles(dir, map[string]string{"tls.crt": string(data["tls.crt"]), "tls.key": string(data["tls.key"])}))
	}
	write(first)
	i.setBundle(second["ca.crt"])
	awaitNotReady(t, i.start(0, "--cert-dir="+dir), "trusted", "does not verify the certificate")
	i.setBundle(first["ca.crt"])
	i.awaitServing()

	both := slices.Concat(first["ca.crt"], second["ca.crt"])
	i.withNoGap(func() {
		write(second)
		i.setBundle(both)
		i.awaitServed(second["tls.crt"])
	})
	if !bytes.Equal(i.bundle(), both) {
		t.Error("the replica wrote the caBundle")
	}
}

// With the verb create on any name, the account could make a Secret that holds another account's token.
func TestWebhookCanCreateNoOtherSecret(t *testing.T) {
	t.Parallel()
	for _, verb := range [][]string{{"create"}, {"apply", "--server-side"}} {
		out := cluster.Run(t, "---\n{apiVersion: v1, kind: Secret, metadata: {name: other}}", "kubectl", append(verb,
			"--as=system:serviceaccount:"+rig.WebhookNamespace+":"+rig.WebhookName, "-n", rig.WebhookNamespace, "--dry-run=server", "-f", "-")...)
		wantText(t, "the answer to kubectl "+verb[0], out.Stderr, "forbidden")
	}
}
