package live

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"

	"github.com/hpa-handover/hpa-handover/transform"
)

// workloadFeed is the [feed] of one kind of workload. It lists in JSON, which can be read item by item, and watches in
// protobuf, which costs both sides least for each write.
type workloadFeed[T any] struct {
	api    api
	client metadata.Interface
	kind   schema.GroupKind
	store  *Workloads[T]
	pass   int
}

// selector leaves out the ReplicaSets of Deployments and Rollouts, which outnumber all other workloads.
func (f *workloadFeed[T]) selector() string {
	if f.kind.Kind == "ReplicaSet" {
		return "!pod-template-hash,!rollouts-pod-template-hash"
	}
	return ""
}

func (f *workloadFeed[T]) list(ctx context.Context, resource schema.GroupVersionResource, progress func()) (string, error) {
	f.pass++
	f.store.forgetGaps(f.kind)
	version, err := list(ctx, f.api, query{resource: resource, selector: f.selector(), accept: metadataOnly}, func(o *metav1.PartialObjectMetadata) {
		progress()
		f.put(&o.ObjectMeta)
	})
	if err != nil {
		return "", err
	}
	f.store.sweep(f.kind, f.pass)
	return version, nil
}

func (f *workloadFeed[T]) watch(ctx context.Context, resource schema.GroupVersionResource, from string, opened func()) (string, error) {
	events, err := f.client.Resource(resource).Watch(ctx, metav1.ListOptions{
		LabelSelector:       f.selector(),
		ResourceVersion:     from,
		AllowWatchBookmarks: true,
		TimeoutSeconds:      new(int64(watchTimeout.Seconds())),
	})
	if err != nil {
		return from, err
	}
	defer events.Stop()
	opened()
	for event := range events.ResultChan() {
		switch o := event.Object.(type) {
		case *metav1.Status:
			return from, mustList(o)
		case *metav1.PartialObjectMetadata:
			switch event.Type {
			case watch.Added, watch.Modified:
				f.put(&o.ObjectMeta)
			case watch.Deleted:
				f.store.set(f.ref(&o.ObjectMeta), nil)
			}
			from = o.ResourceVersion
		}
	}
	return from, nil
}

func (f *workloadFeed[T]) ref(meta *metav1.ObjectMeta) transform.Ref {
	return transform.Ref{Group: f.kind.Group, Kind: f.kind.Kind, Namespace: meta.Namespace, Name: meta.Name}
}

func (f *workloadFeed[T]) put(meta *metav1.ObjectMeta) {
	ref := f.ref(meta)
	facts, keep := f.store.shrink(ref, meta)
	if !keep {
		f.store.set(ref, nil)
		return
	}
	f.store.set(ref, &workload[T]{ref: ref, Version: Version[T]{meta.ResourceVersion, facts}, pass: f.pass})
}

func (f *workloadFeed[T]) clear() {
	f.pass++
	f.store.sweep(f.kind, f.pass)
}

func (f *workloadFeed[T]) hasGaps() bool { return f.store.hasGaps(f.kind) }
