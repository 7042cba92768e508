package rig

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corelisters "k8s.io/client-go/listers/core/v1"
)

// MillicoresPerPod is the CPU that one pod's worth of load uses. It is the target to give an HPA.
const MillicoresPerPod = 50

// metricsServer stands in for metrics-server, and for the queue that KEDA's metrics-api scaler reads.
type metricsServer struct {
	pods corelisters.PodLister

	mutex sync.Mutex
	// load and withheld are by namespace.
	load     map[string]int64
	withheld map[string]bool
}

func (c *Cluster) serveMetrics() (*metricsServer, error) {
	m := &metricsServer{pods: c.Node.pods.Lister(), load: map[string]int64{}, withheld: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /apis/metrics.k8s.io/v1beta1", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, metav1.APIResourceList{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: "metrics.k8s.io/v1beta1",
			APIResources: []metav1.APIResource{{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"list"}}},
		})
	})
	mux.HandleFunc("GET /apis/metrics.k8s.io/v1beta1/namespaces/{namespace}/pods", m.listPodMetrics)
	mux.HandleFunc("GET /load/{namespace}", func(w http.ResponseWriter, r *http.Request) {
		load, _ := m.read(r.PathValue("namespace"))
		writeJSON(w, map[string]int64{"load": load})
	})
	for port, serve := range map[int]func(net.Listener) error{
		loadPort: func(l net.Listener) error { return http.Serve(l, mux) },
		metricsPort: func(l net.Listener) error {
			return http.ServeTLS(l, mux, c.file("aggregation/tls.crt"), c.file("aggregation/tls.key"))
		},
	} {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			return nil, err
		}
		go func() {
			fmt.Fprintln(os.Stderr, "rig: the metrics server ended:", serve(listener))
			os.Exit(1)
		}()
	}
	return m, nil
}

func writeJSON(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	// A caller that has gone asks again at its next poll.
	_ = json.NewEncoder(w).Encode(body)
}

func (m *metricsServer) read(namespace string) (load int64, withheld bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.load[namespace], m.withheld[namespace]
}

// listPodMetrics shares the namespace's load evenly among the ready pods that are asked about.
func (m *metricsServer) listPodMetrics(w http.ResponseWriter, r *http.Request) {
	namespace := r.PathValue("namespace")
	var pods []*corev1.Pod
	selector, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err == nil {
		pods, err = m.pods.Pods(namespace).List(selector)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	load, withheld := m.read(namespace)
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return withheld || !isReady(pod) })
	items := make([]map[string]any, len(pods))
	for i, pod := range pods {
		usage := map[string]string{"cpu": fmt.Sprintf("%dm", load*MillicoresPerPod/int64(len(pods)))}
		items[i] = map[string]any{
			"metadata": metav1.ObjectMeta{Name: pod.Name, Namespace: namespace}, "timestamp": metav1.Now(), "window": "0s",
			"containers": []map[string]any{{"name": pod.Spec.Containers[0].Name, "usage": usage}},
		}
	}
	writeJSON(w, map[string]any{"apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetricsList", "items": items})
}

// LoadURL is where a metrics-api trigger reads the app's load, under the key "load".
func (a *App) LoadURL() string { return fmt.Sprintf("http://127.0.0.1:%d/load/%s", loadPort, a.Name) }

// SetLoad gives the app work for this many pods.
func (a *App) SetLoad(pods int64) {
	m := a.Autoscalers.metrics
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.load[a.Name] = pods
}

// WithholdCPU serves no CPU metrics for the app until the function that it returns is called. A real HPA takes 15
// seconds or more to see new pods. The rig's would sometimes undo a fall before it had cost any.
func (a *App) WithholdCPU() (resume func()) {
	set := func(withheld bool) {
		m := a.Autoscalers.metrics
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.withheld[a.Name] = withheld
	}
	set(true)
	return func() { set(false) }
}
