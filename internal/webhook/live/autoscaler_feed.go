package live

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	kjson "sigs.k8s.io/json"
)

// autoscalerFeed is the [feed] of one kind of autoscaler.
type autoscalerFeed struct {
	api   api
	kind  schema.GroupKind
	store *autoscalers
	pass  int
}

func (f *autoscalerFeed) list(ctx context.Context, resource schema.GroupVersionResource, progress func()) (string, error) {
	f.pass++
	f.store.forgetGaps(f.kind)
	version, err := list(ctx, f.api, query{resource: resource, accept: wholeObjects}, func(o *autoscalerObject) {
		progress()
		f.put(o)
	})
	if err != nil {
		return "", err
	}
	f.store.sweep(f.kind, f.pass)
	return version, nil
}

func (f *autoscalerFeed) watch(ctx context.Context, resource schema.GroupVersionResource, from string, opened func()) (string, error) {
	err := f.api.watch(ctx, resource, from, opened, func(event watch.EventType, text []byte) error {
		var o autoscalerObject
		if err := kjson.UnmarshalCaseSensitivePreserveInts(text, &o); err != nil {
			return err
		}
		switch event {
		case watch.Added, watch.Modified:
			f.put(&o)
		case watch.Deleted:
			f.store.set(o.ref(f.kind), nil)
		}
		from = o.Metadata.ResourceVersion
		return nil
	})
	return from, err
}

func (f *autoscalerFeed) put(o *autoscalerObject) {
	a := o.shrink(f.kind)
	if a != nil {
		a.pass = f.pass
	}
	f.store.set(o.ref(f.kind), a)
}

func (f *autoscalerFeed) clear() {
	f.pass++
	f.store.sweep(f.kind, f.pass)
}

func (f *autoscalerFeed) hasGaps() bool { return f.store.hasGaps(f.kind) }
