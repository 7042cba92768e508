package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"sync"
	"testing"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// installation is a webhook with a namespace of its own, so that a test may harm its Secret and its Service.
type installation struct {
	*rig.OwnWebhook
	t    *testing.T
	home *rig.App
	// replicas are those that must be trusted.
	replicas []*rig.Replica
}

// installApart copies the stock Roles that keep returns true for, and binds them to the account that each replica runs as.
func installApart(t *testing.T, keep func(role string) bool) *installation {
	home := cluster.NewApp(t, rig.NoGuard)
	roles, err := cluster.Kube.RbacV1().Roles(rig.WebhookNamespace).List(t.Context(), metav1.ListOptions{})
	rig.Check(t, err)
	for _, role := range roles.Items {
		if keep(role.Name) {
			role.ObjectMeta = metav1.ObjectMeta{Name: role.Name}
			_, err := cluster.Kube.RbacV1().Roles(home.Name).Create(t.Context(), &role, metav1.CreateOptions{})
			rig.Check(t, err)
			home.Kubectl("", "create", "rolebinding", role.Name, "--role="+role.Name, "--serviceaccount="+rig.WebhookNamespace+":"+rig.WebhookName)
		}
	}
	home.Kubectl("", "create", "service", "externalname", rig.WebhookName, "--external-name=127.0.0.1")
	hook := cluster.NewWebhook(t, func(w *registrationv1.MutatingWebhook) {
		w.ClientConfig.Service.Namespace, w.ClientConfig.CABundle = home.Name, nil
	})
	return &installation{OwnWebhook: hook, t: t, home: home}
}

func everyRole(string) bool { return true }

func (i *installation) start(apiPort int, flags ...string) *rig.Replica {
	r := i.Start(apiPort, append(flags, "--namespace="+i.home.Name)...)
	i.replicas = append(i.replicas, r)
	return r
}

func (i *installation) awaitServing() {
	i.t.Helper()
	for _, r := range i.replicas {
		rig.Await(i.t, "a replica to be ready", r.Ready)
	}
	i.AwaitAnswer()
}

func (i *installation) host() string { return rig.WebhookName + "." + i.home.Name + ".svc" }

func (i *installation) configuration(ctx context.Context) (*registrationv1.MutatingWebhookConfiguration, error) {
	return cluster.Kube.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(ctx, string(i.Guard), metav1.GetOptions{})
}

func (i *installation) bundle() []byte {
	i.t.Helper()
	config, err := i.configuration(i.t.Context())
	rig.Check(i.t, err)
	return config.Webhooks[0].ClientConfig.CABundle
}

// setBundle sends the whole configuration, as a sync with Replace does.
func (i *installation) setBundle(bundle []byte) {
	i.t.Helper()
	rig.Await(i.t, "the configuration to be replaced", func(ctx context.Context) error {
		config, err := i.configuration(ctx)
		if err != nil {
			return err
		}
		config.Webhooks[0].ClientConfig.CABundle = bundle
		_, err = cluster.Kube.AdmissionregistrationV1().MutatingWebhookConfigurations().Update(ctx, config, metav1.UpdateOptions{})
		return err
	})
}

type secretData = map[string][]byte

// secret waits until the Secret holds a certificate.
func (i *installation) secret() (secret *corev1.Secret) {
	i.t.Helper()
	rig.Await(i.t, "the Secret to hold a certificate", func(ctx context.Context) (err error) {
		secret, err = cluster.Kube.CoreV1().Secrets(i.home.Name).Get(ctx, rig.WebhookName, metav1.GetOptions{})
		if err == nil && len(secret.Data["tls.crt"]) == 0 {
			return errors.New("it has none")
		}
		return err
	})
	return secret
}

func (i *installation) setSecret(data secretData) {
	i.t.Helper()
	secrets := cluster.Kube.CoreV1().Secrets(i.home.Name)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: rig.WebhookName}, Data: data}
	_, err := secrets.Update(i.t.Context(), secret, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = secrets.Create(i.t.Context(), secret, metav1.CreateOptions{})
	}
	rig.Check(i.t, err)
}

