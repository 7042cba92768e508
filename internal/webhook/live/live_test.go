package live

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/hpa-handover/hpa-handover/transform"
)

func hpa(target, metadata string, reported int) string {
	return fmt.Sprintf(`{"apiVersion":"autoscaling/v2","kind":"HorizontalPodAutoscaler","metadata":{"namespace":"shop","name":"hpa"%s},
		"spec":{"maxReplicas":20,"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":%q}},"status":{"currentReplicas":%d}}`, metadata, target, reported)
}

const (
	scaledObject = `{"apiVersion":"keda.sh/v1alpha1","kind":"ScaledObject","metadata":{"namespace":"shop","name":"keda"},"spec":{"scaleTargetRef":{"name":"web"}}}`
	ownedByKEDA  = `,"ownerReferences":[{"apiVersion":"keda.sh/v1alpha1","kind":"ScaledObject","name":"keda","controller":true}]`
)

func TestConfirmed(t *testing.T) {
	type objects = []string
	plain, byHPA := hpa("web", "", 8), Scaling{Names: []string{"HorizontalPodAutoscaler/hpa"}, Reported: 8}
	for name, c := range map[string]struct {
		// served is nil for an API server that fails.
		cached, deleted, served objects
		want                    Scaling
	}{
		"live":                        {objects{plain}, nil, objects{plain}, byHPA},
		"deleted, the cache is late":  {objects{plain}, nil, objects{}, Scaling{}},
		"being deleted":               {objects{plain}, nil, objects{hpa("web", `,"deletionTimestamp":"2026-01-01T00:00:00Z"`, 8)}, Scaling{}},
		"moved to another workload":   {objects{plain}, nil, objects{hpa("api", "", 8)}, Scaling{}},
		"a hook":                      {objects{plain}, nil, objects{hpa("web", `,"annotations":{"argocd.argoproj.io/hook":"Sync"}`, 8)}, Scaling{}},
		"made again, with no status":  {objects{hpa("web", "", 0)}, objects{plain, hpa("web", "", 0)}, objects{hpa("web", "", 0)}, byHPA},
		"made again, the cache late":  {nil, objects{plain}, objects{hpa("web", "", 0)}, byHPA},
		"deleted for good":            {nil, objects{plain}, objects{}, Scaling{}},
		"above its maximum":           {objects{hpa("web", "", 50)}, nil, objects{plain}, Scaling{Names: byHPA.Names, Reported: 20}},
		"no answer":                   {objects{plain}, nil, nil, byHPA},
		"no answer, and deleted":      {nil, objects{plain}, nil, Scaling{}},
		"KEDA's HPA gives the count":  {objects{scaledObject, hpa("web", ownedByKEDA, 8)}, nil, objects{scaledObject}, Scaling{[]string{"ScaledObject/keda"}, true, 8}},
		"KEDA's HPA outlives its own": {objects{scaledObject, hpa("web", ownedByKEDA, 8)}, nil, objects{hpa("web", ownedByKEDA, 8)}, Scaling{}},
	} {
		t.Run(name, func(t *testing.T) {
			read := func(text string) *autoscaler {
				var obj unstructured.Unstructured
				if err := obj.UnmarshalJSON([]byte(text)); err != nil {
					t.Error(err)
				}
				return readAutoscaler(&obj, &schema.GroupVersionResource{Version: "v1", Resource: "autoscalers"})
			}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				for _, text := range c.served {
					if read(text).Name == path.Base(r.URL.Path) {
						fmt.Fprint(w, text)
						return
					}
				}
				if c.served == nil {
					w.WriteHeader(http.StatusInternalServerError)
					return
				}
				w.WriteHeader(http.StatusNotFound)
				fmt.Fprint(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"NotFound","code":404}`)
			}))
			defer server.Close()
			cluster, err := New(&rest.Config{Host: server.URL})
			if err != nil {
				t.Fatal(err)
			}
			indexer := cache.NewIndexer(cache.MetaNamespaceKeyFunc, indexers)
			cluster.watches.Store(transform.Kind{}, &kindWatch{indexer: indexer})
			for _, text := range c.cached {
				if err := indexer.Add(read(text)); err != nil {
					t.Fatal(err)
				}
			}
			for _, text := range c.deleted {
				cluster.remember(*read(text))
			}
			web := transform.Ref{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}
			if diff := cmp.Diff(c.want, cluster.Confirmed(t.Context(), web)); diff != "" {
				t.Error(diff)
			}
		})
	}
}
