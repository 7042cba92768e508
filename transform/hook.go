package transform

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
)

// DefaultWave puts the hook ahead of an app's own PreSync hooks, so that it fails before a migration runs.
const DefaultWave = -100

const namePrefix = "hpa-handover"

// Hook describes the PreSync Job that clears stale claims, and the objects that it needs.
type Hook struct {
	// Image holds the hpa-handover program.
	Image string
	// Wave is the sync wave of all the hook's objects. One wave is enough, as Argo CD applies a Job after the
	// other kinds, and each further wave would cost two seconds.
	Wave int
	// ServiceAccount is an existing account for the Job. If it is set, no RBAC is emitted.
	ServiceAccount string
	// NetworkPolicy adds a policy that lets the Job reach the API server.
	NetworkPolicy bool
	// Patches are applied to the Job in order.
	Patches []JobPatch
}

// Validate reports a bad setting, whether or not there is a workload to hand over.
func (h *Hook) Validate() error {
	if h.Image == "" {
		return errors.New("the hook has no image")
	}
	if h.ServiceAccount != "" && len(validation.IsDNS1123Subdomain(h.ServiceAccount)) > 0 {
		return fmt.Errorf("serviceAccount: %q is not a valid name; give the name of a ServiceAccount, without its namespace", h.ServiceAccount)
	}
	if len(h.Patches) == 0 {
		return nil
	}
	_, err := h.job(scope{name: namePrefix})
	return err
}

// IsOwnHook reports whether obj is part of a hook that Apply emitted.
func IsOwnHook(obj *unstructured.Unstructured) bool {
	return label(obj, LabelHook) == "true" && annotation(obj, argoHook) == "PreSync" && ownName.MatchString(obj.GetName())
}

// scope is one Job's share of the workloads. They are of one namespace, so that no rights cross a namespace.
type scope struct {
	name, namespace string
	workloads       []Ref
	decisions       map[Ref]Decision
}

// maxNameBytes bounds the names in one Job. Client-side apply copies each of the hook's objects into an annotation,
// and annotations hold 256 KiB. A name can stand twice in the arguments, and the job parameter needs room too.
const maxNameBytes = 96 << 10

func scopesOf(appName string, decisions []Decision) []scope {
	handedOver := map[Ref]Decision{}
	for _, d := range decisions {
		if d.Outcome == HandedOver {
			handedOver[d.Workload.Canonical()] = d
		}
	}
	var scopes []scope
	size := 0
	for _, ref := range slices.SortedFunc(maps.Keys(handedOver), Ref.Compare) {
		cost := len(ref.Kind) + len(ref.Group) + len(ref.Name) + len(`"--leaves-zero=./",`)
		if autoscaler, ok := handedOver[ref].startingAutoscaler(); ok {
			cost += len(autoscaler.Kind) + len(autoscaler.Group) + len(autoscaler.Name)
		}
		if size += cost; len(scopes) == 0 || scopes[len(scopes)-1].namespace != ref.Namespace || size > maxNameBytes {
			scopes, size = append(scopes, scope{namespace: ref.Namespace, decisions: handedOver}), cost
		}
		last := &scopes[len(scopes)-1]
		last.workloads = append(last.workloads, ref)
	}
	for i := range scopes {
		scopes[i].name = hookName(appName, scopes[i].workloads)
	}
	return scopes
}

func (h *Hook) objects(appName string, decisions []Decision) ([]*unstructured.Unstructured, error) {
	var objs []*unstructured.Unstructured
	for _, s := range scopesOf(appName, decisions) {
		if h.NetworkPolicy {
			objs = append(objs, h.networkPolicy(s))
		}
		if h.ServiceAccount == "" {
			objs = append(objs, h.rbac(s)...)
		}
		job, err := h.job(s)
		if err != nil {
			return nil, err
		}
		objs = append(objs, job)
	}
	return objs, nil
}

var (
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
	ownName   = regexp.MustCompile(`^` + namePrefix + `-([a-z0-9-]+-)?[0-9a-f]{10}$`)
)

// hookName fits a label value, as a Job's name must. The hash takes in the workloads because two sources of one
// app can look alike in every variable.
func hookName(appName string, workloads []Ref) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", appName, workloads))
	suffix := fmt.Sprintf("-%x", sum[:5])
	name := notInName.ReplaceAllString(namePrefix+"-"+strings.ToLower(appName), "-")
	name = name[:min(len(name), validation.LabelValueMaxLength-len(suffix))]
	return strings.TrimRight(name, "-") + suffix
}

// object starts one of the hook's objects. Only a failed Job is kept, for its log.
func (h *Hook) object(apiVersion, kind string, s scope, fields map[string]any) *unstructured.Unstructured {
	deletePolicy := "BeforeHookCreation,HookSucceeded"
	if kind != "Job" {
		deletePolicy += ",HookFailed"
	}
	obj := &unstructured.Unstructured{Object: fields}
	obj.SetAPIVersion(apiVersion)
	obj.SetKind(kind)
	obj.SetName(s.name)
	obj.SetNamespace(s.namespace)
	obj.SetLabels(map[string]string{LabelHook: "true"})
	obj.SetAnnotations(map[string]string{argoHook: "PreSync", argoDeletePolicy: deletePolicy, argoWave: strconv.Itoa(h.Wave)})
	return obj
}

func (h *Hook) account(s scope) string { return cmp.Or(h.ServiceAccount, s.name) }
