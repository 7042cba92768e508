package transform_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hpa-handover/hpa-handover/transform"
)

func TestHookNamesAreValidAndDistinct(t *testing.T) {
	long := strings.Repeat("a.", 120)
	seen := map[string]string{}
	for _, app := range []string{"", "shop", "team_shop", "team-shop", "Shop", "日本", long + "1", long + "2"} {
		for _, workload := range []string{"web", "api"} {
			opts := withHook()
			opts.AppName, opts.Targets = app, []transform.Target{{Kind: "Deployment", Name: workload}}
			result, err := transform.Apply(read(t, []byte("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: "+workload+"}")), opts)
			check(t, err)
			job := result.Objects[len(result.Objects)-1]
			name, id := job.GetName(), fmt.Sprintf("%q of %q", workload, app)
			if faults := validation.IsDNS1123Label(name); len(faults) > 0 || !transform.IsOwnHook(job) {
				t.Errorf("%s: the name %q is not valid, or not known as ours: %v", id, name, faults)
			}
			if seen[name] != "" {
				t.Errorf("%s and %s share the name %s", id, seen[name], name)
			}
			seen[name] = id
		}
	}
}

func TestJobPatchIsRefused(t *testing.T) {
	pod := func(s string) string { return "spec: {template: {spec: {" + s + "}}}" }
	for patch, want := range map[string]string{
		pod("containers: [{name: clear, image: other}]"):                     "image",
		pod("containers: [{name: clear, command: [sh]}]"):                    "command",
		pod("containers: [{name: clear, args: null}]"):                       "args",
		pod("containers: [{name: main, resources: {}}]"):                     `named "clear"`,
		pod("containers: [{name: clear, $patch: delete}]"):                   "containers",
		pod("containers: [{name: {a: b}}, {name: {a: b}}]"):                  "write a patch for a Job",
		pod("initContainers: [{name: first, image: other}]"):                 "containers",
		pod("serviceAccountName: other"):                                     "serviceAccount parameter",
		pod("toleration: []"):                                                `unknown field "spec.template.spec.toleration"`,
		pod("tolerations: all"):                                              "write a patch for a Job",
		"spec: {$patch: replace}":                                            "containers",
		"spec: {ttlSecondsAfterFinished: 0}":                                 "ttlSecondsAfterFinished",
		"spec: {completions: 0}":                                             "completions",
		"spec: {suspend: true}":                                              "suspend",
		"spec: {activeDeadlineSeconds: null}":                                "activeDeadlineSeconds",
		"kind: CronJob":                                                      "kind",
		"metadata: {name: other}":                                            "name",
		"metadata: {namespace: other}":                                       "namespace",
		"metadata: {labels: null}":                                           "label",
		"metadata: {annotations: null}":                                      "hook annotations",
		"metadata: {annotations: {helm.sh/hook-weight: '1'}}":                "hook annotations",
		"- {op: add, path: /spec/suspend, value: true}":                      "write a patch for a Job",
		"metadata: {annotations: {a: " + strings.Repeat("a", 130<<10) + "}}": "client-side apply takes at most",
		"spec: [": "write a patch for a Job",
	} {
		opts := withHook()
		opts.Hook.Patches = []transform.JobPatch{{Name: "parameter job", Text: patch}}
		// With no workload too: the mistake must not wait for the release that first needs the hook.
		_, err := transform.Apply(nil, opts)
		if err == nil || !strings.HasPrefix(err.Error(), "parameter job: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error about %s", patch, err, want)
		}
	}
}

func TestParseTarget(t *testing.T) {
	for _, valid := range []string{"Deployment/web", "Rollout.argoproj.io/web.v1", "shop/StatefulSet.apps/db"} {
		if target, err := transform.ParseTarget(valid); err != nil || target.String() != valid {
			t.Errorf("%q was read as %q, %v", valid, target, err)
		}
	}
	for _, invalid := range []string{"", "web", "Deployment/", "/web", "a/b/c/d", "Deployment/a,Deployment/b", "Deployment/ web"} {
		if _, err := transform.ParseTarget(invalid); err == nil {
			t.Errorf("%q was accepted", invalid)
		}
	}
}

func TestLargeHookIsSplit(t *testing.T) {
	const workloads = 2000
	var input strings.Builder
	for i := range workloads {
		fmt.Fprintf(&input, "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}}\n"+
			"---\n{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: %[1]s}, spec: {scaleTargetRef: {name: %[1]s}}}\n",
			fmt.Sprint(strings.Repeat("w", 58), i))
	}
	result, err := transform.Apply(read(t, []byte(input.String())), withHook())
	check(t, err)
	named := map[string]int{}
	for _, obj := range result.Objects[2*workloads:] {
		text, err := obj.MarshalJSON()
		if check(t, err); len(text) > 200<<10 {
			t.Errorf("%s %s has %d bytes, too many for last-applied", obj.GetKind(), obj.GetName(), len(text))
		}
		named[obj.GetKind()] += strings.Count(string(text), strings.Repeat("w", 58))
	}
	if named["Job"] != 2*workloads || named["Role"] != workloads {
		t.Errorf("the hook names the %d workloads this often: %v", workloads, named)
	}
}
