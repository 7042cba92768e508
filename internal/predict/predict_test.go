package predict

import (
	"cmp"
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
	const (
		clientSide       = "client-side"
		serverSide2      = "server-side, on 2.14"
		serverSide31     = "server-side, on 3.3.1"
		serverSide33     = "server-side, on 3.3.2"
		clientSideHook   = "client-side, with the hook"
		serverSideHook   = "server-side, with the hook"
		underKeep        = "client-side, under the keep guard"
		replace          = "Replace"
		recreateWithKeep = "Replace and Force, under the keep guard"
	)
	syncs := map[string]Input{
		clientSide:       {Method: argocd.ClientSide},
		serverSide2:      {Method: argocd.ServerSide, Version: version("2.14.21")},
		serverSide31:     {Method: argocd.ServerSide, Version: version("v3.3.1")},
		serverSide33:     {Method: argocd.ServerSide, Version: version("3.3.2")},
		clientSideHook:   {Method: argocd.ClientSide, Plugin: hook},
		serverSideHook:   {Method: argocd.ServerSide, Plugin: hook, Version: version("3.2.11")},
		underKeep:        {Method: argocd.ClientSide, Plugin: hookless, Guards: Guards{Keep: true}},
		replace:          {Method: argocd.Replace},
		recreateWithKeep: {Method: argocd.Recreate, Plugin: hookless, Guards: Guards{Keep: true}},
	}
	const git2, git0 = `{"spec":{"replicas":2}}`, `{"spec":{"replicas":0}}`
	argo, kubectl := entry(deployer.ArgoManager, "Update", ownsAnnotation), entry(deployer.KubectlManager, "Update", ownsAnnotation)
	type counts = map[string]int64
	// These two keep nothing of any live object.
	always := counts{replace: 1, recreateWithKeep: 4}
	for name, c := range map[string]struct {
		live *claim.Workload
		// usual is the count after each sync that except does not name.
		usual  int64
		except counts
	}{
		"scaled since a client-side sync": {workload(8, git2, argo, scaledBy(deployer.HPAManager)), 8, counts{clientSide: 1}},
		"never scaled since a client-side sync": {
			workload(2, git2, entry(deployer.ArgoManager, "Update", ownsBoth)), 1, counts{clientSideHook: 2, serverSideHook: 2, underKeep: 2},
		},
		"scaled since kubectl apply": {workload(8, git2, kubectl, scaledBy(deployer.HPAManager)), 8, counts{clientSide: 1, serverSide31: 1}},
		"never scaled since a server-side sync": {
			workload(5, "", entry(deployer.ArgoManager, "Apply", ownsCount)), 5, counts{serverSide2: 1, serverSide31: 1, serverSide33: 1},
		},
		"installed by Helm": {workload(5, "", entry("helm", "Update", ownsCount)), 5, nil},
		"parked by Git":     {workload(0, git0, entry(deployer.ArgoManager, "Update", ownsBoth)), 1, counts{underKeep: 4}},
		"KEDA's zero":       {workload(0, `{}`, argo, scaledBy(deployer.KEDAManager)), 0, counts{clientSideHook: 1, serverSideHook: 1, underKeep: 4}},
		"a person's zero":   {workload(0, git2, argo, scaledBy("kubectl")), 0, counts{clientSide: 1}},
		"new":               {nil, 1, counts{underKeep: 4}},
	} {
		for sync, in := range syncs {
			t.Run(name+"/"+sync, func(t *testing.T) {
				var before *metav1.ObjectMeta
				if c.live != nil {
					before = c.live.DeepCopy()
				}
				in.Workload, in.Live = transform.Ref{Group: "apps", Kind: "Deployment", Name: "web"}, c.live
				want := cmp.Or(always[sync], c.except[sync], c.usual)
				if got, err := Next(in); got.Count != want || err != nil {
					t.Errorf("want %d, got %+v, %v", want, got, err)
				}
				if c.live != nil && !reflect.DeepEqual(before, &c.live.ObjectMeta) {
					t.Error("the workload was changed")
				}
			})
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
