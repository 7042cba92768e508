package reconciler

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/internal/guard"
	"github.com/hpa-handover/hpa-handover/transform"
)

// resource uses the versions that the webhook's configuration names.
func (r *Reconciler) resource(workload transform.Ref) dynamic.ResourceInterface {
	kind, _ := transform.WorkloadKind(workload)
	version := "v1"
	if workload.IsRollout() {
		version = "v1alpha1"
	}
	return r.Client.Resource(kind.WithVersion(version).GroupVersion().WithResource(kind.Resource)).Namespace(workload.Namespace)
}

func (r *Reconciler) read(ctx context.Context, workload transform.Ref, deployers deployer.Table) (guard.Stored, guard.Rollout, error) {
	live, err := r.resource(workload).Get(ctx, workload.Name, metav1.GetOptions{})
	if err != nil {
		return guard.Stored{}, guard.Rollout{}, err
	}
	text, err := live.MarshalJSON()
	if err != nil {
		return guard.Stored{}, guard.Rollout{}, err
	}
	object, err := guard.ReadObject(text, deployers)
	if err != nil {
		return guard.Stored{}, guard.Rollout{}, err
	}
	rollout, err := guard.ReadRollout(text)
	return guard.Stored{Object: object, Deployers: deployers}, rollout, err
}

func (r *Reconciler) covers(ctx context.Context, scope guard.Scope, stored guard.Stored) (bool, error) {
	namespace, err := r.Client.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Get(ctx, stored.Namespace, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	return scope.Covers(namespace.GetLabels(), &stored.ObjectMeta, stored.Deployer()) == guard.Covered, nil
}

// mergePatch holds only for the version that was read, so a person's write in between wins.
type mergePatch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
		// A nil value removes the annotation.
		Annotations   map[string]*string          `json:"annotations,omitempty"`
		ManagedFields []metav1.ManagedFieldsEntry `json:"managedFields,omitempty"`
	} `json:"metadata"`
	Spec map[string]int64 `json:"spec,omitempty"`
}

func (r *Reconciler) write(ctx context.Context, workload transform.Ref, stored guard.Stored, step guard.Step) error {
	var patch mergePatch
	var subresource []string
	patch.Metadata.ResourceVersion = stored.ResourceVersion
	switch step.Action {
	case guard.Nothing, guard.Wait:
		return nil
	case guard.Scale:
		// The account may not change a spec in any other way.
		patch.Spec, subresource = map[string]int64{"replicas": step.Count}, []string{"scale"}
	default:
		marks, err := stored.Marks(step.Action, new(metav1.Now()))
		if err != nil {
			return err
		}
		patch.Metadata.ManagedFields = marks.ManagedFields
		patch.Metadata.Annotations = map[string]*string{claim.RecordAnnotation: nil}
		if marks.Annotation != "" {
			patch.Metadata.Annotations[claim.RecordAnnotation] = &marks.Annotation
		}
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: deployer.ReconcilerManager}
	if _, err := r.resource(workload).Patch(ctx, workload.Name, types.MergePatchType, body, options, subresource...); err != nil {
		return fmt.Errorf("%s: %w", step.Action, err)
	}
	r.report(workload, stored, step)
	return nil
}
