package guard

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Object is the part of a workload that the rule reads.
type Object struct {
	claim.Workload
	Claims claim.Claims

	// spec lacks the count. Its values are compared as text: the API server always encodes one value in the same way.
	spec map[string]jsontext.Value
}

// FromAPIServer spares the decoder its checks of what the API server has encoded.
var FromAPIServer = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// ReadObject decodes a workload as the API server sends it.
func ReadObject(text []byte, deployers deployer.Table) (*Object, error) {
	var decoded struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta         `json:"metadata"`
		Spec     map[string]jsontext.Value `json:"spec"`
	}
	if err := json.Unmarshal(text, &decoded, FromAPIServer); err != nil {
		return nil, err
	}
	if decoded.Spec == nil {
		return nil, errors.New("it has no spec")
	}
	o := &Object{spec: decoded.Spec}
	o.TypeMeta, o.ObjectMeta = decoded.TypeMeta, decoded.Metadata
	if count, found := o.spec["replicas"]; found {
		if err := json.Unmarshal(count, &o.Spec.Replicas); err != nil {
			return nil, fmt.Errorf("spec.replicas: %w", err)
		}
		delete(o.spec, "replicas")
	}
	// Helm and server-side apply work beside a corrupt last-applied, so the guard must too.
	o.Claims, _ = claim.ReadWith(&o.Workload, deployers)
	return o, nil
}

// ReferencedDeployment returns the Deployment that a Rollout's workloadRef names.
func (o *Object) ReferencedDeployment(namespace string) (transform.Ref, bool) {
	var workloadRef map[string]any
	if json.Unmarshal(o.spec["workloadRef"], &workloadRef) != nil {
		return transform.Ref{}, false
	}
	manifest := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"workloadRef": workloadRef}}}
	manifest.SetGroupVersionKind(o.GroupVersionKind())
	ref, found := transform.ReadWorkloadRef(manifest, namespace)
	return ref.Deployment, found
}

func (o *Object) sameSpec(other *Object) bool {
	return maps.EqualFunc(o.spec, other.spec, func(a, b jsontext.Value) bool { return bytes.Equal(a, b) })
}

// lastAppliedBy returns the ask in last-applied, if a field manager's client-side apply wrote that.
func (o *Object) lastAppliedBy(manager string) claim.Ask {
	if manager == "" || manager != o.Claims.LastAppliedManager {
		return claim.AskUnknown
	}
	return o.Claims.LastAppliedAsk
}

func enabled(meta *metav1.ObjectMeta) bool {
	return meta.Annotations[transform.AnnotationMode] == transform.ModeEnabled
}

// missedARelease reports whether a deployer has written to a settling workload, and the webhook did not see it.
func (o *Object) missedARelease(deployers deployer.Table) bool {
	return o.Claims.Record.Settling && o.Claims.Record.Release != releaseOf(o.ManagedFields, deployers)
}

// digest changes with each release that asks for other pods or another count, and not when a deployer repeats itself.
func (o *Object) digest() [sha256.Size]byte {
	// The values came from the decoder, so they encode.
	spec, _ := json.Marshal(o.spec, FromAPIServer, json.Deterministic(true))
	return sha256.Sum256(fmt.Append(spec, o.UID, o.Claims.Record.Asked))
}

// releaseOf tells one release from the next by the time of the last deployer's entry, which is the API server's.
func releaseOf(entries []metav1.ManagedFieldsEntry, deployers deployer.Table) int64 {
	_, entry, _ := deployers.Last(entries)
	if entry.Time == nil {
		return 0
	}
	return entry.Time.Unix()
}
