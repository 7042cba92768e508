package trust

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

func wantReason(t *testing.T, k *Keeper, parts ...string) {
	t.Helper()
	err := k.Ready(nil)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the replica should not be ready, because of %q: %v", part, err)
		}
	}
}

func TestTwoReplicasThatStartAtOnceAgree(t *testing.T) {
	c := newCluster(t)
	empty := c.secret
	c.addReplica()
	_, late := c.addReplica()
	current := late.get
	late.get = func() (*corev1.Secret, bool) { return empty, true }
	c.pass(2, time.Second)
	late.get = current
	c.pass(2, time.Second)
	c.wantSettled()
	if roots := readBundle(c.bundle()); len(roots) != 1 {
		t.Errorf("the caBundle has %d roots, want 1", len(roots))
	}
}

func TestADamagedSecretGetsItsCABack(t *testing.T) {
	with := func(key, value string) func(*cluster) {
		return func(c *cluster) {
			data := maps.Clone(c.secret.Data)
			data[key] = []byte(value)
			c.setSecret(data)
		}
	}
	for name, damage := range map[string]func(*cluster){
		"deleted":                func(c *cluster) { c.secret = nil },
		"emptied":                func(c *cluster) { c.setSecret(nil) },
		"with no CA key":         with(authorityKeyKey, ""),
		"with a corrupt CA":      with(authorityCertKey, "corrupt"),
		"with no certificate":    with(corev1.TLSCertKey, ""),
		"with a corrupt key":     with(corev1.TLSPrivateKeyKey, "corrupt"),
		"with a CA that is none": func(c *cluster) { c.setSecret(identity{c.newIdentity().serving, c.newIdentity().serving}.data()) },
	} {
		t.Run(name, func(t *testing.T) {
			c := serving(t)
			authority, bundle := c.secret.Data[authorityCertKey], c.bundle()
			damage(c)
			c.passWithNoGap(15, time.Second)
			c.wantSettled()
			if !bytes.Equal(c.secret.Data[authorityCertKey], authority) || !bytes.Equal(c.bundle(), bundle) {
				t.Error("the CA has changed")
			}
		})
	}
}

func TestANewReplicaLeavesAnEmptiedSecretToThoseThatRemember(t *testing.T) {
	c := serving(t)
	authority := c.secret.Data[authorityCertKey]
	c.setSecret(nil)
	fresh, _ := c.addReplica()
	fresh.step(t.Context(), c.now)
	c.pass(2, time.Second)
	c.wantSettled()
	if !bytes.Equal(c.secret.Data[authorityCertKey], authority) {
		t.Error("the CA has changed")
	}
}

func TestAForcedReplaceCanCreateTheSecretItself(t *testing.T) {
	c := serving(t)
	c.secret = nil
	c.passWithNoGap(2, time.Second)
	if c.secret != nil {
		t.Error("the Secret was made again at once, so the deployer's create would fail")
	}
}

func TestAReplacedSecretsCAIsTrustedBeforeItIsServed(t *testing.T) {
	c := serving(t)
	replacement := c.newIdentity()
	c.setSecret(replacement.data())
	c.passWithNoGap(15, time.Second)
	c.wantSettled()
	if !replacement.isIn(c.secret.Data) || len(readBundle(c.bundle())) != 2 {
		t.Fatal("the Secret should be as it was written, and the caBundle should have both CAs")
	}
	c.passWithNoGap(12, time.Minute)
	if !bytes.Equal(c.bundle(), replacement.authority.certPEM) {
		t.Error("the old CA is still trusted")
	}
}

func TestThirtyYearsOfRenewalsLeaveNoGap(t *testing.T) {
	c := serving(t)
	authorities, certificates := map[string]bool{}, map[string]bool{}
	for range 30 * 12 {
		c.passWithNoGap(1, year/12)
		c.passWithNoGap(3, spreadTime)
		authorities[string(c.secret.Data[authorityCertKey])] = true
		certificates[string(c.served(c.replicas[0]).Raw)] = true
	}
	if len(authorities) != 5 || len(certificates) < 30 || len(readBundle(c.bundle())) != 1 {
		t.Errorf("there were %d CAs and %d certificates, and %d CAs are still trusted", len(authorities), len(certificates), len(readBundle(c.bundle())))
	}
}

func TestAnEmptiedBundleIsPutBackInOneStep(t *testing.T) {
	c := serving(t)
	c.setBundle(nil)
	c.setSecret(nil)
	c.replicas[0].step(t.Context(), c.now)
	c.wantTrusted(c.bundle())
}

func TestNotReady(t *testing.T) {
	t.Run("with no configuration", func(t *testing.T) {
		c := serving(t)
		c.config = nil
		c.pass(1, time.Second)
		wantReason(t, c.replicas[0], "MutatingWebhookConfiguration/guard does not exist")
		c.setBundle(nil)
		c.pass(2, time.Second)
		c.wantReady()
	})
	for resource, reason := range map[string]string{"mutatingwebhookconfigurations": "caBundle of " + host + " is empty", "secrets": "no certificate"} {
		t.Run("while it may not write "+resource, func(t *testing.T) {
			c := newCluster(t)
			c.refused = resource
			k, _ := c.addReplica()
			c.pass(3, time.Second)
			wantReason(t, k, reason, "refused by the test")
			c.refused = ""
			c.pass(3, time.Second)
			c.wantReady()
		})
	}
	t.Run("when the configuration names another Service", func(t *testing.T) {
		c := serving(t)
		c.config.Webhooks[0].ClientConfig.Service.Namespace = "elsewhere"
		c.pass(1, time.Second)
		wantReason(t, c.replicas[0], "not hook.elsewhere.svc")
	})
}

