package transform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Ref names an object. It has no version, because every version serves the same object.
type Ref struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// RefOf names obj. An object with no namespace is in the given one.
func RefOf(obj *unstructured.Unstructured, namespace string) Ref {
	return Ref{
		Group:     groupOf(obj.GetAPIVersion()),
		Kind:      obj.GetKind(),
		Namespace: cmp.Or(obj.GetNamespace(), namespace),
		Name:      obj.GetName(),
	}
}

// String returns [namespace/]Kind[.group]/name, which is also a valid entry of the targets parameter.
func (r Ref) String() string {
	s := schema.GroupKind{Group: r.Group, Kind: r.Kind}.String() + "/" + r.Name
	if r.Namespace == "" {
		return s
	}
	return r.Namespace + "/" + s
}

// Canonical returns the name that the API server knows the object by: workloads of the extensions group are
// served by apps.
func (r Ref) Canonical() Ref {
	if r.Group == "extensions" && (r.Kind == "Deployment" || r.Kind == "ReplicaSet" || r.Kind == "DaemonSet") {
		r.Group = "apps"
	}
	return r
}

// IsRollout reports whether r is an Argo Rollout, the one workload whose count has no default.
func (r Ref) IsRollout() bool { return r.Group == "argoproj.io" && r.Kind == "Rollout" }

// Compare orders by namespace, kind, group and name.
func (r Ref) Compare(o Ref) int {
	return cmp.Or(
		strings.Compare(r.Namespace, o.Namespace),
		strings.Compare(r.Kind, o.Kind),
		strings.Compare(r.Group, o.Group),
		strings.Compare(r.Name, o.Name),
	)
}

// loose drops what people get wrong in a reference: the group and the letter case.
func (r Ref) loose() Ref {
	return Ref{Kind: strings.ToLower(r.Kind), Namespace: r.Namespace, Name: strings.ToLower(r.Name)}
}

// groupOf reads an apiVersion as Kubernetes does: one without a slash, such as "apps", is a version of the core group.
func groupOf(apiVersion string) string {
	group, _, found := strings.Cut(apiVersion, "/")
	if !found {
		return ""
	}
	return group
}

// Target names a workload that is scaled from outside the source. An empty Namespace is the destination's, and
// an empty Group matches any group.
type Target Ref

// ParseTarget reads [namespace/]Kind[.group]/name.
func ParseTarget(s string) (Target, error) {
	parts := strings.Split(s, "/")
	if len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") || strings.ContainsAny(s, " \t\r\n,") {
		return Target{}, fmt.Errorf("%q is not of the form [namespace/]Kind[.group]/name, such as Deployment/web", s)
	}
	var t Target
	if len(parts) == 3 {
		t.Namespace, parts = parts[0], parts[1:]
	}
	t.Kind, t.Group, _ = strings.Cut(parts[0], ".")
	t.Name = parts[1]
	return t, nil
}

// String returns the form that ParseTarget reads.
func (t Target) String() string { return Ref(t).String() }

// Matches reports whether the target names r, in an app with that destination namespace.
func (t Target) Matches(r Ref, namespace string) bool {
	return t.Name == r.Name && t.Kind == r.Kind && cmp.Or(t.Namespace, namespace) == r.Namespace &&
		(t.Group == "" || t.Group == r.Group || t.Group == r.Canonical().Group)
}
