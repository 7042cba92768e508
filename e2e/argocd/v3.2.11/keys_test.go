package release3

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/yaml"
)

const allVariables = "$ARGOCD_APP_NAME.$ARGOCD_APP_NAMESPACE.$ARGOCD_APP_PROJECT_NAME.${ARGOCD_APP_REVISION}.$ARGOCD_APP_REVISION_SHORT." +
	"$ARGOCD_APP_REVISION_SHORT_8.$ARGOCD_APP_SOURCE_PATH.$ARGOCD_APP_SOURCE_REPO_URL.$ARGOCD_APP_SOURCE_TARGET_REVISION.$$.$HOME.$KUBE_VERSION"

func blocks(path, tool, buildOptions string, texts ...string) (apps []app) {
	for _, text := range texts {
		apps = append(apps, app{path: path, tool: tool, block: text, buildOptions: buildOptions})
	}
	return apps
}

// rendered are sources in testdata/repo that both render.
var rendered = [][]app{
	blocks("chart", "helm", "",
		`{}`, `version: v3`, `passCredentials: true`, `releaseName: other`, `namespace: other`, `skipCrds: true`, `skipTests: true`,
		`kubeVersion: v1.29.1+k3s1`, `kubeVersion: "1.29"`, `apiVersions: [other.io/v1]`,
		`valueFiles: [../env/prod.yaml, /env/$ARGOCD_APP_PROJECT_NAME.yaml]`,
		`{valueFiles: [gone.yaml, "../env/${ARGOCD_APP_NAMESPACE}.yaml"], ignoreMissingValueFiles: true}`,
		// A repeat that changes nothing. Globs, other repeats and version: v4 follow later versions, and have unit tests.
		`valueFiles: [../env/prod.yaml, /env/prod.yaml]`,
		`{valueFiles: ["gone/*.yaml"], ignoreMissingValueFiles: true}`,
		`values: "a: 1\na: on\nb: $ARGOCD_APP_NAME\nbig: 12345678901234567890"`,
		`{values: "a: 1", valuesObject: {port: 80, big: 1234567890123, "on": "on", f: 1.0, s: "0755", nested: {dropped: null}, text: "a\n b\n"}}`,
		`{values: "a: 1", valuesObject: {}}`,
		`{valueFiles: [/env/prod.yaml], values: "from: inline", parameters: [{name: from, value: parameter}]}`,
		`parameters: [{name: a, value: "`+allVariables+`"}, {name: b, value: 'x,y\,z'}, {name: c, value: "{1,2}"}, {name: 'd\.e[0].f', value: "true"}]`,
		`parameters: [{name: a, value: "1", forceString: true}, {name: a, value: "2"}, {name: b, value: "{1,2}"}, {name: b, value: "3"}, {name: c}]`,
		`parameters: [{name: nested.kept, value: "null"}, {name: port, value: "80"}]`,
		`fileParameters: [{name: a.b, path: /env/$ARGOCD_APP_NAMESPACE.yaml}]`,
		`{values: "port: text", skipSchemaValidation: true}`),
	blocks("overlay", "kustomize", "",
		`{}`, `namePrefix: new-`, `nameSuffix: -new`, `namespace: other`,
		`images: ["nginx:$ARGOCD_APP_REVISION_SHORT"]`, `images: ["nginx=*:2"]`, `images: ["nginx=other:*"]`, `images: [nginx=other]`,
		`images: ["nginx@sha256:abc", "localhost:5000/redis=cache:8@sha256:def"]`, `images: ["mirror/nginx=x:1", "localhost:5000/redis=*:*"]`,
		`replicas: [{name: web, count: 5}]`, `replicas: [{name: web, count: "0"}]`,
		`commonLabels: {a: $ARGOCD_APP_REVISION_SHORT, b: '"quoted"', c: "", d: "1"}`, `{commonLabels: {team: new}, forceCommonLabels: true}`,
		`{commonLabels: {a: b}, labelWithoutSelector: true}`, `{commonLabels: {plain: new}, labelWithoutSelector: true, forceCommonLabels: true}`,
		`{commonLabels: {plain: new, a: b}, labelWithoutSelector: true, labelIncludeTemplates: true}`,
		`commonAnnotations: {a: $ARGOCD_APP_NAME, b: "x: y, z", c: "one\ntwo"}`, `{commonAnnotations: {note: new}, forceCommonAnnotations: true}`,
		`{commonAnnotations: {a: "`+allVariables+`"}, commonAnnotationsEnvsubst: true}`,
		`patches: [{path: pause.yaml}]`,
		`patches: [{target: {group: apps, version: v1, kind: Deployment, name: web}, patch: "- {op: add, path: /spec/paused, value: true}"}]`,
		`patches: [{target: {labelSelector: tier=front, annotationSelector: "!x", namespace: default}, patch: "- {op: replace, path: /spec/type, value: X}"}]`,
		`patches: [{target: {}, patch: "- {op: add, path: /all, value: 1}"}]`,
		`patches: [{target: {kind: Service}, patch: "{kind: Service, metadata: {name: new}}", options: {allowNameChange: true}}]`,
		`components: [../parts/b, ../parts/a, ../parts/b]`, `components: ["../parts/*"]`,
		`{components: [../parts/a, ../parts/gone], ignoreMissingComponents: true}`),
	blocks("base", "kustomize", "", `{replicas: [{name: web, count: 4}], commonLabels: {a: b}, commonAnnotations: {c: d}, images: ["nginx:2"]}`),
	blocks("base", "kustomize", "--load-restrictor LoadRestrictionsNone --reorder=none", `patches: [{path: ../overlay/pause.yaml}]`),
	blocks("base", "kustomize", "--enable-managedby-label", `{}`),
	blocks("plain", "kustomize", "", `{forceCommonLabels: true, commonAnnotationsEnvsubst: true, images: []}`),
	blocks("inflated", "kustomize", "--enable-helm", `{}`, `{kubeVersion: 1.29.1, apiVersions: [other.io/v1]}`, `namespace: other`),
	blocks("plain", "directory", "",
		`{}`, `recurse: true`, `{recurse: true, include: "*.yaml"}`, `{recurse: true, exclude: "{skip/*,top.yaml}"}`,
		`{recurse: true, include: "sub/*", exclude: "**/low.*"}`, `include: "sub/*"`),
	blocks("chart", "directory", "", `recurse: false`, `include: "*.yml"`),
	blocks("jsonnet", "directory", "",
		`jsonnet: {libs: [lib, jsonnet/lib], extVars: [{name: v, value: "`+allVariables+`"}], tlas: [{name: name, value: $ARGOCD_APP_NAMESPACE}]}`,
		`jsonnet: {libs: [jsonnet/lib, /lib, gone], extVars: [{name: v, value: "[1+1]", code: true}], tlas: [{name: count, value: 2*3, code: true}]}`),
}