func TestARefusedWriteLeavesAWorkingReplicaReady(t *testing.T) {
	c := serving(t)
	c.refused = "mutatingwebhookconfigurations"
	c.setSecret(c.newIdentity().data())
	c.passWithNoGap(20, time.Minute)
}

// certControllerIdentity has the layout of CreateCACert and CreateCertPEM in
// https://github.com/open-policy-agent/cert-controller/blob/v0.16.0/pkg/rotator/rotator.go
func certControllerIdentity(c *cluster) identity {
	sign := func(template *x509.Certificate, by *pair) *pair {
		key, err := rsa.GenerateKey(rand.Reader, 2048)
		c.must(err)
		parent, signer := template, key
		if by != nil {
			parent, signer = by.Leaf, by.PrivateKey.(*rsa.PrivateKey)
		}
		template.NotBefore, template.BasicConstraintsValid = c.now.Add(-time.Hour), true
		template.KeyUsage |= x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
		der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
		c.must(err)
		made, err := encodePair(der, key)
		c.must(err)
		return made
	}
	authority := sign(&x509.Certificate{
		SerialNumber: big.NewInt(0),
		Subject:      pkix.Name{CommonName: "hook-ca", Organization: []string{"hpa-handover"}},
		DNSNames:     []string{"hook-ca"},
		NotAfter:     c.now.Add(10 * year),
		KeyUsage:     x509.KeyUsageCertSign,
		IsCA:         true,
	}, nil)
	return identity{authority, sign(&x509.Certificate{
		SerialNumber: big.NewInt(1),
		Subject:      pkix.Name{CommonName: host},
		DNSNames:     []string{host},
		NotAfter:     c.now.Add(year),
		ExtKeyUsage:  []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, authority)}
}

func TestTheSecretOfCertControllerOpensUnchanged(t *testing.T) {
	c := newCluster(t)
	old := certControllerIdentity(c)
	c.setSecret(old.data())
	c.setBundle(old.authority.certPEM)
	c.addReplica()
	c.passWithNoGap(20, time.Minute)
	if c.writes != 0 {
		t.Errorf("the replica made %d writes", c.writes)
	}
	c.passWithNoGap(24, year/12)
	if !bytes.Equal(c.secret.Data[authorityCertKey], old.authority.certPEM) {
		t.Error("a renewal changed the CA")
	}
}

// A pod with cert-controller answers an emptied Secret with a new CA, and sets the caBundle to that CA alone.
func TestAReplicaFollowsCertControllerAndDoesNotFight(t *testing.T) {
	c := serving(t)
	theirs := certControllerIdentity(c)
	c.setSecret(theirs.data())
	c.setBundle(theirs.authority.certPEM)
	before := c.writes
	c.pass(1, time.Second)
	c.wantSettled()
	if c.writes != before {
		t.Errorf("the replicas made %d writes", c.writes-before)
	}
}

func TestOurCAPassesTheChecksOfCertController(t *testing.T) {
	c := serving(t)
	authority := readIdentity(c.secret.Data).authority
	c.must(verify(&authority.Certificate, []*x509.Certificate{authority.Leaf}, "hook-ca", c.now))
	if !bytes.Contains(authority.keyPEM, []byte("BEGIN RSA PRIVATE KEY")) {
		t.Error("the CA's key is not in PKCS #1")
	}
}

func TestACertificateFromAFolder(t *testing.T) {
	c := newCluster(t)
	first, second, dir := c.newIdentity(), c.newIdentity(), t.TempDir()
	write := func(p *pair) {
		c.must(os.WriteFile(filepath.Join(dir, corev1.TLSPrivateKeyKey), p.keyPEM, 0o600))
		c.must(os.WriteFile(filepath.Join(dir, corev1.TLSCertKey), p.certPEM, 0o600))
	}
	write(first.serving)
	// With no rest.Config, any request would panic.
	k, err := New(nil, configurationOf{c}, Options{CertDir: dir})
	c.must(err)
	k.source.start(t.Context(), func() {})
	c.replicas = append(c.replicas, k)

	c.setBundle(second.authority.certPEM)
	c.pass(1, time.Second)
	wantReason(t, k, "does not verify the certificate")
	c.setBundle(first.authority.certPEM)
	c.passWithNoGap(1, time.Second)

	write(second.serving)
	c.must(wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return k.source.newest(c.now).Leaf.Equal(second.serving.Leaf), nil
	}))
	c.passWithNoGap(20, time.Second)
	c.setBundle(slices.Concat(first.authority.certPEM, second.authority.certPEM))
	c.passWithNoGap(15, time.Second)
	if !c.served(k).Equal(second.serving.Leaf) {
		t.Error("the new certificate is not served")
	}
}
