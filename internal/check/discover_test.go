package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/discover"
	"github.com/hpa-handover/hpa-handover/internal/testrepo"
	"github.com/hpa-handover/hpa-handover/plugin"
)

func applicationSet(name, generator, path string) string {
	return head("ApplicationSet", name) + fmt.Sprintf("  generators: [%s]\n  template:\n    metadata: {name: '{{path.basename}}'}\n"+
		"    spec: {destination: {namespace: '{{path.basename}}'}, source: {repoURL: %q, path: '%s'}}\n", generator, repoURL, path)
}

func sources(list ...string) string {
	return "  sources: [{" + strings.ReplaceAll(strings.Join(list, "}, {"), "HERE", fmt.Sprintf("repoURL: %q", repoURL)) + "}]\n"
}

func TestSurvey(t *testing.T) {
	exposed := files{"shop/web.yaml": scaled(2)}
	appsChart := files{
		"apps/Chart.yaml":          "apiVersion: v2\nname: apps\nversion: 1.0.0\n",
		"apps/values.yaml":         "respect: false\n",
		"apps/templates/shop.yaml": application("shop", "shop", rule) + "{{- if .Values.respect }}\n" + respect + "{{- end }}\n",
	}
	root := application("root", "apps, helm: {parameters: [{name: respect, value: 'true'}]}")
	overlays := files{
		"base/kustomization.yaml": "resources: [web.yaml]", "base/web.yaml": deployment("web", 2),
		"dev/kustomization.yaml":  "resources: [../base]",
		"prod/kustomization.yaml": "resources: [../base, hpa.yaml]", "prod/hpa.yaml": hpa("web", "web"),
	}
	overlayApps := overlays.with(files{"argocd/all.yaml": application("dev", "dev") + application("prod", "prod")})
	scalersApart := files{
		"shop/web.yaml": deployment("web", 2), "scalers/web.yaml": hpa("web", "web"), "argocd/shop.yaml": application("shop", "shop"),
		"argocd/scalers.yaml": strings.Replace(application("scalers", "scalers"), `name: in-cluster, namespace: "scalers"`, "server: https://kubernetes.default.svc, namespace: shop", 1),
	}
	directories := fmt.Sprintf("{git: {repoURL: %q, directories: [{path: 'teams/*'}]}}", repoURL)
	teams := files{"teams/a/web.yaml": scaled(2), "teams/b/web.yaml": scaled(3), "set.yaml": applicationSet("teams", directories, "{{path}}")}

	for name, c := range map[string]struct {
		repo files
		opts options
		path string
		apps int
		want []string
	}{
		"a child that is also a file is checked once": {
			repo: shop(scaled(2), "").with(files{"argocd/root.yaml": application("root", "argocd")}), apps: 2, want: []string{"replicas-set shop"},
		},
		"a child of a chart has its parent's values": {repo: exposed.with(appsChart).with(files{"root.yaml": root}), apps: 2},
		"a chart of apps with no parent":             {repo: exposed.with(appsChart), apps: 1, want: []string{"ignore-without-respect shop"}},
		"a parent that is itself in a kustomization": {
			repo: exposed.with(appsChart).with(files{"boot/kustomization.yaml": "resources: [root.yaml]", "boot/root.yaml": root}), apps: 2,
		},
		"an Application is seen after its overlay's patch": {
			repo: exposed.with(files{
				"argocd/base/kustomization.yaml": "resources: [shop.yaml]", "argocd/base/shop.yaml": application("shop", "shop"),
				"argocd/prod/kustomization.yaml": "resources: [../base]\npatches: [{path: respect.yaml}]",
				"argocd/prod/respect.yaml":       head("Application", "shop") + rule + respect,
			}), apps: 1,
		},
		"a kustomization that holds its own Application": {
			repo: exposed.with(files{"shop/kustomization.yaml": "resources: [web.yaml, app.yaml]", "shop/app.yaml": application("shop", "shop", rule, respect)}), apps: 1,
		},
		"one name in two instances": {
			repo: shop(scaled(2), "").with(files{"staging/shop.yaml": application("shop", "shop"+withPlugin)}), apps: 2, want: []string{"replicas-set shop"},
		},
		"a chart that makes apps without end": {
			repo: files{
				"root.yaml": application("a", "apps"), "apps/Chart.yaml": appsChart["apps/Chart.yaml"],
				"apps/templates/next.yaml": application("{{ .Release.Name }}a", "apps"),
			}, apps: discover.MaxDepth + 1, want: []string{"?failed " + strings.Repeat("a", discover.MaxDepth+2)},
		},
		"an ApplicationSet":                         {repo: teams, apps: 2, want: []string{"replicas-set a", "replicas-set b"}},
		"one folder of a set":                       {repo: teams, path: "teams/b", apps: 1, want: []string{"replicas-set b"}},
		"an excluded folder":                        {repo: teams, opts: options{Exclude: []string{"./teams/a/"}}, apps: 1, want: []string{"replicas-set b"}},
		"a folder has its app's options":            {repo: shop(scaled(2), "", rule, respect), path: "shop", apps: 1},
		"a file has its app's options":              {repo: shop(scaled(2), "", rule, respect), path: "shop/web.yaml", apps: 1},
		"a folder has a child's options":            {repo: exposed.with(appsChart).with(files{"root.yaml": root}), path: "shop", apps: 1},
		"flags describe the folder":                 {repo: shop(scaled(2), "", rule, respect), opts: options{Source: plugin.Request{AppName: "x"}}, path: "shop", apps: 1, want: []string{"replicas-set shop"}},
		"flags describe a folder with no manifests": {repo: exposed, opts: options{Source: plugin.Request{Namespace: "shop"}}, want: []string{"?failed ."}},
		"a base selects its overlays":               {repo: overlayApps, path: "base", apps: 2, want: []string{"replicas-set prod"}},
		"an overlay selects no other":               {repo: overlayApps, path: "dev", apps: 1},
		"overlays with no Application":              {repo: overlays, apps: 2, want: []string{"replicas-set prod"}},
		"a folder under the plugin":                 {repo: exposed, opts: options{Plugin: true}, apps: 1},
		"an ignored folder, by name":                {repo: exposed.with(files{".gitignore": "shop\n"}), path: "shop", apps: 1, want: []string{"replicas-set shop"}},
		"an autoscaler in another app":              {repo: scalersApart, apps: 2, want: []string{"replicas-set shop"}},
		"the same, from the workload":               {repo: scalersApart, path: "shop", apps: 1, want: []string{"replicas-set shop"}},
		"the same, from the autoscaler":             {repo: scalersApart, path: "scalers", apps: 1},
		"the same, in plain folders":                {repo: scalersApart.with(files{"argocd/shop.yaml": "#", "argocd/scalers.yaml": "#"}), apps: 2, want: []string{"replicas-set shop"}},
		"an autoscaler in another source, which the plugin does not see": {
			repo: scalersApart.with(files{"argocd/scalers.yaml": "#", "argocd/shop.yaml": sourceless("shop", sources("HERE, path: shop"+withPlugin, "HERE, path: scalers"))}),
			apps: 1, want: []string{"replicas-set shop"},
		},
		"a later source overrides a workload": {
			repo: exposed.with(files{"mine/web.yaml": deployment("web", -1), "shop.yaml": sourceless("shop", sources("HERE, path: shop", "HERE, path: mine"))}), apps: 1,
		},
		"values from another source": {
			repo: chart("web").with(files{
				"prod.yaml": "{autoscaling: true, always: true}",
				"shop.yaml": sourceless("shop", sources("HERE, path: web, helm: {version: v3, valueFiles: [$values/prod.yaml]}", "HERE, ref: values")),
			}), apps: 1, want: []string{"replicas-set shop"},
		},
		"a values file selects its apps": {
			repo: chart("web").with(files{
				"envs/prod.yaml": "{autoscaling: true, always: true}",
				"apps.yaml": application("dev", "web") + application("native", "web, helm: {valueFiles: [../envs/prod.yaml]}") +
					application("adopted", "web, plugin: {name: hpa-handover, parameters: [{name: helm, string: 'valueFiles: [/envs/prod.yaml]'}]}"),
			}), path: "envs", apps: 2, want: []string{"replicas-set native"},
		},
		"Applications made by Jsonnet": {
			repo: exposed.with(files{
				"root.yaml":        application("root", "apps"),
				"apps/all.jsonnet": fmt.Sprintf("local name = 'shop';\n{apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadata: {name: name}, spec: {source: {repoURL: %q, path: name}}}", repoURL),
			}), apps: 2, want: []string{"replicas-set shop"},
		},
		"overrides beside the manifests": {
			repo: overlayApps.with(files{"prod/.argocd-source-prod.yaml": "kustomize: {replicas: [{name: web, count: 0}]}"}), apps: 2,
		},
		"a broken app hides no other": {
			repo: shop(scaled(2), "").with(files{
				"argocd/more.yaml": application("gone", "gone") + application("bad", "bad") + application("out", "../out") + sourceless("none") +
					application("both", "shop, helm: {releaseName: x}"+withPlugin),
				"bad/kustomization.yaml": "resources: [absent.yaml]", "argocd/typo.yaml": application("typo", "[shop"),
				"argocd/nameless.yaml": application("", "shop"),
			}), apps: 1,
			want: []string{"replicas-set shop", "?failed gone", "?failed bad", "?failed out", "?failed none", "?failed both", "?failed argocd/typo.yaml", "?failed argocd/nameless.yaml"},
		},
		"what cannot be checked from here": {
			repo: exposed.with(files{
				"argocd/all.yaml": sourceless("far", sources("repoURL: https://git.example.com/far, path: x")) + application("avp", "avp, plugin: {name: vault}") +
					sourceless("redis", sources("repoURL: https://charts.example.com, chart: redis", "HERE, path: redis")) + applicationSet("fleet", "{scmProvider: {}}", "shop"),
				"avp/web.yaml": scaled(2), "redis/hpa.yaml": hpa("redis", "redis"), "ansible/app.yaml": application("x", "{{ path }} y") + "{% endif %}",
			}), apps: 1,
			want: []string{"?repo-not-supplied far", "?other-plugin avp", "?repo-not-supplied redis", "?needs-cluster fleet", "?no-application shop", "?template ansible/app.yaml"},
		},
		"files that only speak of apps and autoscalers": {
			repo: shop(scaled(-1), "").with(files{
				"values.yaml":   "extra:\n- {apiVersion: argoproj.io/v1alpha1, kind: Application}\n- {kind: ScaledObject}\n",
				"kubevela.yaml": "apiVersion: core.oam.dev/v1beta1\nkind: Application\nmetadata: {name: x, annotations: {argocd.argoproj.io/sync-wave: '1'}}\n",
				".gitignore":    "old\n", "old/app.yaml": application("old", "gone"),
			}), apps: 1,
		},
		"manifests on standard input":    {repo: exposed, opts: options{Input: []byte(scaled(2))}, path: discover.Stdin, apps: 1, want: []string{"replicas-set standard input"}},
		"Applications on standard input": {repo: exposed, opts: options{Input: []byte(application("live", "shop"))}, path: discover.Stdin, apps: 1, want: []string{"replicas-set live"}},
		"nothing on standard input":      {repo: exposed, path: discover.Stdin, want: []string{"?failed standard input"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.repo.enter(t)
			if c.path != "" {
				c.opts.Paths = []string{c.path}
			}
			r := run(t, c.opts)
			expect(t, r, c.want...)
			if r.Apps != c.apps {
				t.Errorf("got %d apps, want %d", r.Apps, c.apps)
			}
		})
	}
}

