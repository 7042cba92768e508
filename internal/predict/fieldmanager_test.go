package predict

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/transform"
)

var deploymentKind = schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}

// oneVersion is the scheme of a kind that has no defaults, and needs no conversion.
type oneVersion struct{ runtime.ObjectConvertor }

func (oneVersion) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}

func (oneVersion) Default(runtime.Object) {}

func (oneVersion) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	return obj, nil
}

// write is a request that the API server's own field manager handles. A negative count is a manifest with none.
type write struct {
	name, manager, subresource string
	applies                    bool
	count                      int64
}

var dropField = write{name: "Argo CD applies none", manager: deployer.ArgoManager, applies: true, count: -1}

func newDeployment() *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"paused": false}}}
	obj.SetGroupVersionKind(deploymentKind)
	obj.SetName("web")
	obj.SetUID("1")
	return obj
}

func fieldManager(t testing.TB, subresource string) *managedfields.FieldManager {
	t.Helper()
	manager, err := managedfields.NewDefaultFieldManager(managedfields.NewDeducedTypeConverter(), oneVersion{}, oneVersion{}, oneVersion{},
		deploymentKind, deploymentKind.GroupVersion(), subresource, nil)
	if err != nil {
		t.Fatal(err)
	}
	return manager
}

func (w write) over(t testing.TB, live *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	manager := fieldManager(t, w.subresource)
	sent := live.DeepCopy()
	if w.applies {
		sent = newDeployment()
	}
	if w.count >= 0 {
		if err := unstructured.SetNestedField(sent.Object, w.count, "spec", "replicas"); err != nil {
			t.Fatal(err)
		}
	}
	var stored runtime.Object
	var err error
	if w.applies {
		stored, err = manager.Apply(live.DeepCopy(), sent, w.manager, true)
	} else {
		stored, err = manager.Update(live, sent, w.manager)
	}
	if err != nil {
		t.Fatal(err)
	}
	return stored.(*unstructured.Unstructured)
}

// The field manager is too slow to run for each live object that is assumed. So the model is held to it here, after
// every history of up to four writes.
func TestServerSideApplyDropsWhatTheFieldManagerDrops(t *testing.T) {
	writes := []write{
		dropField,
		{name: "Argo CD applies 2", manager: deployer.ArgoManager, applies: true, count: 2},
		{name: "Flux applies 2", manager: "kustomize-controller", applies: true, count: 2},
		{name: "Helm patches to 3", manager: deployer.HelmManager, count: 3},
		{name: "the HPA scales to 8", manager: deployer.HPAManager, subresource: "scale", count: 8},
		{name: "the HPA scales to 2", manager: deployer.HPAManager, subresource: "scale", count: 2},
	}
	var play func(t *testing.T, live *unstructured.Unstructured, left int)
	play = func(t *testing.T, live *unstructured.Unstructured, left int) {
		_, had, _ := unstructured.NestedInt64(live.Object, "spec", "replicas")
		_, has, _ := unstructured.NestedInt64(dropField.over(t, live).Object, "spec", "replicas")
		p, err := Next(serverSideOver(t, live))
		if drops := had && !has; err != nil || drops != (p.Cause == StaleClaim) {
			t.Errorf("the field manager drops the count: %t; the model says %s, %v", drops, p.Cause, err)
		}
		if left == 0 {
			return
		}
		for _, w := range writes {
			t.Run(w.name, func(t *testing.T) { play(t, w.over(t, live), left-1) })
		}
	}
	for _, w := range writes[:3] {
		t.Run(w.name, func(t *testing.T) { play(t, w.over(t, newDeployment()), 3) })
	}
}

func serverSideOver(t testing.TB, live *unstructured.Unstructured) Input {
	t.Helper()
	in := Input{Workload: transform.RefOf(live, ""), Method: argocd.ServerSide, Live: &claim.Workload{}}
	if err := argocd.Decode(live.Object, in.Live); err != nil {
		t.Fatal(err)
	}
	return in
}

func BenchmarkServerSideApply(b *testing.B) {
	live := write{manager: deployer.ArgoManager, applies: true, count: 2}.over(b, newDeployment())
	b.Run("the model", func(b *testing.B) {
		in := serverSideOver(b, live)
		for b.Loop() {
			if _, err := Next(in); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("the field manager", func(b *testing.B) {
		manager := fieldManager(b, "")
		for b.Loop() {
			if _, err := manager.Apply(live.DeepCopy(), newDeployment(), deployer.ArgoManager, true); err != nil {
				b.Fatal(err)
			}
		}
	})
}
