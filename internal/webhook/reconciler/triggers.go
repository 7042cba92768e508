package reconciler

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/hpa-handover/hpa-handover/internal/guard"
	"github.com/hpa-handover/hpa-handover/transform"
)

type queue = workqueue.TypedRateLimitingInterface[transform.Ref]

// queues are nil until their controllers run. That of settle runs only on the leader.
type queues struct {
	mutex          sync.Mutex
	settle, reopen queue
}

const (
	// sweepEvery catches what no watch reports, such as a namespace that opts in again.
	sweepEvery = 2 * time.Minute
	// maxReapplied bounds the memory of applies that left no mark.
	maxReapplied = 4096
)

// AddTo adds the controllers to a manager. The reconciler's other methods need it.
func (r *Reconciler) AddTo(mgr manager.Manager, registry prometheus.Registerer) error {
	r.graces, r.reapplied = map[transform.Ref]guard.Grace{}, cache.NewLRUExpireCache(maxReapplied)
	r.register(registry)
	err := addController(mgr, "settle", true, r.settle, func(ctx context.Context, q queue) {
		r.queues.set(&r.queues.settle, q)
		go wait.UntilWithContext(ctx, func(context.Context) { r.Sweep() }, sweepEvery)
	})
	if err != nil {
		return err
	}
	return addController(mgr, "reopen", false, r.reopen, func(_ context.Context, q queue) { r.queues.set(&r.queues.reopen, q) })
}

func addController(mgr manager.Manager, name string, leader bool, run reconcile.TypedFunc[transform.Ref], started func(context.Context, queue)) error {
	c, err := controller.NewTyped(name, mgr, controller.TypedOptions[transform.Ref]{
		Reconciler: run, NeedLeaderElection: &leader, MaxConcurrentReconciles: 2, ReconciliationTimeout: time.Minute,
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[transform.Ref](100*time.Millisecond, time.Minute),
	})
	if err != nil {
		return err
	}
	return c.Watch(source.TypedFunc[transform.Ref](func(ctx context.Context, q queue) error {
		started(ctx, q)
		return nil
	}))
}

func (q *queues) set(which *queue, to queue) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	*which = to
}

func (q *queues) add(which *queue, workload transform.Ref, after time.Duration) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if *which != nil {
		(*which).AddAfter(workload, after)
	}
}

// Sweep considers every workload.
func (r *Reconciler) Sweep() { r.Workloads.Each(r.Consider) }

// Consider queues a workload if it needs a look. A rollout has only just begun then, so the look can wait.
func (r *Reconciler) Consider(workload transform.Ref, attention guard.Attention) {
	if attention == guard.Now || attention == guard.IfUnscaled && !r.Autoscalers.Cached(workload).Any() {
		r.queues.add(&r.queues.settle, workload, r.pollEvery())
	}
}

// Reapplied notes an apply whose count the webhook kept, and which changed nothing. If the workload's autoscaler goes
// within the grace, the same release has pruned it.
func (r *Reconciler) Reapplied(workload transform.Ref) { r.reapplied.Add(workload, true, r.Grace) }

// AutoscalerGone is told when an autoscaler stops scaling a workload.
func (r *Reconciler) AutoscalerGone(workload transform.Ref) {
	r.mutex.Lock()
	if grace, waits := r.graces[workload]; waits {
		r.graces[workload] = grace.Scaled()
	}
	r.mutex.Unlock()

	if _, pruned := r.reapplied.Get(workload); pruned {
		r.queues.add(&r.queues.reopen, workload, 0)
	}
	if r.Workloads.Attention(workload) != guard.Never {
		r.queues.add(&r.queues.settle, workload, 0)
	}
}
