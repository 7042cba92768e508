package live

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
)

var (
	hpas          = schema.GroupResource{Group: "autoscaling", Resource: "horizontalpodautoscalers"}
	scaledObjects = schema.GroupResource{Group: "keda.sh", Resource: "scaledobjects"}
	deployments   = schema.GroupResource{Group: "apps", Resource: "deployments"}
	replicaSets   = schema.GroupResource{Group: "apps", Resource: "replicasets"}
	rollouts      = schema.GroupResource{Group: "argoproj.io", Resource: "rollouts"}
)

// apiServer serves discovery, lists and watches. All objects are in the namespace shop.
type apiServer struct {
	t *testing.T

	mutex   sync.Mutex
	kinds   map[schema.GroupResource]*servedKind
	version int
}

type servedKind struct {
	versions []string
	objects  map[string]string
	events   []storedEvent
	// compacted is the oldest resourceVersion that a watch can start from.
	compacted int
	// intercept, if set, gets the lists and watches.
	intercept http.HandlerFunc
	// epoch ends the open watches when it changes.
	epoch    int
	selector string
}

type storedEvent struct {
	version int
	text    string
}

func newAPIServer(t *testing.T) *apiServer {
	s := &apiServer{t: t, kinds: map[schema.GroupResource]*servedKind{}, version: 1}
	for _, resource := range []schema.GroupResource{hpas, scaledObjects, deployments, replicaSets} {
		s.serve(resource, "v1")
	}
	return s
}

// cluster is not started yet.
func (s *apiServer) cluster() *Cluster {
	server := httptest.NewServer(s)
	s.t.Cleanup(server.Close)
	c, err := New(&rest.Config{Host: server.URL, QPS: -1})
	if err != nil {
		s.t.Fatal(err)
	}
	c.discoverEvery = 20 * time.Millisecond
	return c
}

func (s *apiServer) started() *Cluster {
	c := s.cluster()
	c.Start(s.t.Context())
	return c
}

func (s *apiServer) with(resource schema.GroupResource, change func(*servedKind)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.kinds[resource] == nil {
		s.kinds[resource] = &servedKind{objects: map[string]string{}}
	}
	change(s.kinds[resource])
}

// serve ends the kind's watches for good, as the change of a CRD does.
func (s *apiServer) serve(resource schema.GroupResource, versions ...string) {
	s.with(resource, func(k *servedKind) {
		s.version++
		k.versions, k.compacted = versions, s.version
		k.epoch++
	})
}

func (s *apiServer) intercept(resource schema.GroupResource, handler http.HandlerFunc) {
	s.with(resource, func(k *servedKind) {
		k.intercept = handler
		k.epoch++
	})
}

func refuse(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// object is the JSON of an object's metadata and of its other fields, each with a comma before it.
type object struct{ name, metadata, rest string }

func (s *apiServer) put(resource schema.GroupResource, o object) { s.record(resource, "MODIFIED", o) }

func (s *apiServer) delete(resource schema.GroupResource, name string) {
	s.record(resource, "DELETED", object{name: name})
}

func (s *apiServer) record(resource schema.GroupResource, event string, o object) {
	s.with(resource, func(k *servedKind) {
		s.version++
		text := fmt.Sprintf(`{"apiVersion":"meta.k8s.io/v1","kind":"PartialObjectMetadata","metadata":{"namespace":"shop","name":%q,"resourceVersion":"%d"%s}%s}`,
			o.name, s.version, o.metadata, o.rest)
		k.objects[o.name] = text
		if event == "DELETED" {
			delete(k.objects, o.name)
		}
		k.events = append(k.events, storedEvent{s.version, fmt.Sprintf(`{"type":%q,"object":%s}`, event, text)})
	})
}

func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	path := strings.Split(strings.Replace(r.URL.Path, "/namespaces/shop", "", 1), "/")[2:]
	if len(path) < 3 {
		s.discovery(w, path)
		return
	}
	resource := schema.GroupResource{Group: path[0], Resource: path[2]}
	var kind servedKind
	var version int
	s.with(resource, func(k *servedKind) {
		k.selector = r.FormValue("labelSelector")
		kind, version = *k, s.version
		kind.objects = maps.Clone(k.objects)
	})
	switch {
	case !slices.Contains(kind.versions, path[1]):
		http.NotFound(w, r)
	case kind.intercept != nil:
		kind.intercept(w, r)
	case r.FormValue("watch") != "":
		s.watch(w, r, resource, kind)
	default:
		writePage(w, r, kind, version)
	}
}

func (s *apiServer) discovery(w http.ResponseWriter, path []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var answer struct {
		Groups    []metav1.APIGroup    `json:"groups"`
		Resources []metav1.APIResource `json:"resources"`
	}
	for resource, k := range s.kinds {
		for _, version := range k.versions {
			answer.Groups = append(answer.Groups, metav1.APIGroup{Name: resource.Group, Versions: []metav1.GroupVersionForDiscovery{{Version: version}}})
			if slices.Equal(path, []string{resource.Group, version}) {
				answer.Resources = append(answer.Resources, metav1.APIResource{Name: resource.Resource})
			}
		}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

// writePage has the list's metadata last, as that of a CRD has.
func writePage(w http.ResponseWriter, r *http.Request, kind servedKind, version int) {
	names := slices.Sorted(maps.Keys(kind.objects))
	first, _ := strconv.Atoi(r.FormValue("continue"))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	names, next := names[first:], ""
	if len(names) > limit {
		names, next = names[:limit], strconv.Itoa(first+limit)
	}
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = kind.objects[name]
	}
	fmt.Fprintf(w, `{"items":[%s],"kind":"List","metadata":{"continue":%q,"resourceVersion":"%d"}}`, strings.Join(items, ","), next, version)
}

func (s *apiServer) watch(w http.ResponseWriter, r *http.Request, resource schema.GroupResource, opened servedKind) {
	from, _ := strconv.Atoi(r.FormValue("resourceVersion"))
	if from < opened.compacted {
		fmt.Fprint(w, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}`)
		return
	}
	_ = wait.PollUntilContextCancel(r.Context(), time.Millisecond, true, func(context.Context) (bool, error) {
		var now servedKind
		s.with(resource, func(k *servedKind) { now = *k })
		if now.epoch != opened.epoch {
			return true, nil
		}
		for _, event := range now.events {
			if event.version > from {
				fmt.Fprintln(w, event.text)
				from = event.version
			}
		}
		return false, http.NewResponseController(w).Flush()
	})
}

func want[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s:\n%s", what, diff)
	}
}

// await is want for what comes in time.
func await[T any](t *testing.T, what string, get func() T, wanted T) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return cmp.Equal(wanted, get()), nil
	})
	if err != nil {
		t.Fatalf("%s:\n%s", what, cmp.Diff(wanted, get()))
	}
}

// journal collects what a listener hears.
type journal struct {
	mutex sync.Mutex
	lines []string
}

func (j *journal) add(line string) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.lines = append(j.lines, line)
}

func (j *journal) read() []string {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return slices.Clone(j.lines)
}
