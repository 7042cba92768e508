package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/testrepo"
)

func pinnedShop(revision string) files {
	return files{"argocd/shop.yaml": application("shop", fmt.Sprintf("shop, targetRevision: %q", revision))}
}

// enterHistory makes a repo whose shop has replicas at v1.0.0 and on the branch old, and none at v1.1.0 and v2.0.0.
// The work tree is on the branch feature, and gives its autoscaler a missing target.
func enterHistory(t *testing.T) {
	t.Helper()
	for _, name := range []string{"GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"} {
		t.Setenv(name, "")
	}
	files{"shop/web.yaml": scaled(2)}.enter(t)
	testrepo.Git(t, "switch", "--quiet", "--create", "feature")
	commit(t)
	testrepo.Git(t, "tag", "--annotate", "--message=first", "v1.0.0")
	testrepo.Git(t, "branch", "old")
	for _, branch := range []string{"trunk", "release"} {
		testrepo.Git(t, "update-ref", "refs/remotes/origin/"+branch, "HEAD")
	}
	testrepo.Git(t, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
	files{"shop/web.yaml": scaled(-1)}.write(t, ".")
	commit(t)
	testrepo.Git(t, "tag", "v1.1.0")
	testrepo.Git(t, "commit", "--quiet", "--allow-empty", "--message=head")
	testrepo.Git(t, "tag", "v2.0.0")
	files{"shop/more.yaml": hpa("edited", "nothing")}.write(t, ".")
}

func expectNote(t *testing.T, r Report, want string) {
	t.Helper()
	if got := fmt.Sprint(r.Notes); !strings.Contains(got, want) || want == "" && len(r.Notes) > 0 {
		t.Errorf("notes: got %q, want %q", got, want)
	}
}

func TestTargetRevision(t *testing.T) {
	enterHistory(t)
	const first, workTree, fromCommit = "replicas-set shop", "missing-target shop", "was rendered from commit"
	id := strings.TrimSpace(testrepo.Git(t, "rev-parse", "old"))
	for _, c := range []struct {
		revision, want, note, variable string
		git                            []string
	}{
		{revision: "v1.0.0", want: first, note: fromCommit},
		{revision: "refs/tags/v1.0.0", want: first, note: fromCommit},
		{revision: id, want: first, note: fromCommit},
		{revision: id[:8], want: first, note: fromCommit},
		{revision: "1.0.*", want: first, note: fromCommit},
		{revision: "^1.0.0", note: fromCommit},
		{revision: "old", want: first, note: fromCommit},
		{revision: "release", want: first, note: fromCommit},
		{revision: "release", want: workTree, variable: "GITHUB_BASE_REF"},
		{revision: "release", want: workTree, variable: "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"},
		{revision: "", want: workTree},
		{revision: "HEAD", want: workTree},
		{revision: "feature", want: workTree},
		{revision: "refs/heads/trunk", want: workTree},
		{revision: "v2.0.0", want: workTree},
		{revision: "1.0.0", want: workTree, note: "in place of revision 1.0.0"},
		{revision: "3.x", want: workTree, note: "the checkout lacks that revision"},
		{revision: "HEAD~2", want: workTree, note: "the checkout lacks that revision"},
		{revision: "--all", want: workTree, note: "the checkout lacks that revision"},
		{revision: "main", want: first, note: fromCommit, git: []string{"branch", "main", "old"}},
		{revision: "main", want: workTree, git: []string{"symbolic-ref", "--delete", "refs/remotes/origin/HEAD"}},
	} {
		t.Run(c.revision, func(t *testing.T) {
			if c.variable != "" {
				t.Setenv(c.variable, c.revision)
			}
			if c.git != nil {
				testrepo.Git(t, c.git...)
			}
			pinnedShop(c.revision).write(t, ".")
			r := run(t, options{Paths: []string{"shop/web.yaml"}})
			expect(t, r, slices.DeleteFunc([]string{c.want}, func(s string) bool { return s == "" })...)
			expectNote(t, r, c.note)
		})
	}
}

func TestPinMoves(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     []string
	}{
		{"v1.0.0", "v1.1.0", []string{"replicas-deleted shop"}},
		{"v1.0.0", "HEAD", []string{"replicas-deleted shop"}},
		{"v1.0.0", "v1.0.0", []string{"replicas-set shop"}},
		{"v1.1.0", "v2.0.0", nil},
		{"v0.1.0", "v1.1.0", []string{"?no-base shop"}},
		{"v1.1.0", "v9.0.0", []string{"?no-base shop"}},
		{"v9.0.0", "v9.0.0", nil},
	} {
		t.Run(c.from+" to "+c.to, func(t *testing.T) {
			enterHistory(t)
			pinnedShop(c.from).with(files{"shop/more.yaml": ""}).write(t, ".")
			commit(t)
			pinnedShop(c.to).write(t, ".")
			expect(t, run(t, options{Base: "HEAD"}), c.want...)
		})
	}
}

