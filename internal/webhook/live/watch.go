package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/hpa-handover/hpa-handover/internal/cluster"
	"github.com/hpa-handover/hpa-handover/transform"
)

// discoverEvery is how soon a CRD that comes later is picked up. Discovery needs no rights, which a watch on CRDs would.
const discoverEvery = 10 * time.Second

// Start returns once every autoscaler is known, or ctx ends. The watches go on until ctx ends.
func (c *Cluster) Start(ctx context.Context) {
	discover := func(ctx context.Context) (bool, error) {
		err := c.discover(ctx)
		if err != nil && ctx.Err() == nil {
			log.Log.Error(err, "Cannot tell which kinds of autoscaler the cluster has")
		}
		return err == nil, nil
	}
	// Both end only with ctx, which the caller sees.
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, discover)
	go wait.UntilWithContext(ctx, func(ctx context.Context) { _, _ = discover(ctx) }, discoverEvery)
	cache.WaitForCacheSync(ctx.Done(), func() bool {
		for _, w := range c.watches.Range {
			if !w.(*kindWatch).informer.HasSynced() {
				return false
			}
		}
		return true
	})
}

// discover starts, replaces and ends watches, so that each kind is watched in the version that is served now.
func (c *Cluster) discover(ctx context.Context) error {
	requests, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var served metav1.APIGroupList
	if err := cluster.Into(requests, c.discovery.REST.Get().AbsPath("/apis"), &served); err != nil {
		return fmt.Errorf("listing the API groups: %w", err)
	}
	var failures error
	for _, kind := range transform.AutoscalerKinds() {
		var resource cluster.Resource
		if slices.ContainsFunc(served.Groups, func(g metav1.APIGroup) bool { return g.Name == kind.Group }) {
			var err error
			if resource, _, err = c.discovery.Find(requests, kind.GroupKind); err != nil {
				failures = errors.Join(failures, fmt.Errorf("looking up %s: %w", kind.GroupKind, err))
				continue
			}
		}
		if running, found := c.watches.Load(kind); found {
			if running.(*kindWatch).resource == resource.GroupVersionResource {
				continue
			}
			running.(*kindWatch).stop()
			c.watches.Delete(kind)
		}
		if !resource.Empty() {
			log.Log.Info("Watching autoscalers", "resource", resource.GroupResource().String(), "version", resource.Version)
			c.watches.Store(kind, c.watch(ctx, resource.GroupVersionResource))
		}
	}
	return failures
}

// kindWatch is the cache of one kind of autoscaler.
type kindWatch struct {
	resource schema.GroupVersionResource
	client   dynamic.ResourceInterface
	indexer  cache.Indexer
	informer cache.Controller
	stop     context.CancelFunc
}

const byTarget = "target"

var indexers = cache.Indexers{byTarget: func(obj any) ([]string, error) {
	return []string{obj.(*autoscaler).scaler.Target.String()}, nil
}}

func (c *Cluster) watch(ctx context.Context, resource schema.GroupVersionResource) *kindWatch {
	w := &kindWatch{resource: resource, client: c.client.Resource(resource)}
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{ListWithContextFunc: w.list, WatchFuncWithContext: w.watch}, w),
		ObjectType:    &autoscaler{},
		Indexers:      indexers,
		Handler: cache.ResourceEventHandlerFuncs{DeleteFunc: func(obj any) {
			if missed, ok := obj.(cache.DeletedFinalStateUnknown); ok {
				obj = missed.Obj
			}
			if a, ok := obj.(*autoscaler); ok {
				c.remember(*a)
			}
		}},
	})
	w.indexer, w.informer = store.(cache.Indexer), informer
	ctx, w.stop = context.WithCancel(ctx)
	go informer.RunWithContext(ctx)
	return w
}

func (w *kindWatch) scaling(workload transform.Ref) []*autoscaler {
	// The only error is an index that does not exist.
	items, _ := w.indexer.ByIndex(byTarget, workload.String())
	found := make([]*autoscaler, len(items))
	for i, item := range items {
		found[i] = item.(*autoscaler)
	}
	return found
}

// IsWatchListSemanticsUnSupported has the informer call list on every version of Kubernetes.
func (*kindWatch) IsWatchListSemanticsUnSupported() bool { return true }

// list shrinks each page as it comes. An informer's own list holds every object whole before it transforms any.
func (w *kindWatch) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	var list internalversion.List
	for options := (metav1.ListOptions{Limit: cluster.DefaultPageSize}); ; {
		page, err := w.client.List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			list.Items = append(list.Items, readAutoscaler(&page.Items[i], &w.resource))
		}
		if list.ResourceVersion, options.Continue = page.GetResourceVersion(), page.GetContinue(); options.Continue == "" {
			return &list, nil
		}
	}
}

func (w *kindWatch) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	events, err := w.client.Watch(ctx, options)
	if err != nil {
		return nil, err
	}
	return watch.Filter(events, func(event watch.Event) (watch.Event, bool) {
		if obj, ok := event.Object.(*unstructured.Unstructured); ok && event.Type != watch.Error {
			event.Object = readAutoscaler(obj, &w.resource)
		}
		return event, true
	}), nil
}