// refused are sources that neither renders.
var refused = [][]app{
	blocks("chart", "helm", "",
		`version: v2`, `valueFiles: [gone.yaml]`, `valueFiles: ["gone/*.yaml"]`, `valueFiles: [../../x.yaml]`, `valueFiles: ["file:///x.yaml"]`, `values: "port: text"`,
		`releaseName: Not_Valid`, `kubeVersion: latest`, `fileParameters: [{name: a, path: gone}]`, `parameters: [{name: a, value: 1}]`),
	blocks("overlay", "kustomize", "",
		`version: v4.5.7`, `images: [nginx]`, `replicas: [{name: web, count: many}]`, `replicas: [{name: gone, count: 1}]`,
		`commonLabels: {team: new}`, `{commonLabels: {plain: new}, labelWithoutSelector: true}`, `{commonLabels: {a: b}, labelIncludeTemplates: true}`,
		`commonAnnotations: {note: new}`, `components: [../parts/gone]`, `patches: [{path: ../base/web.yaml}]`),
	blocks("inflated", "kustomize", "", `{}`),
	blocks("plain", "kustomize", "", `namePrefix: a`),
	blocks("plain", "helm", "", `releaseName: a`),
	blocks("jsonnet", "directory", "", `{}`, `jsonnet: {libs: [lib]}`, `jsonnet: {libs: [..]}`),
}

func TestKeys(t *testing.T) {
	for wantRefusal, groups := range map[bool][][]app{false: rendered, true: refused} {
		for _, apps := range groups {
			for _, a := range apps {
				// The name is in the temporary folder's, and Argo CD cannot take a comma in a values file's path.
				t.Run(fmt.Sprintf("%s %.70s", a.path, strings.ReplaceAll(a.block, ",", "")), func(t *testing.T) {
					t.Parallel()
					a.root = copyOf(t, "testdata/repo")
					if _, err := a.compare(t); (err != nil) != wantRefusal {
						t.Errorf("both give the error %v", err)
					}
				})
			}
		}
	}
}

// keysOf lists the paths of the keys that t has in JSON.
func keysOf(t reflect.Type, path string) (keys []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t.PkgPath() != reflect.TypeFor[v1alpha1.Application]().PkgPath() {
		return []string{path}
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		keys = append(keys, keysOf(field.Type, strings.TrimSuffix(path+"."+name, "."))...)
	}
	return keys
}

func noteKeys(used map[string]bool, path string, value any) {
	used[path] = true
	items, _ := value.([]any)
	for _, item := range items {
		noteKeys(used, path, item)
	}
	fields, _ := value.(map[string]any)
	for key, field := range fields {
		noteKeys(used, path+"."+key, field)
	}
}

func TestEveryKeyIsBuiltOrRefused(t *testing.T) {
	reasons := map[string]string{"kustomize.version": "one Kustomize built in"}
	used := map[string]bool{}
	for _, apps := range rendered {
		for _, a := range apps {
			var block any
			if err := yaml.Unmarshal([]byte(a.block), &block); err != nil {
				t.Fatal(err)
			}
			noteKeys(used, a.tool, block)
		}
	}
	var keys []string
	for tool, block := range map[string]any{
		"helm": v1alpha1.ApplicationSourceHelm{}, "kustomize": v1alpha1.ApplicationSourceKustomize{}, "directory": v1alpha1.ApplicationSourceDirectory{},
	} {
		keys = append(keys, keysOf(reflect.TypeOf(block), tool)...)
	}
	t.Logf("%d keys", len(keys))
	for _, key := range keys {
		if used[key] {
			continue
		}
		tool, name, _ := strings.Cut(key, ".")
		_, err := app{root: "testdata/repo", path: "overlay", tool: tool, block: name + ": x"}.ours(t, "json")
		if reason := reasons[key]; reason == "" || err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s is in no source that renders, and is not refused with a reason: %v", key, err)
		}
	}
}
