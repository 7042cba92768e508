package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// sendAs is send for a write that has to succeed.
func (s subject) sendAs(w writer, step step) int64 {
	s.app.T.Helper()
	count, err := s.send(w, step)
	rig.Check(s.app.T, err)
	return count
}

func (r request) update(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return r.client.Update(r.app.T.Context(), obj, metav1.UpdateOptions{FieldManager: r.manager})
}

// helmManifest has the marks that Helm puts on each object of a release.
func (r request) helmManifest() *unstructured.Unstructured {
	obj := r.manifest(r.step)
	obj.SetLabels(map[string]string{"app.kubernetes.io/managed-by": "Helm"})
	obj.SetAnnotations(map[string]string{"meta.helm.sh/release-name": r.name, "meta.helm.sh/release-namespace": r.app.Name})
	return obj
}

// upgradeClientSide is the three-way patch of Helm 3, which leaves no last-applied annotation. It takes the release
// before to have had a count. https://github.com/helm/helm/blob/v3.19.4/pkg/kube/client.go
func (r request) upgradeClientSide() (*unstructured.Unstructured, error) {
	obj := r.helmManifest()
	return r.orCreate(obj, func(live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		spec := map[string]any{"template": obj.Object["spec"].(map[string]any)["template"]}
		if count, _, _ := unstructured.NestedInt64(live.Object, "spec", "replicas"); r.step.Replicas == nil || *r.step.Replicas != count {
			spec["replicas"] = r.step.Replicas
		}
		patch, err := json.Marshal(map[string]any{"spec": spec})
		if err != nil {
			return nil, err
		}
		return r.client.Patch(r.app.T.Context(), r.name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: r.manager})
	})
}

// upgradeServerSide is the forced apply of Helm 4.
func (r request) upgradeServerSide() (*unstructured.Unstructured, error) {
	return r.client.Apply(r.app.T.Context(), r.name, r.helmManifest(), metav1.ApplyOptions{FieldManager: r.manager, Force: true})
}

// detectDrift is the dry run by which helm-controller compares a release with the cluster.
func (r request) detectDrift() (*unstructured.Unstructured, error) {
	options := metav1.ApplyOptions{FieldManager: r.manager, Force: true, DryRun: []string{metav1.DryRunAll}}
	return r.client.Apply(r.app.T.Context(), r.name, r.helmManifest(), options)
}

// correctDrift is the JSON patch that follows, if the dry run showed another count.
func (r request) correctDrift() (*unstructured.Unstructured, error) {
	patch := fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/replicas", "value": %d}]`, *r.step.Replicas)
	return r.client.Patch(r.app.T.Context(), r.name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: r.manager})
}

// deployAsKapp writes twice. The first write has the live metadata, but the manifest's labels and annotations. The
// second sends the answer back with one more annotation, and so seems to ask for a count that was kept.
func (r request) deployAsKapp() (*unstructured.Unstructured, error) {
	obj := r.manifest(r.step)
	obj.SetLabels(map[string]string{"kapp.k14s.io/app": "1700000000000000000"})
	obj.SetAnnotations(map[string]string{"kapp.k14s.io/identity": fmt.Sprintf("v1;%s/apps/%s/%s;apps/v1", r.app.Name, r.kind, r.name)})
	original, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	stored, err := r.orCreate(obj, func(live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		live.SetLabels(obj.GetLabels())
		live.SetAnnotations(obj.GetAnnotations())
		live.Object["spec"] = obj.Object["spec"]
		return r.update(live)
	})
	for err == nil {
		annotations := map[string]string{"kapp.k14s.io/original": string(original)}
		maps.Copy(annotations, stored.GetAnnotations())
		stored.SetAnnotations(annotations)
		stored, err = r.update(stored)
		if !apierrors.IsConflict(err) {
			break
		}
		stored, err = r.client.Get(r.app.T.Context(), r.name, metav1.GetOptions{})
	}
	return stored, err
}

// replaceWithKubectl runs the real program.
func (r request) replaceWithKubectl() (*unstructured.Unstructured, error) {
	obj := r.manifest(r.step)
	manifest, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	verb := "replace"
	if _, err := r.client.Get(r.app.T.Context(), r.name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		verb = "create"
	}
	out, err := r.app.Try(string(manifest), "kubectl", verb, "--namespace="+r.app.Name, "--filename=-", "--output=json")
	// kubectl sends the resourceVersion that it has just read, and so can lose to the write of a status.
	if strings.Contains(out.Stderr, "the object has been modified") {
		return r.replaceWithKubectl()
	}
	if err != nil {
		return nil, err
	}
	return obj, obj.UnmarshalJSON([]byte(out.Stdout))
}

// editWhole reads the workload, changes its count, and sends all of it back.
func (r request) editWhole() (*unstructured.Unstructured, error) {
	live, err := r.client.Get(r.app.T.Context(), r.name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	live.Object["spec"].(map[string]any)["replicas"] = *r.step.Replicas
	return r.update(live)
}

// editCountAndImage is one edit by hand of both, which has the shape of a release.
func (r request) editCountAndImage() (*unstructured.Unstructured, error) {
	patch := fmt.Appendf(nil, `{"spec": {"replicas": %d, "template": {"spec": {"containers": [{"name": "main", "image": "hotfix:%[1]d"}]}}}}`, *r.step.Replicas)
	return r.client.Patch(r.app.T.Context(), r.name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: r.manager})
}

// applyCountAlone is a forced server-side apply of an object that has nothing but a count.
func (r request) applyCountAlone() (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{Object: decode(r.app.T, fmt.Sprintf(
		"{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {replicas: %d}}", r.apiVersion(), r.kind, r.name, *r.step.Replicas))}
	return r.client.Apply(r.app.T.Context(), r.name, obj, metav1.ApplyOptions{FieldManager: r.manager, Force: true})
}

// kubectlCommand is a writer that runs the real program, with %d in an argument standing for the count.
func kubectlCommand(args ...string) writer {
	return writer{send: func(r request) (*unstructured.Unstructured, error) {
		cmd := r.app.Command("kubectl", "--namespace="+r.app.Name)
		count := fmt.Sprint(*r.step.Replicas)
		for _, arg := range args {
			cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, "%d", count))
		}
		cmd.Env = append(cmd.Env, "KUBE_EDITOR=sed -i '0,/^  replicas: .*/s//  replicas: "+count+"/'")
		if out, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%w: %s", err, out)
		}
		return r.client.Get(r.app.T.Context(), r.name, metav1.GetOptions{})
	}}
}
