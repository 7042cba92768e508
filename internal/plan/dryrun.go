package plan

import (
	"context"
	"errors"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/rest"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/cluster"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/internal/predict"
)

// errNoDryRun is a sync that one dry run cannot stand for.
var errNoDryRun = errors.New("no dry run can answer")

// dryRun sends what Argo CD would send, under its field manager, by which the guards know it.
func dryRun(ctx context.Context, c *cluster.Client, live liveObject, manifest *unstructured.Unstructured, in predict.Input, model predict.Prediction) (int64, error) {
	request, err := requestFor(c, live, withCount(manifest, model.Applied), in, model)
	if err != nil {
		return 0, err
	}
	var after claim.Workload
	err = cluster.Into(ctx, request.Param("dryRun", metav1.DryRunAll).Param("fieldManager", deployer.ArgoManager), &after)
	return after.Count(), err
}

func requestFor(c *cluster.Client, live liveObject, manifest *unstructured.Unstructured, in predict.Input, model predict.Prediction) (*rest.Request, error) {
	// The guards know Argo CD's Replace by the name of its user or its program, which are not ours.
	if model.Method.Replaces() || live.resource.Empty() {
		return nil, errNoDryRun
	}
	text, err := manifest.MarshalJSON()
	if err == nil && model.Method == argocd.ClientSide {
		text, err = withLastApplied(text)
	}
	if err != nil {
		return nil, err
	}
	collection := live.resource.Path(live.ref.Namespace)
	serverSide := c.REST.Patch(types.ApplyYAMLPatchType).AbsPath(collection, live.ref.Name).Param("force", "true").Body(text)
	switch {
	case live.workload == nil && model.Method == argocd.ClientSide:
		return c.REST.Post().AbsPath(collection).SetHeader("Content-Type", "application/json").Body(text), nil
	case live.workload == nil:
		return serverSide, nil
	}
	if model.Method == argocd.ClientSide {
		// Only the patch depends on last-applied, and it is made here, so the hook's edit need not be stored.
		patchType, patch, err := threeWay(manifest.GroupVersionKind().GroupKind(), []byte(model.AfterHook.Annotations[claim.LastApplied]), text, live.text)
		return c.REST.Patch(patchType).AbsPath(collection, live.ref.Name).Body(patch), err
	}
	if !in.OneWrite(model) {
		return nil, errNoDryRun
	}
	return serverSide, nil
}

// withLastApplied returns the manifest as client-side apply sends it. The webhook tells by that annotation that the
// field was dropped.
func withLastApplied(text []byte) ([]byte, error) {
	var sent unstructured.Unstructured
	if err := sent.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	annotations := map[string]string{}
	maps.Copy(annotations, sent.GetAnnotations())
	annotations[claim.LastApplied] = string(text)
	sent.SetAnnotations(annotations)
	return sent.MarshalJSON()
}

// withCount returns a copy of the manifest, as Argo CD sends it.
func withCount(manifest *unstructured.Unstructured, count predict.GitCount) *unstructured.Unstructured {
	before, _ := manifest.Object["spec"].(map[string]any)
	fields, spec := maps.Clone(manifest.Object), map[string]any{}
	maps.Copy(spec, before)
	fields["spec"] = spec
	delete(spec, "replicas")
	if count.Present() {
		spec["replicas"] = count.Value
	}
	return &unstructured.Unstructured{Object: fields}
}

var builtIn = map[schema.GroupKind]any{
	{Group: "apps", Kind: "Deployment"}:  appsv1.Deployment{},
	{Group: "apps", Kind: "StatefulSet"}: appsv1.StatefulSet{},
	{Group: "apps", Kind: "ReplicaSet"}:  appsv1.ReplicaSet{},
	{Kind: "ReplicationController"}:      corev1.ReplicationController{},
}

// threeWay returns the patch of a client-side apply: strategic for a built-in kind, and plain for a custom one.
func threeWay(kind schema.GroupKind, lastApplied, manifest, live []byte) (types.PatchType, []byte, error) {
	typed, ok := builtIn[kind]
	if !ok {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(lastApplied, manifest, live)
		return types.MergePatchType, patch, withoutContent(err)
	}
	meta, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return "", nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(lastApplied, manifest, live, meta, true)
	return types.StrategicMergePatchType, patch, withoutContent(err)
}

// withoutContent replaces the error of a merge, which quotes the manifest, environment variables and all.
func withoutContent(err error) error {
	if err != nil {
		return errors.New("its manifest cannot be merged with the live object")
	}
	return nil
}
