package trust

import (
	"context"
	"crypto/tls"
	"fmt"
	"path/filepath"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// folder is the [source] for a certificate that something else issues, such as cert-manager.
type folder struct{ files *certwatcher.CertWatcher }

func newFolder(dir string) (folder, error) {
	files, err := certwatcher.New(filepath.Join(dir, corev1.TLSCertKey), filepath.Join(dir, corev1.TLSPrivateKeyKey))
	if err != nil {
		return folder{}, fmt.Errorf("reading the certificate in %s: %w", dir, err)
	}
	return folder{files}, nil
}

func (f folder) start(ctx context.Context, changed func()) {
	f.files.RegisterCallback(func(tls.Certificate) { changed() })
	go func() {
		if err := f.files.Start(ctx); err != nil && ctx.Err() == nil {
			log.Log.Error(err, "Cannot watch the certificate's files, so a renewal needs a restart")
		}
	}()
}

func (f folder) newest(time.Time) *credential {
	// The watcher keeps the last pair that it could read, and returns no error.
	certificate, _ := f.files.GetCertificate(nil)
	return &credential{Certificate: certificate}
}

func (folder) maintain(context.Context, *registrationv1.MutatingWebhookConfiguration, *credential, time.Time) error {
	return nil
}
