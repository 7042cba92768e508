package rig

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"
)

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// readyPods holds every value that the number of ready pods has taken, by namespace. A hook's pod is never ready.
type readyPods struct {
	mutex   sync.Mutex
	history map[string][]int64
}

func watchReadyPods(pods coreinformers.PodInformer) (*readyPods, error) {
	r := &readyPods{history: map[string][]int64{}}
	// The filter turns a change of readiness into an add or a delete.
	_, err := pods.Informer().AddEventHandler(cache.FilteringResourceEventHandler{
		FilterFunc: func(obj any) bool { return isReady(podOf(obj)) },
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { r.add(podOf(obj).Namespace, 1) },
			DeleteFunc: func(obj any) { r.add(podOf(obj).Namespace, -1) },
		},
	})
	return r, err
}

func podOf(obj any) *corev1.Pod {
	if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
		obj = tombstone.Obj
	}
	return obj.(*corev1.Pod)
}

func (r *readyPods) add(namespace string, change int64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	history := r.history[namespace]
	if len(history) > 0 {
		change += history[len(history)-1]
	}
	r.history[namespace] = append(history, change)
}

func (r *readyPods) of(namespace string) []int64 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return append([]int64{0}, r.history[namespace]...)
}

// WatchPods starts a watch on the app's ready pods. The function that it returns gives each number so far, in order.
func (a *App) WatchPods() (seen func() []int64) {
	start := len(a.Autoscalers.pods.of(a.Name)) - 1
	return func() []int64 { return a.Autoscalers.pods.of(a.Name)[start:] }
}

// workloadCache spares the API server the polls of many tests.
type workloadCache []cache.GenericLister

func cacheWorkloads(client dynamic.Interface) workloadCache {
	factory := dynamicinformer.NewDynamicSharedInformerFactory(client, 0)
	var listers workloadCache
	for _, resource := range resources {
		listers = append(listers, factory.ForResource(resource).Lister())
	}
	factory.Start(nil)
	factory.WaitForCacheSync(nil)
	return listers
}

// generations names the version of each workload's spec. It fails while a controller has work left on one.
func (w workloadCache) generations(namespace string) (string, error) {
	var all []string
	for _, lister := range w {
		objs, err := lister.ByNamespace(namespace).List(labels.Everything())
		if err != nil {
			return "", err
		}
		for _, item := range objs {
			obj := item.(*unstructured.Unstructured)
			if !reconciled(obj) {
				return "", fmt.Errorf("%s/%s is not reconciled: %v", obj.GetKind(), obj.GetName(), obj.Object["status"])
			}
			all = append(all, fmt.Sprint(obj.GetUID(), obj.GetGeneration()))
		}
	}
	slices.Sort(all)
	return strings.Join(all, " "), nil
}

func reconciled(obj *unstructured.Unstructured) bool {
	// A Rollout's observedGeneration is a string.
	observed, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "status", "observedGeneration")
	phase, _, _ := unstructured.NestedString(obj.Object, "status", "phase")
	status := func(field string) int64 {
		n, _, _ := unstructured.NestedInt64(obj.Object, "status", field)
		return n
	}
	// A paused canary has old pods, and may have one more than its count, from rounding up.
	updated := status("replicas") == replicas(obj) && status("updatedReplicas") == replicas(obj) ||
		phase == "Paused" && status("replicas") >= replicas(obj)
	return obj.GetDeletionTimestamp() == nil && fmt.Sprint(observed) == fmt.Sprint(obj.GetGeneration()) &&
		updated && status("readyReplicas") == status("replicas")
}

// AwaitPods waits until the app's workloads are reconciled, and its ready pods have stayed the same for as long as
// hold says of their number. It returns that number.
func (a *App) AwaitPods(hold func(ready int64) time.Duration) (ready int64) {
	a.T.Helper()
	var last string
	var since time.Time
	Await(a.T, "the pods of "+a.Name+" to settle", func(context.Context) error {
		history := a.Autoscalers.pods.of(a.Name)
		ready = history[len(history)-1]
		generations, err := a.Autoscalers.workloads.generations(a.Name)
		if state := fmt.Sprint(len(history), generations); err != nil || state != last {
			last, since = state, time.Now()
		}
		if err == nil && time.Since(since) < hold(ready) {
			return fmt.Errorf("the ready pods were %v", history)
		}
		return err
	})
	return ready
}
