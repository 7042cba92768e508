package trust

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/util/cert"
)

// readBundle skips what is no certificate, as the API server does with x509.CertPool.AppendCertsFromPEM.
func readBundle(text []byte) []*x509.Certificate {
	var roots []*x509.Certificate
	for {
		block, rest := pem.Decode(text)
		if block == nil {
			return roots
		}
		text = rest
		root, err := x509.ParseCertificate(block.Bytes)
		if err == nil && block.Type == cert.CertificateBlockType && len(block.Headers) == 0 {
			roots = append(roots, root)
		}
	}
}

// accepts returns nil if the API server would accept a certificate for each of the configuration's webhooks, with
// only those roots of each caBundle that count. The server name is the API server's own:
// https://github.com/kubernetes/apiserver/blob/v0.34.2/pkg/util/webhook/client.go
func accepts(config *registrationv1.MutatingWebhookConfiguration, served *tls.Certificate, counts func(*x509.Certificate) bool, now time.Time) error {
	if len(config.Webhooks) == 0 {
		return errors.New("it lists no webhook")
	}
	for _, hook := range config.Webhooks {
		client := hook.ClientConfig
		if len(client.CABundle) == 0 && client.Service == nil {
			// The API server then uses its machine's roots, which cannot be known here.
			continue
		}
		if len(client.CABundle) == 0 {
			return fmt.Errorf("the caBundle of %s is empty", hook.Name)
		}
		roots := slices.DeleteFunc(readBundle(client.CABundle), func(root *x509.Certificate) bool { return !counts(root) })
		if err := verify(served, roots, serverName(client), now); err != nil {
			return fmt.Errorf("the caBundle of %s does not verify the certificate: %w", hook.Name, err)
		}
	}
	return nil
}

func anyRoot(*x509.Certificate) bool { return true }

func serverName(client registrationv1.WebhookClientConfig) string {
	if client.Service != nil {
		return client.Service.Name + "." + client.Service.Namespace + ".svc"
	}
	// The API server has checked that there is one of the two, and that it parses.
	address, _ := url.Parse(*client.URL)
	return address.Hostname()
}

// rootsOf returns the roots of all of a configuration's webhooks.
func rootsOf(config *registrationv1.MutatingWebhookConfiguration) []*x509.Certificate {
	var roots []*x509.Certificate
	for _, hook := range config.Webhooks {
		roots = append(roots, readBundle(hook.ClientConfig.CABundle)...)
	}
	return roots
}

// amend returns a bundle's roots with those that are needed, and without those that are retired. It takes no other
// root out, as another replica may still serve a certificate of that CA.
func amend(bundle []byte, needed []*x509.Certificate, retired func(*x509.Certificate) bool) (roots []*x509.Certificate, changed bool) {
	before := readBundle(bundle)
	roots = slices.DeleteFunc(slices.Clone(before), retired)
	for _, root := range needed {
		if !slices.ContainsFunc(roots, root.Equal) {
			roots = append(roots, root)
		}
	}
	return roots, !slices.EqualFunc(before, roots, (*x509.Certificate).Equal)
}

// sightings has, for each certificate of a set that changes, since when it has been in the set.
type sightings map[string]time.Time

func (s sightings) next(set []*x509.Certificate, now time.Time) sightings {
	next := sightings{}
	for _, c := range set {
		since, seen := s[string(c.Raw)]
		if !seen {
			since = now
		}
		next[string(c.Raw)] = since
	}
	return next
}

// lasted tells the certificates that have been in the set for a while.
func (s sightings) lasted(while time.Duration, now time.Time) func(*x509.Certificate) bool {
	return func(c *x509.Certificate) bool {
		since, seen := s[string(c.Raw)]
		return seen && now.Sub(since) >= while
	}
}
