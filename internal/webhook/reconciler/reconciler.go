// Package reconciler runs [guard.Settle] on the workloads that a release has left open, or whose autoscaler has gone.
package reconciler

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/hpa-handover/hpa-handover/internal/guard"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Autoscalers knows what scales a workload: Cached from memory, and Read from the API server.
type Autoscalers interface {
	Cached(workload transform.Ref) guard.Scaling
	Read(ctx context.Context, workload transform.Ref) (guard.Scaling, error)
}

// Workloads knows the attention that each workload needs.
type Workloads interface {
	Attention(workload transform.Ref) guard.Attention
	Each(visit func(transform.Ref, guard.Attention))
}

// Reconciler keeps only timers in memory. All else is on the workloads, so a restart or a new leader loses nothing.
type Reconciler struct {
	Client      dynamic.Interface
	Autoscalers Autoscalers
	Workloads   Workloads
	Scope       func() guard.Scope
	Events      record.EventRecorder
	Grace       time.Duration

	queues    queues
	steps     *prometheus.CounterVec
	reapplied *cache.LRUExpireCache

	mutex  sync.Mutex
	graces map[transform.Ref]guard.Grace
}

// pollEvery is how often a workload that waits is read. The watch has only metadata, which do not show a rollout.
func (r *Reconciler) pollEvery() time.Duration { return r.Grace / 9 }

func (r *Reconciler) settle(ctx context.Context, workload transform.Ref) (reconcile.Result, error) {
	action, err := r.step(ctx, workload)
	switch {
	case apierrors.IsConflict(err):
		// Someone has written since the read, and may be a person who wins.
		return reconcile.Result{RequeueAfter: time.Second}, nil
	case err != nil && !apierrors.IsNotFound(err):
		return reconcile.Result{}, fmt.Errorf("%s: %w", workload, err)
	case action == guard.Wait:
		return reconcile.Result{RequeueAfter: r.pollEvery()}, nil
	case action == guard.Scale, action == guard.Close:
		// Each may leave a claim to drop.
		return reconcile.Result{RequeueAfter: time.Millisecond}, nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.graces, workload)
	return reconcile.Result{}, nil
}

// step reads the workload, decides, and writes at most once.
func (r *Reconciler) step(ctx context.Context, workload transform.Ref) (guard.Action, error) {
	scope := r.Scope()
	if scope.Off || scope.Reports {
		return guard.Nothing, nil
	}
	stored, rollout, err := r.read(ctx, workload, scope.Deployers)
	if err != nil {
		return guard.Nothing, err
	}
	stored.Scaling = r.Autoscalers.Cached(workload)
	wasWaiting := r.waits(workload)
	step := guard.Settle(stored, r.observe(workload, stored, rollout))
	if step.Action == guard.Nothing || step.Action == guard.Wait && wasWaiting {
		return step.Action, nil
	}
	// The namespace is read when a wait begins, and before each write.
	if covered, err := r.covers(ctx, scope, stored); !covered {
		return guard.Nothing, err
	}
	if step.Action == guard.Scale || step.Action == guard.Retire {
		// Both rest on an autoscaler's absence, which a cache cannot prove.
		if stored.Scaling, err = r.Autoscalers.Read(ctx, workload); err != nil {
			r.reportUnknown(stored, err)
			return guard.Nothing, err
		}
		step = guard.Settle(stored, r.observe(workload, stored, rollout))
	}
	return step.Action, r.write(ctx, workload, stored, step)
}

func (r *Reconciler) waits(workload transform.Ref) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	_, found := r.graces[workload]
	return found
}

func (r *Reconciler) observe(workload transform.Ref, stored guard.Stored, rollout guard.Rollout) guard.Waited {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	now := time.Now()
	r.graces[workload] = r.graces[workload].Observe(stored, rollout, now)
	return r.graces[workload].Waited(r.Grace, now)
}

// reopen runs on the replica that saw the apply, leader or not. Its write is conditional, as all are.
func (r *Reconciler) reopen(ctx context.Context, workload transform.Ref) (reconcile.Result, error) {
	scope := r.Scope()
	stored, _, err := r.read(ctx, workload, scope.Deployers)
	if apierrors.IsNotFound(err) {
		return reconcile.Result{}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	if covered, err := r.covers(ctx, scope, stored); !covered {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, r.write(ctx, workload, stored, stored.Pruned())
}
