package live

import (
	"iter"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hpa-handover/hpa-handover/transform"
)

const maxWorkloads = 50_000

// Version is what was kept of one version of a workload.
type Version[T any] struct {
	ResourceVersion string
	Facts           T
}

// Workloads holds some facts from the metadata of each workload.
type Workloads[T any] struct {
	shrink  func(ref transform.Ref, meta *metav1.ObjectMeta) (T, bool)
	changed func(ref transform.Ref, before, after *Version[T])
	// telling is held from a change until changed has heard of it, which keeps the calls in order.
	telling sync.Mutex

	mutex  sync.RWMutex
	values *fairMap[transform.Ref, *workload[T]]
	// gaps has the kinds that lost an object to the limit since their last list began.
	gaps map[schema.GroupKind]bool
}

type workload[T any] struct {
	ref transform.Ref
	Version[T]
	// pass is the number of the feed's last list when it was stored.
	pass int
}

// WatchWorkloads watches the metadata of every served kind of [transform.WorkloadKinds], but for the ReplicaSets of
// Deployments and Rollouts. Call it before [Cluster.Start], which does not wait for the workloads.
//
// shrink returns false to keep nothing of a workload, which then counts as absent. What it returns must be small
// whatever the metadata holds, and must not point into a long string. It is called for several kinds at once.
//
// changed gets each event in order, one at a time, after Get has it. before is nil for an addition, and after for a
// deletion. It must not block. After a break in the watch, it gets one event for all that was missed of a workload.
func WatchWorkloads[T any](c *Cluster, shrink func(ref transform.Ref, meta *metav1.ObjectMeta) (T, bool), changed func(ref transform.Ref, before, after *Version[T])) *Workloads[T] {
	w := &Workloads[T]{
		shrink:  shrink,
		changed: changed,
		values:  newFairMap[transform.Ref, *workload[T]]("workloads", maxWorkloads),
		gaps:    map[schema.GroupKind]bool{},
	}
	for _, kind := range transform.WorkloadKinds() {
		feed := &workloadFeed[T]{api: c.api, client: c.metadata, kind: kind.GroupKind, store: w}
		c.workloadKinds = append(c.workloadKinds, newFollower(kind, feed))
	}
	return w
}

// Get returns the facts of a workload, if any were kept.
func (w *Workloads[T]) Get(ref transform.Ref) (facts T, found bool) {
	w.mutex.RLock()
	defer w.mutex.RUnlock()
	kept, found := w.values.get(ref.Namespace, ref)
	if !found {
		return facts, false
	}
	return kept.Facts, true
}

// All yields the workloads as they were when the loop began, in no order.
func (w *Workloads[T]) All() iter.Seq2[transform.Ref, T] {
	return func(yield func(transform.Ref, T) bool) {
		for _, kept := range w.where(func(*workload[T]) bool { return true }) {
			if !yield(kept.ref, kept.Facts) {
				return
			}
		}
	}
}

func (w *Workloads[T]) where(match func(*workload[T]) bool) []*workload[T] {
	w.mutex.RLock()
	defer w.mutex.RUnlock()
	return w.values.where(match)
}

// set stores what a workload is now, or nil.
func (w *Workloads[T]) set(ref transform.Ref, now *workload[T]) {
	w.telling.Lock()
	defer w.telling.Unlock()
	before, dropped := w.replace(ref, now)
	switch {
	case dropped == now:
		now = nil
	case dropped != nil:
		w.changed(dropped.ref, dropped.version(), nil)
	}
	listedAgain := before != nil && now != nil && before.ResourceVersion == now.ResourceVersion
	if before != now && !listedAgain {
		w.changed(ref, before.version(), now.version())
	}
}

func (w *Workloads[T]) replace(ref transform.Ref, now *workload[T]) (before, dropped *workload[T]) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	before, _ = w.values.get(ref.Namespace, ref)
	if now == nil {
		w.values.delete(ref.Namespace, ref)
		return before, nil
	}
	dropped, full := w.values.put(ref.Namespace, ref, now)
	if full {
		w.gaps[kindOf(dropped.ref)] = true
	}
	return before, dropped
}

func (w *workload[T]) version() *Version[T] {
	if w == nil {
		return nil
	}
	return &w.Version
}

// sweep removes the workloads of a kind that were stored before a pass.
func (w *Workloads[T]) sweep(kind schema.GroupKind, pass int) {
	for _, stale := range w.where(func(kept *workload[T]) bool { return kept.pass < pass && kindOf(kept.ref) == kind }) {
		w.set(stale.ref, nil)
	}
}

func (w *Workloads[T]) forgetGaps(kind schema.GroupKind) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	delete(w.gaps, kind)
}

func (w *Workloads[T]) hasGaps(kind schema.GroupKind) bool {
	w.mutex.RLock()
	defer w.mutex.RUnlock()
	return w.gaps[kind] && w.values.hasRoom()
}
