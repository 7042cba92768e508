package live

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	kjson "sigs.k8s.io/json"

	"github.com/hpa-handover/hpa-handover/transform"
)

// maxName is the longest name that a workload can have. The API server lets an autoscaler's target be of any length.
const maxName = validation.DNS1123SubdomainMaxLength

// autoscaler is what is kept of an object: less than 1 KiB, however large the object is.
type autoscaler struct {
	ref, target transform.Ref
	// maker is the kind of the autoscaler that made this one, as a ScaledObject makes an HPA, or nil.
	maker              *schema.GroupKind
	leavesZero, paused bool
	// deleting is set while finalizers hold it. It then only reports a count.
	deleting bool
	// A limit of 0 is unknown.
	reported, limit int64

	// pass is the number of the feed's last list when it was stored.
	pass   int
	goneAt time.Time
}

// autoscalerObject is the part of an object that is decoded.
type autoscalerObject struct {
	Metadata struct {
		Namespace         string                  `json:"namespace"`
		Name              string                  `json:"name"`
		ResourceVersion   string                  `json:"resourceVersion"`
		DeletionTimestamp *metav1.Time            `json:"deletionTimestamp"`
		Annotations       map[string]string       `json:"annotations"`
		OwnerReferences   []metav1.OwnerReference `json:"ownerReferences"`
	} `json:"metadata"`
	Spec   smallFields `json:"spec"`
	Status smallFields `json:"status"`
}

// smallFields is a JSON object without its large fields. Decoded whole, a megabyte of JSON can take thirty.
type smallFields map[string]any

const (
	maxField  = 16 << 10
	maxFields = 64 << 10
)

// UnmarshalJSON takes anything that it cannot read for an empty object. One odd object must not fail the list of its kind.
func (f *smallFields) UnmarshalJSON(text []byte) error {
	fields := map[string]any{}
	*f = fields
	if len(text) <= maxField {
		_ = kjson.UnmarshalCaseSensitivePreserveInts(text, &fields)
		return nil
	}
	room := maxFields
	decoder := kjson.NewDecoderCaseSensitivePreserveInts(bytes.NewReader(text))
	_ = eachField(decoder, func(name string) error {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return err
		}
		size := len(name) + len(raw)
		if size > min(maxField, room) {
			return nil
		}
		room -= size
		var value any
		err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &value)
		fields[name] = value
		return err
	})
	return nil
}

func (o *autoscalerObject) ref(kind schema.GroupKind) transform.Ref {
	return transform.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: o.Metadata.Namespace, Name: o.Metadata.Name}
}

// shrink returns nil for an object that scales no workload: it only watches, is a hook, or names something else.
func (o *autoscalerObject) shrink(kind schema.GroupKind) *autoscaler {
	obj := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any(o.Spec)}}
	obj.SetGroupVersionKind(kind.WithVersion("v1"))
	obj.SetAnnotations(o.Metadata.Annotations)
	read, scales := transform.ReadAutoscaler(obj, o.Metadata.Namespace)
	_, isWorkload := transform.WorkloadKind(read.Target)
	if !scales || !isWorkload || len(read.Target.Name) > maxName || transform.IsHook(obj) {
		return nil
	}
	current, _ := o.Status["currentReplicas"].(int64)
	desired, _ := o.Status["desiredReplicas"].(int64)
	a := &autoscaler{
		ref:        o.ref(kind),
		target:     read.Target,
		maker:      makerOf(o.Metadata.OwnerReferences),
		leavesZero: read.LeavesZero,
		paused:     read.Paused,
		deleting:   o.Metadata.DeletionTimestamp != nil,
		reported:   max(current, desired, 0),
		limit:      read.Max,
	}
	// The group is a part of the target's apiVersion, which may be long.
	a.target.Group = strings.Clone(a.target.Group)
	return a
}

func makerOf(owners []metav1.OwnerReference) *schema.GroupKind {
	owner := metav1.GetControllerOfNoCopy(&metav1.ObjectMeta{OwnerReferences: owners})
	if owner == nil {
		return nil
	}
	ownerKind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
	kinds := transform.AutoscalerKinds()
	i := slices.IndexFunc(kinds, func(k transform.Kind) bool { return k.GroupKind == ownerKind })
	if i < 0 {
		return nil
	}
	return new(kinds[i].GroupKind)
}

// standsAlone reports whether a is an autoscaler in its own right. One that another made outlives its maker for a
// moment, so the maker speaks for it, if the maker's kind can be read.
func (a *autoscaler) standsAlone(canRead func(schema.GroupKind) bool) bool {
	return a.maker == nil || !canRead(*a.maker)
}
