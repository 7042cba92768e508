package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// step is one write to a workload.
type step struct {
	// By is a key of writers.
	By       string
	Replicas *int64
	// ScaledBy hands the workload over, with that value of hpa-handover/autoscaler.
	ScaledBy    string
	Annotations map[string]string
	Controlled  bool
}

// initialReplicas is that of every workload that a step hands over.
const initialReplicas = 4

// writer is the request that a program sends, without the cost of starting the program.
type writer struct {
	send func(r request) (*unstructured.Unstructured, error)
	// manager is the field manager. With none, the API server names the entry after the program.
	manager, program string
	// user is impersonated. Every other writer is the administrator, so no guard can know it by its user.
	user string
}

const argoProgram = "argocd-application-controller"

var writers = map[string]writer{
	"argo":                            {send: request.applyClientSide, manager: "argocd-controller"},
	"argo-server-side":                {send: request.applyServerSide, manager: "argocd-controller"},
	"argo-patch":                      {send: request.patchCount, manager: "argocd-controller"},
	"argo-as-kubectl":                 {send: request.applyClientSide, manager: "kubectl-client-side-apply", user: rig.ArgoUser},
	"argo-replace":                    {send: request.replace, program: argoProgram, user: rig.ArgoUser},
	"argo-replace-impersonating":      {send: request.replace, program: argoProgram, user: "system:serviceaccount:shop:deployer"},
	"argo-ui":                         {send: request.patchCount, program: "argocd-server"},
	"argo-core-ui":                    {send: request.patchCount, program: "argocd"},
	"flux":                            {send: request.applyServerSide, manager: "kustomize-controller"},
	"pipeline":                        {send: request.applyServerSide, manager: "pipeline"},
	"webhook":                         {send: request.patchCount, manager: "hpa-handover"},
	"k9s":                             {send: request.scale, program: "k9s"},
	"cluster-proportional-autoscaler": {send: request.scale, program: "cluster-proportional-autoscaler"},
	"other-replace":                   {send: request.replace, program: "operator", user: "system:serviceaccount:shop:deployer"},
	"kubectl-apply":                   {send: request.applyClientSide, manager: "kubectl-client-side-apply"},
	"kubectl-patch":                   {send: request.patchCount, manager: "kubectl-patch"},
	"kubectl-scale":                   {send: request.scale, program: "kubectl"},
	"hpa":                             {send: request.scale, program: "kube-controller-manager"},
	"keda":                            {send: request.scale, program: "keda"},
	"hpa-patch":                       {send: request.patchCount, program: "kube-controller-manager"},
	"keda-patch":                      {send: request.patchCount, program: "keda"},
	"rollouts":                        {send: request.patchCount, program: "rollouts-controller"},
	"flagger":                         {send: request.patchCount, program: "flagger"},
	"hook": {manager: "argocd-controller", send: func(r request) (*unstructured.Unstructured, error) {
		return r.patch(fmt.Sprintf(`{"metadata":{"annotations":{%q:"{\"spec\":{\"replicas\":0}}"}}}`, corev1.LastAppliedConfigAnnotation))
	}},
	"forget-owners": {send: func(r request) (*unstructured.Unstructured, error) {
		return r.patch(`{"metadata":{"managedFields":[{}]}}`)
	}},
}

// subject is a workload that steps write to.
type subject struct {
	app                            *rig.App
	kind, name, image, workloadRef string
}

func (s subject) apiVersion() string {
	return cmp.Or(map[string]string{"Rollout": "argoproj.io/v1alpha1", "ReplicationController": "v1"}[s.kind], "apps/v1")
}

func resourceOf(apiVersion, kind string) schema.GroupVersionResource {
	return schema.FromAPIVersionAndKind(apiVersion, kind).GroupVersion().WithResource(strings.ToLower(kind) + "s")
}

func (s subject) manifest(step step) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: decode(s.app.T, workload{kind: s.kind, name: s.name, image: s.image, replicas: noCount, autoscaler: "none"}.String())}
	obj.SetAPIVersion(s.apiVersion())
	spec := obj.Object["spec"].(map[string]any)
	switch s.kind {
	case "Deployment":
		// This spares the rig its pods.
		spec["paused"] = true
	case "ReplicationController":
		delete(spec, "selector")
	}
	if step.Replicas != nil {
		spec["replicas"] = *step.Replicas
	}
	if s.workloadRef != "" {
		spec["workloadRef"] = map[string]any{"apiVersion": "apps/v1", "kind": "Deployment", "name": s.workloadRef}
	}
	annotations := map[string]string{}
	maps.Copy(annotations, step.Annotations)
	if step.ScaledBy != "" {
		obj.SetLabels(map[string]string{"hpa-handover/autoscaled": "true"})
		annotations["hpa-handover/autoscaler"], annotations["hpa-handover/initial-replicas"] = step.ScaledBy, fmt.Sprint(initialReplicas)
	}
	obj.SetAnnotations(annotations)
	if step.Controlled {
		owner, err := s.app.Kube.CoreV1().Namespaces().Get(s.app.T.Context(), s.app.Name, metav1.GetOptions{})
		rig.Check(s.app.T, err)
		obj.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: owner.Name, UID: owner.UID, Controller: new(true)}})
	}
	return obj
}

