//go:build long

package node

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// podWatch sees every change to the pods of a namespace.
type podWatch struct {
	mutex sync.Mutex
	pods  map[string]*corev1.Pod
	// ready is each value that the number of the app's ready pods took.
	ready []int
	// hook is the last state of the hook's pod, which Argo CD deletes.
	hook *corev1.Pod
}

func watchPods(t *testing.T, namespace string) *podWatch {
	t.Helper()
	client := cluster.Kube.CoreV1().Pods(namespace)
	list, err := client.List(t.Context(), metav1.ListOptions{})
	rig.Check(t, err)
	watcher, err := watchtools.NewRetryWatcherWithContext(t.Context(), list.ResourceVersion, &cache.ListWatch{WatchFuncWithContext: client.Watch})
	rig.Check(t, err)
	w := &podWatch{pods: map[string]*corev1.Pod{}}
	for _, pod := range list.Items {
		if pod.Labels["app"] == "web" {
			w.pods[pod.Name] = &pod
		}
	}
	w.ready = []int{len(w.serving())}
	go func() {
		for event := range watcher.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok {
				w.record(event.Type, pod)
			}
		}
	}()
	return w
}

func (w *podWatch) record(change watch.EventType, pod *corev1.Pod) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	switch {
	case pod.Labels["hpa-handover/hook"] != "":
		w.hook = pod
	case change == watch.Deleted:
		delete(w.pods, pod.Name)
	default:
		w.pods[pod.Name] = pod
	}
	if n := len(w.serving()); n != w.ready[len(w.ready)-1] {
		w.ready = append(w.ready, n)
	}
}

// serving returns the pods that a Service would send requests to.
func (w *podWatch) serving() []*corev1.Pod {
	return slices.DeleteFunc(slices.Collect(maps.Values(w.pods)), func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
	})
}

// await waits until the watch has seen the app settle at count pods of one version. It returns all that it saw.
func (w *podWatch) await(t *testing.T, count int64, version string) (ready []int, hook *corev1.Pod) {
	t.Helper()
	rig.Await(t, fmt.Sprintf("%d ready pods of %s", count, version), func(context.Context) error {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		ready, hook = slices.Clone(w.ready), w.hook
		current := slices.DeleteFunc(w.serving(), func(pod *corev1.Pod) bool { return pod.Labels["version"] != version })
		if len(current) != int(count) || len(w.pods) != int(count) {
			return fmt.Errorf("there are %d, of %d pods", len(current), len(w.pods))
		}
		return nil
	})
	return ready, hook
}