// handshake returns a replica's certificate, if the live caBundle verifies it.
func (i *installation) handshake(ctx context.Context, r *rig.Replica) ([]byte, error) {
	config, err := i.configuration(ctx)
	if err != nil {
		return nil, err
	}
	trust := trusting(config.Webhooks[0].ClientConfig.CABundle)
	trust.ServerName = i.host()
	conn, err := tls.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", r.Port), trust)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: conn.ConnectionState().PeerCertificates[0].Raw}), nil
}

func (i *installation) awaitServed(certificate []byte) {
	i.t.Helper()
	for _, r := range i.replicas {
		rig.Await(i.t, "a replica to serve the certificate", func(ctx context.Context) error {
			served, err := i.handshake(ctx, r)
			if err == nil && !bytes.Equal(served, certificate) {
				return errors.New("it serves another")
			}
			return err
		})
	}
}

// withNoGap checks that, from before a change until after it, every write keeps its count, and every replica is ready
// and passes a new handshake.
func (i *installation) withNoGap(change func()) {
	s := subject{app: cluster.NewApp(i.t, i.Guard), kind: "Deployment", name: "web"}
	s.must(step{By: "argo", Replicas: new(int64(8))})
	defer keepChecking(i.t, func(turn int) error {
		s.image = fmt.Sprint("web:", turn)
		if got, err := s.write(step{By: "argo-replace", ScaledBy: "external"}); got != 8 {
			return errors.Join(fmt.Errorf("a write left %d pods", got), err)
		}
		for _, r := range i.replicas {
			_, err := i.handshake(i.t.Context(), r)
			if err := errors.Join(err, r.Ready(i.t.Context())); err != nil {
				return err
			}
		}
		return nil
	})()
	change()
}

// keepChecking runs a check over and over, and once more after stop is called. Its first error fails the test.
func keepChecking(t *testing.T, check func(turn int) error) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for turn, last := 0, false; !last; turn++ {
			select {
			case <-done:
				last = true
			case <-time.After(50 * time.Millisecond):
			}
			if err := check(turn); err != nil {
				t.Errorf("turn %d: %v", turn, err)
				return
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

// certControllerSecret is what the releases that used cert-controller stored, with a certificate that has so long left.
// It follows CreateCACert and CreateCertPEM in
// https://github.com/open-policy-agent/cert-controller/blob/v0.16.0/pkg/rotator/rotator.go
func (i *installation) certControllerSecret(authorityLeft, servingLeft time.Duration) secretData {
	const usage = x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
	now, name := time.Now(), rig.WebhookName+"-ca"
	authority := &x509.Certificate{
		SerialNumber: big.NewInt(0), Subject: pkix.Name{CommonName: name, Organization: []string{"hpa-handover"}}, DNSNames: []string{name},
		NotBefore: now.Add(authorityLeft - 10*year - time.Hour), NotAfter: now.Add(authorityLeft),
		KeyUsage: usage | x509.KeyUsageCertSign, BasicConstraintsValid: true, IsCA: true,
	}
	serving := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: i.host()}, DNSNames: []string{i.host()},
		NotBefore: now.Add(servingLeft - year - time.Hour), NotAfter: now.Add(servingLeft),
		KeyUsage: usage, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, BasicConstraintsValid: true,
	}
	data := secretData{}
	var signer *rsa.PrivateKey
	for n, template := range []*x509.Certificate{authority, serving} {
		key, err := rsa.GenerateKey(rand.Reader, 2048)
		rig.Check(i.t, err)
		if signer == nil {
			signer = key
		}
		der, err := x509.CreateCertificate(rand.Reader, template, authority, key.Public(), signer)
		rig.Check(i.t, err)
		file := []string{"ca", "tls"}[n]
		data[file+".crt"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
		data[file+".key"] = pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	}
	return data
}

const year = 365 * 24 * time.Hour

func awaitNotReady(t *testing.T, r *rig.Replica, check string, reasons ...string) {
	t.Helper()
	rig.Await(t, "the replica to say why it is not ready", func(ctx context.Context) error {
		err := r.Passes(ctx, check)
		for _, reason := range reasons {
			if err == nil || !strings.Contains(err.Error(), reason) {
				return errors.Join(fmt.Errorf("the check %s does not say %q", check, reason), err)
			}
		}
		return nil
	})
	if r.Ready(t.Context()) == nil {
		t.Errorf("the replica is ready, though the check %s fails", check)
	}
}
