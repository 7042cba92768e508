package webhook

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// manageCertificate keeps a certificate in the Secret that all replicas share, its CA in the webhook's
// configuration, and a copy in dir. The function that it returns waits for the first copy.
func manageCertificate(mgr manager.Manager, core typedcorev1.CoreV1Interface, namespace, dir string) (func(context.Context), error) {
	err := rotator.AddRotator(mgr, &rotator.CertRotator{
		SecretKey:      types.NamespacedName{Namespace: namespace, Name: name},
		CertDir:        dir,
		CAName:         name + "-ca",
		CAOrganization: "hpa-handover",
		DNSName:        name + "." + namespace + ".svc",
		Webhooks:       []rotator.WebhookInfo{{Name: configurationName, Type: rotator.Mutating}},
		FieldOwner:     name,
		IsReady:        make(chan struct{}),
	})
	if err != nil {
		return nil, err
	}

	// The rotator expects the Secret to be mounted, but a kubelet takes a minute or more to update a mount. For that
	// long after a new CA, the API server would not trust us.
	copied := make(chan struct{})
	markCopied := sync.OnceFunc(func() { close(copied) })
	write := func(obj any) {
		secret := obj.(*corev1.Secret)
		if len(secret.Data[corev1.TLSCertKey]) == 0 || len(secret.Data[corev1.TLSPrivateKeyKey]) == 0 {
			return
		}
		// The server keeps its old pair until both files match.
		for _, file := range []string{corev1.TLSPrivateKeyKey, corev1.TLSCertKey} {
			if err := os.WriteFile(filepath.Join(dir, file), secret.Data[file], 0o600); err != nil {
				log.Log.Error(err, "Cannot copy the certificate from its Secret")
				return
			}
		}
		markCopied()
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(core.RESTClient(), "secrets", namespace, fields.OneTermEqualSelector("metadata.name", name)),
		ObjectType:    &corev1.Secret{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: write, UpdateFunc: func(_, obj any) { write(obj) }},
	})
	return func(ctx context.Context) {
		go informer.RunWithContext(ctx)
		select {
		case <-copied:
		case <-ctx.Done():
		}
	}, nil
}
