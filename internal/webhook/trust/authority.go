package trust

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	year              = 365 * 24 * time.Hour
	authorityLifetime = 10 * year
	servingLifetime   = year
	// backdate allows for an API server whose clock is behind.
	backdate = time.Hour
)

// pair is a certificate with its key, and the PEM that they were read from.
type pair struct {
	tls.Certificate
	certPEM, keyPEM []byte
}

func readPair(certPEM, keyPEM []byte) (*pair, error) {
	parsed, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, err
	}
	return &pair{parsed, certPEM, keyPEM}, nil
}

// due reports whether a certificate is in the last third of its life.
func (p *pair) due(now time.Time) bool {
	return p.Leaf.NotAfter.Sub(now) < p.Leaf.NotAfter.Sub(p.Leaf.NotBefore)/3
}

// newAuthority makes a CA that cert-controller would keep, so that a rollback to a release that used it keeps the CA
// too. It wants an RSA key in PKCS #1, and the CA's name as a DNS name:
// https://github.com/open-policy-agent/cert-controller/blob/v0.16.0/pkg/rotator/rotator.go
func newAuthority(name string, now time.Time) (*pair, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, fmt.Errorf("making the CA's key: %w", err)
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name, Organization: []string{"hpa-handover"}},
		DNSNames:              []string{name},
		NotBefore:             now.Add(-backdate),
		NotAfter:              now.Add(authorityLifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("making the CA: %w", err)
	}
	return encodePair(der, key)
}

// issue makes a serving certificate. It fails if the result would not verify, as under a CA that has expired.
func issue(authority *pair, host string, now time.Time) (*pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("making the certificate's key: %w", err)
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: host},
		DNSNames:              []string{host},
		NotBefore:             now.Add(-backdate),
		NotAfter:              now.Add(servingLifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	if err != nil {
		return nil, fmt.Errorf("signing the certificate: %w", err)
	}
	serving, err := encodePair(der, key)
	if err != nil {
		return nil, err
	}
	return serving, verify(&serving.Certificate, []*x509.Certificate{authority.Leaf}, host, now)
}

func encodePair[K *rsa.PrivateKey | *ecdsa.PrivateKey](der []byte, key K) (*pair, error) {
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return nil, fmt.Errorf("encoding a key: %w", err)
	}
	return readPair(pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der}), keyPEM)
}

// verify checks a certificate as a client does that trusts these roots.
func verify(served *tls.Certificate, roots []*x509.Certificate, host string, now time.Time) error {
	options := x509.VerifyOptions{DNSName: host, CurrentTime: now, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	for _, root := range roots {
		options.Roots.AddCert(root)
	}
	for _, der := range served.Certificate[1:] {
		intermediate, err := x509.ParseCertificate(der)
		if err != nil {
			return err
		}
		options.Intermediates.AddCert(intermediate)
	}
	_, err := served.Leaf.Verify(options)
	return err
}
