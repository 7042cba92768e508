package live

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hpa-handover/hpa-handover/transform"
)

// autoscaler is what the cache keeps of an object: a small part of its size.
type autoscaler struct {
	// Only the name, the namespace and the resourceVersion are set, which an informer needs.
	metav1.PartialObjectMetadata

	resource *schema.GroupVersionResource
	scaler   transform.Autoscaler
	// scales is false for one that only watches, or is being deleted.
	scales bool
	// generated is set for one that another autoscaler made, as KEDA makes an HPA. It outlives its owner for a
	// moment, so it only reports a count.
	generated bool
	reported  int64
	deletedAt time.Time
}

func (a *autoscaler) DeepCopyObject() runtime.Object { return new(*a) }

func readAutoscaler(obj *unstructured.Unstructured, resource *schema.GroupVersionResource) *autoscaler {
	a := &autoscaler{resource: resource}
	a.Namespace, a.Name, a.ResourceVersion = obj.GetNamespace(), obj.GetName(), obj.GetResourceVersion()
	a.scaler, a.scales = transform.ReadAutoscaler(obj, a.Namespace)
	if a.scales && !transform.IsHook(obj) {
		for _, field := range []string{"currentReplicas", "desiredReplicas"} {
			count, _, _ := unstructured.NestedInt64(obj.Object, "status", field)
			a.reported = max(a.reported, count)
		}
	}
	a.scales = a.scales && !transform.IsHook(obj) && obj.GetDeletionTimestamp() == nil
	if owner := metav1.GetControllerOf(obj); owner != nil {
		ownerKind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
		a.generated = slices.ContainsFunc(transform.AutoscalerKinds(), func(k transform.Kind) bool { return k.GroupKind == ownerKind })
	}
	return a
}
