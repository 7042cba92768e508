package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argoproj/argo-cd/v2/util/glob"
	"github.com/itchyny/gojq"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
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
	// Err is set if a jq expression hit a limit. That expression, and those after it, count as covering nothing.
	Err error
}

// Any reports whether a rule is meant for the count: by its path, or by the manager of an HPA or of KEDA.
func (i Ignored) Any() bool {
	return i.ByPath || slices.Contains(i.Managers, deployer.HPAManager) || slices.Contains(i.Managers, deployer.KEDAManager)
}

// ReplicasPointer is the JSON pointer of the count.
const ReplicasPointer = "/spec/replicas"

// jqTimeout is Argo CD's default.
const jqTimeout = time.Second

// ErrJQTime is the error of a jq expression that runs too long.
var ErrJQTime = fmt.Errorf("%w of %s for a jq expression: simplify it, or use jsonPointers", manifest.ErrLimit, jqTimeout)

// RunJQ runs every jq expression that is more than a path. Package apps, through which each command reads Applications,
// sets it to a function that calls DeletesReplicas in a worker with a limit on memory.
var RunJQ = DeletesReplicas

// Matches reports whether the rule selects the workload. Group and kind are globs, so an absent group is the core
// group; name and namespace are exact, or absent for any.
func (r IgnoreRule) Matches(ref transform.Ref) bool {
	return glob.Match(r.Group, ref.Group) && glob.Match(r.Kind, ref.Kind) &&
		(r.Name == "" || r.Name == ref.Name) && (r.Namespace == "" || r.Namespace == ref.Namespace)
}

// Covers says how the rule covers the workload's spec.replicas, if it selects the workload. A jq expression may
// select by any field of obj; with a nil obj it sees only what ref holds.
func (r IgnoreRule) Covers(ref transform.Ref, obj *unstructured.Unstructured) Ignored {
	ignored := Ignored{
		ByPath:   slices.ContainsFunc(r.JSONPointers, removesReplicas),
		Managers: r.ManagedFieldsManagers,
	}
	for _, expression := range r.JQPathExpressions {
		var err error
		switch {
		case ignored.ByPath:
		case plainPath().MatchString(expression):
			ignored.ByPath = expression == ".spec.replicas" || expression == ".spec"
		default:
			ignored.ByPath, err = RunJQ(expression, asLive(ref, obj))
		}
		if err != nil {
			return Ignored{Managers: ignored.Managers, Err: fmt.Errorf("%.80q: %w", expression, err)}
		}
	}
	return ignored
}

// removesReplicas drops what precedes the pointer's first slash, as findObject does in evanphx/json-patch.
func removesReplicas(pointer string) bool {
	_, rest, _ := strings.Cut(pointer, "/")
	return "/"+rest == ReplicasPointer || rest == "spec"
}

var plainPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\.[A-Za-z_]\w*)+$`) })

// IgnoresReplicas joins the app's rules that select the workload. obj may be nil, and so may the app.
func (a *Application) IgnoresReplicas(ref transform.Ref, obj *unstructured.Unstructured) (all Ignored) {
	if a == nil {
		return all
	}
	for _, rule := range slices.Concat(a.IgnoreDifferences, a.GlobalRules) {
		if rule.Matches(ref) {
			if all.Err != nil {
				rule.JQPathExpressions = nil
			}
			one := rule.Covers(ref, obj)
			all = Ignored{all.ByPath || one.ByPath, append(all.Managers, one.Managers...), cmp.Or(all.Err, one.Err)}
		}
	}
	return all
}

// asLive returns the workload's JSON as it is live: with a namespace and a count.
func asLive(ref transform.Ref, obj *unstructured.Unstructured) []byte {
	fields := map[string]any{"apiVersion": strings.TrimPrefix(ref.Group+"/v1", "/"), "kind": ref.Kind, "metadata": map[string]any{"name": ref.Name}}
	if obj != nil {
		fields = obj.Object
	}
	// The object was decoded from JSON or YAML, so it encodes.
	data, _ := json.Marshal(Merge(fields, map[string]any{"metadata": map[string]any{"namespace": ref.Namespace}, "spec": map[string]any{"replicas": 2}}))
	return data
}

// DeletesReplicas runs del(expression) on an object's JSON, as jqNormalizerPatch.Apply does in util/argo/normalizers.
// An expression that fails deletes nothing; only a limit is an error.
func DeletesReplicas(expression string, object []byte) (bool, error) {
	var live map[string]any
	query, err := gojq.Parse("del(" + expression + ")")
	if valid := err == nil && json.Unmarshal(object, &live) == nil; !valid {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), jqTimeout)
	defer cancel()
	results := query.RunWithContext(ctx, live)
	first, _ := results.Next()
	result, ok := first.(map[string]any)
	if ok {
		_, more := results.Next()
		ok = !more
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return false, ErrJQTime
	}
	_, kept, _ := unstructured.NestedFieldNoCopy(result, "spec", "replicas")
	return ok && !kept, nil
}