// write returns the count that is stored.
func (s subject) write(step step) (int64, error) {
	w, known := writers[step.By]
	if !known {
		s.app.T.Fatalf("there is no writer %q", step.By)
	}
	return s.send(w, step)
}

// send is write for a writer that has no name in writers.
func (s subject) send(w writer, step step) (int64, error) {
	config := rest.CopyConfig(s.app.Config)
	config.UserAgent = w.program
	if w.user != "" {
		config.Impersonate = rest.ImpersonationConfig{UserName: w.user, Groups: []string{"system:masters"}}
	}
	client, err := dynamic.NewForConfig(config)
	rig.Check(s.app.T, err)
	r := request{s, step, w.manager, client.Resource(resourceOf(s.apiVersion(), s.kind)).Namespace(s.app.Name)}
	stored, err := w.send(r)
	for apierrors.IsConflict(err) {
		stored, err = w.send(r)
	}
	if err != nil {
		return 0, err
	}
	// A Scale omits a count of 0, and a Rollout has no default.
	if count, found, _ := unstructured.NestedInt64(stored.Object, "spec", "replicas"); found || stored.GetKind() == "Scale" {
		return count, nil
	}
	return 1, nil
}

func (s subject) must(step step) {
	s.app.T.Helper()
	_, err := s.write(step)
	rig.Check(s.app.T, err)
}

// autoscale adds an autoscaler that never acts, and which reports a count unless that is 0.
func (s subject) autoscale(kind string, reported int64) {
	t := s.app.T
	t.Helper()
	apiVersion, limit := "autoscaling/v2", "maxReplicas"
	if kind == "ScaledObject" {
		apiVersion, limit = "keda.sh/v1alpha1", "maxReplicaCount"
	}
	client := s.app.Dynamic.Resource(resourceOf(apiVersion, kind)).Namespace(s.app.Name)
	_, err := client.Create(t.Context(), &unstructured.Unstructured{Object: decode(t, fmt.Sprintf(
		"{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s: 100, scaleTargetRef: {apiVersion: %s, kind: %s, name: %[3]s}}}",
		apiVersion, kind, s.name, limit, s.apiVersion(), s.kind))}, metav1.CreateOptions{})
	if err == nil && reported > 0 {
		_, err = client.Patch(t.Context(), s.name, types.MergePatchType, fmt.Appendf(nil, `{"status":{"currentReplicas":%d}}`, reported), metav1.PatchOptions{}, "status")
	}
	rig.Check(t, err)
}

type request struct {
	subject
	step    step
	manager string
	client  dynamic.ResourceInterface
}

func (r request) patch(body string, subresource ...string) (*unstructured.Unstructured, error) {
	return r.client.Patch(r.app.T.Context(), r.name, types.MergePatchType, []byte(body), metav1.PatchOptions{FieldManager: r.manager}, subresource...)
}

func (r request) countPatch() string {
	return fmt.Sprintf(`{"spec":{"replicas":%d}}`, *r.step.Replicas)
}

func (r request) patchCount() (*unstructured.Unstructured, error) { return r.patch(r.countPatch()) }

func (r request) scale() (*unstructured.Unstructured, error) { return r.patch(r.countPatch(), "scale") }

func (r request) applyServerSide() (*unstructured.Unstructured, error) {
	return r.client.Apply(r.app.T.Context(), r.name, r.manifest(r.step), metav1.ApplyOptions{FieldManager: r.manager, Force: true})
}

// orCreate calls update with the live object, or else creates obj.
func (r request) orCreate(obj *unstructured.Unstructured, update func(live *unstructured.Unstructured) (*unstructured.Unstructured, error)) (*unstructured.Unstructured, error) {
	live, err := r.client.Get(r.app.T.Context(), r.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return r.client.Create(r.app.T.Context(), obj, metav1.CreateOptions{FieldManager: r.manager})
	}
	if err != nil {
		return nil, err
	}
	return update(live)
}

func (r request) replace() (*unstructured.Unstructured, error) {
	obj := r.manifest(r.step)
	return r.orCreate(obj, func(live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		obj.SetResourceVersion(live.GetResourceVersion())
		return r.client.Update(r.app.T.Context(), obj, metav1.UpdateOptions{})
	})
}

func (r request) applyClientSide() (*unstructured.Unstructured, error) {
	encode := func(obj *unstructured.Unstructured) []byte {
		text, err := json.Marshal(obj)
		rig.Check(r.app.T, err)
		return text
	}
	obj := r.manifest(r.step)
	rig.Check(r.app.T, unstructured.SetNestedField(obj.Object, string(encode(obj)), "metadata", "annotations", corev1.LastAppliedConfigAnnotation))
	return r.orCreate(obj, func(live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), encode(obj), encode(live))
		if err != nil {
			return nil, err
		}
		return r.patch(string(patch))
	})
}