func TestBranchOfTheChangeMeansTheWorkTree(t *testing.T) {
	pinnedShop("release").with(files{"shop/web.yaml": scaled(2)}).enter(t)
	commit(t)
	testrepo.Git(t, "update-ref", "refs/remotes/origin/release", "HEAD")
	id := strings.TrimSpace(testrepo.Git(t, "rev-parse", "HEAD"))
	files{"shop/web.yaml": scaled(-1)}.write(t, ".")
	commit(t)
	for _, base := range []string{"origin/release", "origin/release~0", id} {
		expect(t, run(t, options{Base: base}), "replicas-deleted shop")
	}
	// A CI job for a push checks out the branch's commit, and not the branch.
	testrepo.Git(t, "update-ref", "refs/remotes/origin/release", "HEAD")
	testrepo.Git(t, "switch", "--quiet", "--detach")
	expect(t, run(t, options{Base: id}), "replicas-deleted shop")
}

func TestPinAtHeadIsThatCommitAtTheBase(t *testing.T) {
	pinnedShop("v1").with(files{"shop/web.yaml": scaled(-1)}).enter(t)
	commit(t)
	files{"shop/web.yaml": scaled(2)}.write(t, ".")
	commit(t)
	testrepo.Git(t, "tag", "v1")
	files{"shop/web.yaml": scaled(-1)}.write(t, ".")
	expect(t, run(t, options{Base: "HEAD~1"}), "replicas-deleted shop")
}

// borrowing is an app whose chart, in the folder web, takes a values file from a revision of this repo.
func borrowing(chartSource, file, revision string) files {
	return files{"shop.yaml": sourceless("shop", fmt.Sprintf("  sources:\n  - {%s, helm: {valueFiles: [%q]}}\n  - {repoURL: %q, ref: values, targetRevision: %q}\n",
		chartSource, "$values/"+file, repoURL, revision))}
}

func TestBorrowedValues(t *testing.T) {
	pulled := t.TempDir()
	chart("web").write(t, pulled)
	repos, err := apps.ParseRepos([]string{"charts.example.com=" + pulled})
	if err != nil {
		t.Fatal(err)
	}
	chart("web").with(files{"env/a.yaml": "autoscaling: true\n", "env/deep/shop.yaml": "always: true\n"}).enter(t)
	commit(t)
	testrepo.Git(t, "tag", "v1")
	files{"env/deep/shop.yaml": "always: false\n"}.write(t, ".")
	commit(t)
	local, remote := fmt.Sprintf("repoURL: %q, path: web", repoURL), "repoURL: charts.example.com, chart: web, targetRevision: "
	for _, c := range []struct {
		chart, file, revision, note string
		want                        []string
	}{
		{local, "env/**/*.yaml", "HEAD", "", nil},
		{local, "env/**/*.yaml", "v1", "from commit", []string{"replicas-set shop"}},
		{remote + "1.0.0", "env/**/*.yaml", "v1", "from commit", []string{"replicas-set shop"}},
		{remote + "1.x", "env/*/$ARGOCD_APP_NAME.yaml", "HEAD", "", nil},
		{remote + "2.0.0", "env/a.yaml", "HEAD", "version 1.0.0 was rendered in place of version 2.0.0", nil},
		{remote + "1.0.0", "env/*.json", "HEAD", "", []string{"?failed shop"}},
	} {
		borrowing(c.chart, c.file, c.revision).write(t, ".")
		r := run(t, options{Paths: []string{"shop.yaml"}, Repos: repos})
		expect(t, r, c.want...)
		expectNote(t, r, c.note)
	}
}

