package trust

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applyregistrationv1 "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	typedregistrationv1 "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// retireAfter is how long a root stays in the caBundle once this replica has no use for it. The others have long moved
// on by then. One that has not puts the root back.
const retireAfter = 10 * time.Minute

// publisher keeps our CAs in the configuration's caBundle.
type publisher struct {
	client  typedregistrationv1.MutatingWebhookConfigurationInterface
	manager string
	unused  sightings
}

func (p *publisher) publish(ctx context.Context, config *registrationv1.MutatingWebhookConfiguration, now time.Time, needed ...*x509.Certificate) error {
	isNeeded := func(root *x509.Certificate) bool { return slices.ContainsFunc(needed, root.Equal) }
	p.unused = p.unused.next(slices.DeleteFunc(rootsOf(config), isNeeded), now)

	change := new(applyregistrationv1.MutatingWebhookConfigurationApplyConfiguration).WithResourceVersion(config.ResourceVersion)
	for _, hook := range config.Webhooks {
		roots, changed := amend(hook.ClientConfig.CABundle, needed, p.unused.lasted(retireAfter, now))
		if !changed {
			continue
		}
		bundle, err := cert.EncodeCertificates(roots...)
		if err != nil {
			return err
		}
		client := applyregistrationv1.WebhookClientConfig().WithCABundle(bundle...)
		change.WithWebhooks(applyregistrationv1.MutatingWebhook().WithName(hook.Name).WithClientConfig(client))
	}
	if len(change.Webhooks) == 0 {
		return nil
	}
	patch, err := json.Marshal(change)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err = p.client.Patch(ctx, config.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: p.manager})
	if isOvertaken(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("writing the caBundle of MutatingWebhookConfiguration/%s: %w", config.Name, err)
	}
	log.Log.Info("Wrote the caBundle", "configuration", config.Name)
	return nil
}
