package argocd

import (
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v2/util/glob"

	"github.com/hpa-handover/hpa-handover/internal/deployer"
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
	// another, so they do not cover the deletion of the field.
	// https://github.com/argoproj/argo-cd/blob/v3.2.11/util/argo/managedfields/managed_fields.go#L22
	Managers []string
	// Err is set if a jq expression hit a limit. That expression, and those after it, count as covering nothing.
	Err error
}

// Any reports whether a rule is meant for the count: by its path, or by the manager of an HPA or of KEDA.
func (i Ignored) Any() bool {
	return i.ByPath || slices.Contains(i.Managers, deployer.HPAManager) || slices.Contains(i.Managers, deployer.KEDAManager)
}

// ReplicasPointer is the JSON pointer of the count.
const ReplicasPointer = "/spec/replicas"

// Matches reports whether the rule selects the workload. Group and kind are globs, so an absent group is the core
// group; name and namespace are exact, or absent for any.
// https://github.com/argoproj/argo-cd/blob/v3.2.11/util/argo/normalizers/diff_normalizer.go#L193
func (r IgnoreRule) Matches(ref transform.Ref) bool {
	return glob.Match(r.Group, ref.Group) && glob.Match(r.Kind, ref.Kind) &&
		(r.Name == "" || r.Name == ref.Name) && (r.Namespace == "" || r.Namespace == ref.Namespace)
}

// EndsInReplicas reports whether a JSON pointer or a jq expression is meant for a count.
func EndsInReplicas(path string) bool {
	return strings.HasSuffix(strings.Trim(path, `/. "`), "replicas")
}