func TestChartAndValuesInTwoCheckouts(t *testing.T) {
	charts := t.TempDir()
	chart("web").write(t, charts)
	repos, err := apps.ParseRepos([]string{"https://charts.example.com=" + charts})
	if err != nil {
		t.Fatal(err)
	}
	helm := func(name, settings string) string {
		return sourceless(name, sources("repoURL: https://charts.example.com/, chart: web, helm: {"+settings+"}", "HERE, ref: v"))
	}
	files{
		"on.yaml": "{autoscaling: true, always: true}",
		"apps.yaml": helm("files", "valueFiles: [$v/on.yaml]") +
			helm("later-file-wins", "valueFiles: [$v/on.yaml, values.yaml]") +
			helm("inline-wins", "valueFiles: [$v/on.yaml], values: 'always: false'") +
			helm("optional", "valueFiles: [$v/absent.yaml, $v/on.yaml], ignoreMissingValueFiles: true") +
			helm("absent", "valueFiles: [$v/absent.yaml]"),
	}.enter(t)
	expect(t, run(t, options{Repos: repos}), "replicas-set files", "replicas-set optional", "?failed absent")
}

func TestSymlinkOutOfTheRepoIsNotRead(t *testing.T) {
	outside := t.TempDir()
	files{"app.yaml": application("outside", "shop"), "web.yaml": scaled(2)}.write(t, outside)
	files{"shop/web.yaml": scaled(-1), "apps.yaml": application("shop", "shop") + application("linked", "linked")}.enter(t)
	for name, target := range map[string]string{"app.yaml": filepath.Join(outside, "app.yaml"), "linked": outside} {
		if err := os.Symlink(target, name); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, run(t, options{}), "?failed linked")
}

func TestAnotherCloneInsideIsLeftOut(t *testing.T) {
	shop(scaled(-1), "").with(files{"tool/app.yaml": application("example", "gone")}).enter(t)
	testrepo.Git(t, "init", "--quiet", "tool")
	expect(t, run(t, options{}))
}

func TestNothingToCheckIsAnError(t *testing.T) {
	files{"README.md": "Nothing yet.", "config.yaml": "a: b"}.enter(t)
	if _, err := Run(t.Context(), options{Paths: []string{"."}}.convert()); err == nil || !strings.Contains(err.Error(), "found no Application") {
		t.Errorf("got %v", err)
	}
}
