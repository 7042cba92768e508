package argocd

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/argoproj/argo-cd/v2/util/glob"
	"github.com/itchyny/gojq"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/transform"
)

// IgnoreRule is an entry of spec.ignoreDifferences.
type IgnoreRule struct {
	Group                 string   `json:"group"`
	Kind                  string   `json:"kind"`
	Name                  string   `json:"name"`
	Namespace             string   `json:"namespace"`
	JSONPointers          []string `json:"jsonPointers"`
	JQPathExpressions     []string `json:"jqPathExpressions"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers"`
}

// Ignored is how ignoreDifferences covers a workload's spec.replicas.
type Ignored struct {
	// ByPath is set for a JSON pointer or a jq expression.
	ByPath bool
	// Managers are the trusted field managers. Argo CD ignores the count only while one of them owns it and Git sets
	// another (util/argo/managedfields), so they do not cover the deletion of the field.
	Managers []string
}

// Any reports whether a rule is meant for the count: by its path, or by the manager of an HPA or of KEDA.
func (i Ignored) Any() bool {
	return i.ByPath || slices.Contains(i.Managers, claim.HPAManager) || slices.Contains(i.Managers, claim.KEDAManager)
}

// ReplicasPointer is the JSON pointer of the count.
const ReplicasPointer = "/spec/replicas"

// jqTimeout is Argo CD's default.
const jqTimeout = time.Second

// Matches reports whether the rule selects the workload. Group and kind are globs, so an absent group is the core
// group; name and namespace are exact, or absent for any.
func (r IgnoreRule) Matches(ref transform.Ref) bool {
	return glob.Match(r.Group, ref.Group) && glob.Match(r.Kind, ref.Kind) &&
		(r.Name == "" || r.Name == ref.Name) && (r.Namespace == "" || r.Namespace == ref.Namespace)
}

// Covers says how the rule covers the workload's spec.replicas, if it selects the workload. A jq expression may
// select by any field of obj; with a nil obj it sees only what ref holds.
func (r IgnoreRule) Covers(ref transform.Ref, obj *unstructured.Unstructured) Ignored {
	return Ignored{
		ByPath: slices.Contains(r.JSONPointers, ReplicasPointer) || slices.Contains(r.JSONPointers, "/spec") ||
			slices.ContainsFunc(r.JQPathExpressions, func(path string) bool { return deletesReplicas(path, ref, obj) }),
		Managers: r.ManagedFieldsManagers,
	}
}

// IgnoresReplicas joins the app's rules that select the workload. obj may be nil, and so may the app.
func (a *Application) IgnoresReplicas(ref transform.Ref, obj *unstructured.Unstructured) (all Ignored) {
	if a == nil {
		return all
	}
	for _, rule := range slices.Concat(a.IgnoreDifferences, a.GlobalRules) {
		if rule.Matches(ref) {
			one := rule.Covers(ref, obj)
			all.ByPath, all.Managers = all.ByPath || one.ByPath, append(all.Managers, one.Managers...)
		}
	}
	return all
}

// deletesReplicas runs del(path) as Argo CD does, on the workload as it is live: with a namespace and a count.
func deletesReplicas(path string, ref transform.Ref, obj *unstructured.Unstructured) bool {
	if path == ".spec.replicas" {
		return true
	}
	query, err := gojq.Parse("del(" + path + ")")
	if err != nil {
		return false
	}
	live := &unstructured.Unstructured{}
	if obj == nil {
		live.SetAPIVersion(strings.TrimPrefix(ref.Group+"/v1", "/"))
		live.SetKind(ref.Kind)
		live.SetName(ref.Name)
	} else if data, err := json.Marshal(obj.Object); err != nil || json.Unmarshal(data, &live.Object) != nil {
		return false
	}
	live.SetNamespace(ref.Namespace)
	if unstructured.SetNestedField(live.Object, float64(2), "spec", "replicas") != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), jqTimeout)
	defer cancel()
	first, _ := query.RunWithContext(ctx, live.Object).Next()
	result, ok := first.(map[string]any)
	_, kept, _ := unstructured.NestedFieldNoCopy(result, "spec", "replicas")
	return ok && !kept
}
