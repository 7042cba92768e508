package live

import (
	"fmt"
	"maps"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/transform"
)

func noted(name, note string) object {
	return object{name: name, metadata: fmt.Sprintf(`,"annotations":{"note":%q}`, note)}
}

// watchNotes keeps the workloads that have a note.
func watchNotes(c *Cluster) (*Workloads[string], *journal) {
	var heard journal
	note := func(v *Version[string]) string {
		if v == nil {
			return "nil"
		}
		return v.Facts
	}
	shrink := func(_ transform.Ref, meta *metav1.ObjectMeta) (string, bool) {
		return meta.Annotations["note"], meta.Annotations["note"] != ""
	}
	return WatchWorkloads(c, shrink, func(ref transform.Ref, before, after *Version[string]) {
		heard.add(fmt.Sprintf("%s/%s %s>%s", ref.Kind, ref.Name, note(before), note(after)))
	}), &heard
}

func TestWorkloadsTellEachEventInOrder(t *testing.T) {
	s := newAPIServer(t)
	s.put(deployments, noted("web", "a"))
	s.put(deployments, noted("plain", ""))
	c := s.cluster()
	workloads, heard := watchNotes(c)
	c.Start(t.Context())
	wanted := []string{"Deployment/web nil>a"}
	await(t, "the list", heard.read, wanted)

	for _, note := range []string{"b", "b", "", "", "c"} {
		s.put(deployments, noted("web", note))
	}
	s.put(deployments, noted("api", "d"))
	s.put(deployments, noted("old", "e"))
	s.delete(deployments, "old")
	wanted = append(wanted, "Deployment/web a>b", "Deployment/web b>b", "Deployment/web b>nil", "Deployment/web nil>c",
		"Deployment/api nil>d", "Deployment/old nil>e", "Deployment/old e>nil")
	await(t, "the watch", heard.read, wanted)
	want(t, "All", maps.Collect(workloads.All()), map[transform.Ref]string{web: "c", deployment("api"): "d"})

	s.with(deployments, func(k *servedKind) { delete(k.objects, "api") })
	s.serve(deployments, "v1")
	await(t, "a second list tells only what was missed", heard.read, append(wanted, "Deployment/api d>nil"))
	if note, found := workloads.Get(web); !found || note != "c" {
		t.Errorf("Get returns %q, %v", note, found)
	}
}

func TestWorkloadsOfEachKind(t *testing.T) {
	s := newAPIServer(t)
	s.intercept(deployments, hang)
	s.put(replicaSets, noted("bare", "a"))
	c := s.cluster()
	_, heard := watchNotes(c)
	c.Start(t.Context())
	await(t, "a kind beside one that hangs", heard.read, []string{"ReplicaSet/bare nil>a"})
	s.with(replicaSets, func(k *servedKind) {
		want(t, "the selector", k.selector, "!pod-template-hash,!rollouts-pod-template-hash")
	})

	s.put(rollouts, noted("web", "b"))
	s.serve(rollouts, "v1alpha1")
	await(t, "a CRD that comes later", func() int { return len(heard.read()) }, 2)
	s.serve(rollouts, "v1")
	s.put(rollouts, noted("web", "c"))
	await(t, "its next version", heard.read, []string{"ReplicaSet/bare nil>a", "Rollout/web nil>b", "Rollout/web b>c"})
}

func TestAWorkloadThatWasLeftOutComesBack(t *testing.T) {
	s := newAPIServer(t)
	for i := range 30 {
		s.put(deployments, noted(fmt.Sprintf("web-%02d", i), "a"))
	}
	c := s.cluster()
	workloads, heard := watchNotes(c)
	workloads.values.limit = 20
	c.Start(t.Context())
	await(t, "the workloads that fit", func() int { return len(heard.read()) }, 20)
	for i := range 29 {
		s.delete(deployments, fmt.Sprintf("web-%02d", i))
	}
	await(t, "the last one", func() map[transform.Ref]string { return maps.Collect(workloads.All()) }, map[transform.Ref]string{deployment("web-29"): "a"})
}
