package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"sync"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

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
