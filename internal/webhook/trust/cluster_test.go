package trust

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"strconv"
	"testing"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

const host = "hook.guard.svc"

var options = Options{Namespace: "guard", Name: "hook"}

// cluster is an API server with one Secret and one configuration, and a clock that only the test moves.
type cluster struct {
	*testing.T
	now      time.Time
	secret   *corev1.Secret
	config   *registrationv1.MutatingWebhookConfiguration
	replicas []*Keeper

	version, writes int
	// refused is a resource that may not be written.
	refused string
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{T: t, now: time.Now()}
	c.setSecret(nil)
	c.setBundle(nil)
	return c
}

func (c *cluster) meta(name string) metav1.ObjectMeta {
	c.version++
	return metav1.ObjectMeta{Name: name, ResourceVersion: strconv.Itoa(c.version)}
}

func (c *cluster) setSecret(data map[string][]byte) {
	c.secret = &corev1.Secret{ObjectMeta: c.meta(options.Name), Data: data}
}

func (c *cluster) setBundle(bundle []byte) {
	service := &registrationv1.ServiceReference{Namespace: options.Namespace, Name: options.Name}
	c.config = &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: c.meta("guard"),
		Webhooks:   []registrationv1.MutatingWebhook{{Name: host, ClientConfig: registrationv1.WebhookClientConfig{Service: service, CABundle: bundle}}},
	}
}

func (c *cluster) bundle() []byte { return c.config.Webhooks[0].ClientConfig.CABundle }

// configurationOf is the cluster as a [Configuration].
type configurationOf struct{ cluster *cluster }

func (configurationOf) Name() string          { return "guard" }
func (configurationOf) Start(context.Context) {}
func (configurationOf) OnChange(func())       {}
func (w configurationOf) Get() *registrationv1.MutatingWebhookConfiguration {
	return w.cluster.config
}

func (c *cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) patch(action clienttesting.Action) (bool, runtime.Object, error) {
	patch, resource := action.(clienttesting.PatchAction), action.GetResource().GroupResource()
	var err error
	switch {
	case resource.Resource == c.refused:
		return true, nil, apierrors.NewForbidden(resource, patch.GetName(), errors.New("refused by the test"))
	case patch.GetPatchType() == types.ApplyPatchType && c.secret == nil:
		c.setSecret(nil)
	case resource.Resource == "secrets":
		c.secret, err = patched(c, c.secret, patch)
	default:
		c.config, err = patched(c, c.config, patch)
	}
	c.writes++
	return true, nil, err
}

func patched[T any, P interface {
	*T
	metav1.Object
}](c *cluster, object P, patch clienttesting.PatchAction) (P, error) {
	var precondition metav1.PartialObjectMetadata
	c.must(json.Unmarshal(patch.GetPatch(), &precondition))
	if precondition.ResourceVersion != object.GetResourceVersion() {
		return object, apierrors.NewConflict(patch.GetResource().GroupResource(), patch.GetName(), errors.New("it has changed"))
	}
	text, err := json.Marshal(object)
	c.must(err)
	text, err = strategicpatch.StrategicMergePatch(text, patch.GetPatch(), object)
	c.must(err)
	result := P(new(T))
	c.must(json.Unmarshal(text, result))
	result.SetResourceVersion(c.meta("").ResourceVersion)
	return result, nil
}

// addReplica returns the replica's source too, whose view of the Secret a test may replace.
func (c *cluster) addReplica() (*Keeper, *secret) {
	client := &fake.Clientset{}
	client.AddReactor("patch", "*", c.patch)
	from := newSecret(client, options)
	from.get = func() (*corev1.Secret, bool) { return c.secret, true }
	k := newKeeper(configurationOf{c}, from)
	c.replicas = append(c.replicas, k)
	return k, from
}

// serving is a cluster whose two replicas are ready.
func serving(t *testing.T) *cluster {
	c := newCluster(t)
	c.addReplica()
	c.addReplica()
	c.pass(3, time.Second)
	c.wantReady()
	return c
}

// pass gives each replica some steps.
func (c *cluster) pass(steps int, each time.Duration) {
	for range steps {
		c.now = c.now.Add(each)
		for _, k := range c.replicas {
			k.step(c.Context(), c.now)
		}
	}
}

// passWithNoGap is pass, and checks every handshake in between. The API server's view of the caBundle is one step late.
func (c *cluster) passWithNoGap(steps int, each time.Duration) {
	c.Helper()
	for range steps {
		late := c.bundle()
		c.now = c.now.Add(each)
		for _, k := range c.replicas {
			k.step(c.Context(), c.now)
			c.wantTrusted(late)
			c.wantTrusted(c.bundle())
		}
		c.wantReady()
	}
}

func (c *cluster) served(k *Keeper) *x509.Certificate {
	c.Helper()
	var config tls.Config
	k.Configure(&config)
	certificate, err := config.GetCertificate(nil)
	c.must(err)
	return certificate.Leaf
}

func (c *cluster) wantTrusted(bundle []byte) {
	c.Helper()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	for _, k := range c.replicas {
		_, err := c.served(k).Verify(x509.VerifyOptions{Roots: roots, DNSName: host, CurrentTime: c.now})
		c.must(err)
	}
}

func (c *cluster) wantReady() {
	c.Helper()
	for _, k := range c.replicas {
		c.must(k.Ready(nil))
	}
}

// wantSettled checks that each replica serves the Secret's certificate, and that nothing more is written.
func (c *cluster) wantSettled() {
	c.Helper()
	for i, k := range c.replicas {
		if !c.served(k).Equal(readIdentity(c.secret.Data).serving.Leaf) {
			c.Errorf("replica %d does not serve the Secret's certificate", i)
		}
	}
	before := c.writes
	c.passWithNoGap(3, time.Second)
	if c.writes != before {
		c.Errorf("the replicas went on with %d writes", c.writes-before)
	}
}

func (c *cluster) newIdentity() identity {
	c.Helper()
	made, err := repair(identity{}, identity{}, "other", host, c.now)
	c.must(err)
	return made
}
