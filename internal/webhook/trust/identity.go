package trust

import (
	"bytes"
	"crypto/x509"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// The Secret's keys beside tls.crt and tls.key.
const (
	authorityCertKey = "ca.crt"
	authorityKeyKey  = "ca.key"
)

// identity is what the Secret holds. A part that is missing or cannot be read is nil.
type identity struct{ authority, serving *pair }

func readIdentity(data map[string][]byte) identity {
	// The error has no use: whatever is wrong with a pair, it is replaced.
	authority, _ := readPair(data[authorityCertKey], data[authorityKeyKey])
	serving, _ := readPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	return identity{authority, serving}
}

func (i identity) data() map[string][]byte {
	return map[string][]byte{
		authorityCertKey:        i.authority.certPEM,
		authorityKeyKey:         i.authority.keyPEM,
		corev1.TLSCertKey:       i.serving.certPEM,
		corev1.TLSPrivateKeyKey: i.serving.keyPEM,
	}
}

func (i identity) isIn(data map[string][]byte) bool {
	if i.authority == nil || i.serving == nil {
		return false
	}
	for key, value := range i.data() {
		if !bytes.Equal(data[key], value) {
			return false
		}
	}
	return true
}

// works reports whether a client that trusts the CA would accept the certificate.
func (i identity) works(host string, now time.Time) bool {
	return i.authority != nil && i.serving != nil && verify(&i.serving.Certificate, []*x509.Certificate{i.authority.Leaf}, host, now) == nil
}

// repair returns what the Secret should hold, which is stored itself if that is in order. It keeps the stored CA if
// it can, then the remembered one, and only then makes one.
func repair(stored, remembered identity, authorityName, host string, now time.Time) (identity, error) {
	for _, i := range []identity{stored, remembered} {
		if i.authority == nil || i.authority.due(now) {
			continue
		}
		if i.works(host, now) && !i.serving.due(now) {
			return i, nil
		}
		if serving, err := issue(i.authority, host, now); err == nil {
			return identity{i.authority, serving}, nil
		}
	}
	authority, err := newAuthority(authorityName, now)
	if err != nil {
		return identity{}, err
	}
	serving, err := issue(authority, host, now)
	return identity{authority, serving}, err
}