// Each app needs files from outside its folder, and the count is in the last of them.
func TestBaseExtractsWhatARendererReads(t *testing.T) {
	const patch = `[{"op": "add", "path": "/spec/replicas", "value": 4}]`
	for name, c := range map[string]struct {
		repo   files
		source string
		links  map[string]string
	}{
		"bases and a generator": {repo: files{
			"shop/kustomization.yaml": "bases: [../a]\nconfigMapGenerator: [{name: c, files: [key=conf/x.ini], envs: [e]}]", "shop/conf/x.ini": "x", "shop/e": "A=b",
			"a/kustomization.yml": "resources: [../b]", "b/Kustomization": "resources: [deep/web.yaml]", "b/deep/web.yaml": scaled(2),
		}},
		"a component that may be missing": {source: ", kustomize: {components: [../more], ignoreMissingComponents: true}", repo: files{
			"shop/kustomization.yaml": "resources: [web.yaml]", "shop/web.yaml": scaled(-1), "more/p.json": patch,
			"more/kustomization.yaml": "kind: Component\npatches: [{path: p.json, target: {kind: Deployment}}]",
		}},
		"a transformer's own file": {repo: files{
			"shop/kustomization.yaml": "resources: [web.yaml]\ntransformers: [t.yaml]", "shop/web.yaml": scaled(-1), "shop/p/p.json": patch,
			"shop/t.yaml": "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: p/p.json, target: {kind: Deployment}}",
		}},
		"values that may be missing": {
			source: `, helm: {valueFiles: ["../env/$ARGOCD_APP_NAME.yaml", "/more/*/*.yaml"], ignoreMissingValueFiles: true}`,
			repo:   chart("shop").with(files{"env/shop.yaml": "autoscaling: true", "more/a/b.yaml": "always: true"}),
		},
		"a local dependency": {repo: chart("web").with(files{
			"shop/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: web, version: 1.0.0, repository: file://../web}]}",
		})},
		"symlinks": {links: map[string]string{"shop": "real", "real/web.yaml": "../lib/web.yaml"}, repo: files{"real/README": "-", "lib/web.yaml": scaled(2)}},
		"Jsonnet imports": {source: ", directory: {jsonnet: {libs: [lib]}}", repo: files{
			"shop/web.jsonnet": "import 'web.libsonnet'", "n/count": "3",
			"lib/web.libsonnet": `{apiVersion: "apps/v1", kind: "Deployment", metadata: {name: "web"}, spec: {replicas: std.parseInt(importstr "../n/count")}}`,
		}},
		"an override": {repo: chart("shop").with(files{"shop/.argocd-source.yaml": "helm: {valueFiles: [/v.yaml]}", "v.yaml": "{autoscaling: true, always: true}"})},
	} {
		t.Run(name, func(t *testing.T) {
			c.repo.with(files{"argocd/shop.yaml": application("shop", "shop"+c.source)}).enter(t)
			for name, target := range c.links {
				symlink(t, target, name)
			}
			commit(t)
			files{"new/web.yaml": scaled(-1), "argocd/shop.yaml": application("shop", "new")}.write(t, ".")
			expect(t, run(t, options{Paths: []string{"new"}, Base: "HEAD"}), "replicas-deleted shop")
		})
	}
}

func TestOverridesAreReadAsArgoCDReadsThem(t *testing.T) {
	for text, want := range map[string]string{
		"helm: {parameters: [{name: always, value: 'true', forcestring: true}]}":   "replicas-set shop",
		"HELM: {Parameters: [{Name: always, VALUE: 'true'}], unknown: 1}\nmore: 2": "replicas-set shop",
		"helm: {valuesObject: {always: true}, version: v2}\npath: elsewhere":       "replicas-set shop",
		"helm: {parameters: [{name: always, value: true}]}":                        "?failed shop",
	} {
		chart("shop").with(files{
			"argocd/shop.yaml": application("shop", "shop, helm: {valuesObject: {autoscaling: true}}"), "shop/.argocd-source-shop.yaml": text,
		}).enter(t)
		expect(t, run(t, options{}), want)
	}
	shop(scaled(2), withPlugin).with(files{"shop/.argocd-source.yaml": "Directory: {recurse: true}"}).enter(t)
	expect(t, run(t, options{}), "?failed shop")
}

func TestEachFindingInAFileHasItsOwnLine(t *testing.T) {
	manifests := deployment("c", 2) + hpa("c", "c") + deployment("a", 2) + hpa("a", "a") + deployment("b", 2) + hpa("b", "b")
	shop(manifests, "").enter(t)
	var lines []int
	for _, f := range run(t, options{}).Findings {
		lines = append(lines, f.Line)
	}
	if want := []int{22, 37, 7}; !slices.Equal(lines, want) {
		t.Errorf("got the lines %v, want %v", lines, want)
	}
}
