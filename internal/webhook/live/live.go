// Package live knows a cluster's autoscalers, by the workload that each scales.
package live

import (
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/hpa-handover/hpa-handover/internal/cluster"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Cluster watches every kind of autoscaler that the API server serves.
type Cluster struct {
	discovery *cluster.Client
	client    dynamic.Interface
	// watches leads from a transform.Kind to its *kindWatch.
	watches sync.Map

	// deleted leads from a workload to its autoscalers that were deleted lately. deleting orders the writes to it.
	deleted  *cache.Expiring
	deleting sync.Mutex
}

// rememberFor is how long a deleted autoscaler's count is remembered. Under Force, Argo CD 2.14 deletes and creates
// everything twice, so the second time the new autoscaler has no status yet.
const rememberFor = time.Minute

// New sends no request.
func New(config *rest.Config) (*Cluster, error) {
	discovery, err := cluster.New(config, "")
	if err != nil {
		return nil, err
	}
	return &Cluster{discovery: discovery, client: dynamic.New(discovery.REST), deleted: cache.NewExpiring()}, nil
}

// Scaling is what a workload's autoscalers say. The zero value is a workload with none.
type Scaling struct {
	// Names has Kind/name for each of them, sorted.
	Names []string
	// LeavesZero is set if one of them scales up from no pods.
	LeavesZero bool
	// Reported is the most pods that one of them reports.
	Reported int64
}

// Cached answers from memory. It counts an autoscaler that was deleted lately, as that may have been made again.
func (c *Cluster) Cached(workload transform.Ref) Scaling {
	return summarize(c.candidates(workload), func(a *autoscaler) *autoscaler { return a })
}

// Confirmed is Cached, with each autoscaler read again from the API server. If that fails, memory decides.
func (c *Cluster) Confirmed(ctx context.Context, workload transform.Ref) Scaling {
	return summarize(c.candidates(workload), func(a *autoscaler) *autoscaler {
		obj, err := c.client.Resource(*a.resource).Namespace(a.Namespace).Get(ctx, a.Name, metav1.GetOptions{})
		if err == nil {
			return readAutoscaler(obj, a.resource)
		}
		if cluster.IgnoreAbsent(err) == nil {
			return nil
		}
		log.FromContext(ctx).Error(err, "Cannot read an autoscaler, so the cache decides", "autoscaler", a.scaler.String())
		if !a.deletedAt.IsZero() {
			return nil
		}
		return a
	})
}

// Count returns a Deployment's count, or 0 if it cannot be read.
func (c *Cluster) Count(ctx context.Context, deployment transform.Ref) int64 {
	deployments := schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
	scale, err := c.client.Resource(deployments).Namespace(deployment.Namespace).Get(ctx, deployment.Name, metav1.GetOptions{}, "scale")
	if err != nil {
		if cluster.IgnoreAbsent(err) != nil {
			log.FromContext(ctx).Error(err, "Cannot read the count of a workloadRef", "deployment", deployment.String())
		}
		return 0
	}
	count, _, _ := unstructured.NestedInt64(scale.Object, "spec", "replicas")
	return count
}

// candidates returns the autoscalers in the cache, and then those that were deleted lately.
func (c *Cluster) candidates(workload transform.Ref) []*autoscaler {
	var found []*autoscaler
	for _, watch := range c.watches.Range {
		found = append(found, watch.(*kindWatch).scaling(workload)...)
	}
	return append(found, c.deletedLately(workload)...)
}

func (c *Cluster) deletedLately(workload transform.Ref) []*autoscaler {
	value, _ := c.deleted.Get(workload)
	deleted, _ := value.([]*autoscaler)
	return slices.DeleteFunc(slices.Clone(deleted), func(a *autoscaler) bool { return time.Since(a.deletedAt) > rememberFor })
}

func (c *Cluster) remember(a autoscaler) {
	c.deleting.Lock()
	defer c.deleting.Unlock()
	a.deletedAt = time.Now()
	c.deleted.Set(a.scaler.Target, append(c.deletedLately(a.scaler.Target), &a), rememberFor)
}

// summarize takes the counts from all candidates, and the rest from what current says that each is now.
func summarize(candidates []*autoscaler, current func(*autoscaler) *autoscaler) Scaling {
	var s Scaling
	var reported, limit int64
	seen := map[transform.Ref]bool{}
	for _, a := range candidates {
		if reported = max(reported, a.reported); a.generated || seen[a.scaler.Ref] {
			continue
		}
		seen[a.scaler.Ref] = true
		if now := current(a); now != nil && now.scales && !now.generated && now.scaler.Target == a.scaler.Target {
			s.Names = append(s.Names, a.scaler.Kind+"/"+a.Name)
			s.LeavesZero = s.LeavesZero || now.scaler.LeavesZero
			reported, limit = max(reported, now.reported), max(limit, now.scaler.Max)
		}
	}
	switch slices.Sort(s.Names); {
	case limit > 0:
		s.Reported = min(reported, limit)
	case len(s.Names) > 0:
		s.Reported = reported
	}
	return s
}
