package predict

import (
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/transform"
)

const (
	ownsCount      = `{"f:spec":{"f:replicas":{}}}`
	ownsAnnotation = `{"f:metadata":{"f:annotations":{"f:` + claim.LastApplied + `":{}}}}`
	ownsBoth       = `{"f:metadata":{"f:annotations":{"f:` + claim.LastApplied + `":{}}},"f:spec":{"f:replicas":{}}}`
)

func entry(manager string, operation metav1.ManagedFieldsOperationType, fields string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, FieldsV1: metav1.NewFieldsV1(fields)}
}

func scaledBy(manager string) metav1.ManagedFieldsEntry {
	e := entry(manager, "Update", ownsCount)
	e.Subresource = "scale"
	return e
}

func workload(count int64, lastApplied string, entries ...metav1.ManagedFieldsEntry) *claim.Workload {
	w := &claim.Workload{}
	w.Spec.Replicas, w.ManagedFields = &count, entries
	if lastApplied != "" {
		w.Annotations = map[string]string{claim.LastApplied: lastApplied}
	}
	return w
}

// The end-to-end suite holds the model to a real cluster. This is its quick echo.
func TestNextWithNoCountInGit(t *testing.T) {
	version := func(text string) argocd.Version {
		v, err := argocd.ParseVersion(text)
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	hookless := Plugin{Used: true, HandedOver: true, Initial: 4, Zero: transform.ZeroStart}
	hook := hookless
	hook.Hook = true
	syncs := []Input{
		{Method: argocd.ClientSide},
		{Method: argocd.ServerSide, Version: version("2.14.21")},
		{Method: argocd.ServerSide, Version: version("v3.3.1")},
		{Method: argocd.ServerSide, Version: version("3.3.2")},
		{Method: argocd.ClientSide, Plugin: hook},
		{Method: argocd.ServerSide, Plugin: hook, Version: version("3.2.11")},
		{Method: argocd.ClientSide, Plugin: hookless, Guards: Guards{Keep: true}},
		{Method: argocd.Replace},
		{Method: argocd.Recreate, Plugin: hookless, Guards: Guards{Keep: true}},
	}
	const git2, git0 = `{"spec":{"replicas":2}}`, `{"spec":{"replicas":0}}`
	argo, kubectl := entry(deployer.ArgoManager, "Update", ownsAnnotation), entry(deployer.KubectlManager, "Update", ownsAnnotation)
	for name, c := range map[string]struct {
		live *claim.Workload
		want []int64
	}{
		"scaled since a client-side sync":       {workload(8, git2, argo, scaledBy(deployer.HPAManager)), []int64{1, 8, 8, 8, 8, 8, 8, 1, 4}},
		"never scaled since a client-side sync": {workload(2, git2, entry(deployer.ArgoManager, "Update", ownsBoth)), []int64{1, 1, 1, 1, 2, 2, 2, 1, 4}},
		"scaled since kubectl apply":            {workload(8, git2, kubectl, scaledBy(deployer.HPAManager)), []int64{1, 8, 1, 8, 8, 8, 8, 1, 4}},
		"never scaled since a server-side sync": {workload(5, "", entry(deployer.ArgoManager, "Apply", ownsCount)), []int64{5, 1, 1, 1, 5, 5, 5, 1, 4}},
		"installed by Helm":                     {workload(5, "", entry("helm", "Update", ownsCount)), []int64{5, 5, 5, 5, 5, 5, 5, 1, 4}},
		"parked by Git":                         {workload(0, git0, entry(deployer.ArgoManager, "Update", ownsBoth)), []int64{1, 1, 1, 1, 1, 1, 4, 1, 4}},
		"KEDA's zero":                           {workload(0, `{}`, argo, scaledBy(deployer.KEDAManager)), []int64{0, 0, 0, 0, 1, 1, 4, 1, 4}},
		"a person's zero":                       {workload(0, git2, argo, scaledBy("kubectl")), []int64{1, 0, 0, 0, 0, 0, 0, 1, 4}},
		"new":                                   {nil, []int64{1, 1, 1, 1, 1, 1, 4, 1, 4}},
	} {
		var before *metav1.ObjectMeta
		if c.live != nil {
			before = c.live.DeepCopy()
		}
		for i, in := range syncs {
			in.Workload, in.Live = transform.Ref{Group: "apps", Kind: "Deployment", Name: "web"}, c.live
			if got, err := Next(in); got.Count != c.want[i] || err != nil {
				t.Errorf("%s, sync %d: want %d, got %+v, %v", name, i, c.want[i], got, err)
			}
		}
		if c.live != nil && !reflect.DeepEqual(before, &c.live.ObjectMeta) {
			t.Errorf("%s: the workload was changed", name)
		}
	}
}

func TestAnUnknownVersionIsTheNewestAndNamesTheOther(t *testing.T) {
	live := workload(8, `{"spec":{"replicas":2}}`, entry(deployer.KubectlManager, "Update", ownsAnnotation), scaledBy(deployer.HPAManager))
	p, err := Next(Input{Workload: transform.Ref{Group: "apps", Kind: "Deployment"}, Live: live, Method: argocd.ServerSide})
	if err != nil || p.Count != 8 || p.CountOn31 == nil || *p.CountOn31 != 1 {
		t.Errorf("got %+v, %v", p, err)
	}
}
