package cli

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// runLive runs a command against a server that holds each Deployment at 8, and answers every write with 3. It
// returns what was printed, and how many writes were sent.
func runLive(t *testing.T, stdin string, args ...string) (status int, stdout, stderr string, writes int64) {
	t.Helper()
	var written atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.Method != http.MethodGet:
			written.Add(1)
			if r.URL.Query().Get("dryRun") != "All" {
				t.Errorf("%s %s is no dry run", r.Method, r.URL)
			}
			fmt.Fprint(w, `{"spec": {"replicas": 3}}`)
		case strings.Contains(r.URL.Path, "/deployments/"):
			fmt.Fprint(w, `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"replicas": 8}}`)
		case path.Dir(r.URL.Path) == "/apis":
			http.NotFound(w, r)
		default:
			fmt.Fprint(w, `{"kind": "APIGroupList"}`)
		}
	}))
	defer server.Close()
	config := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(config, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var out, errs bytes.Buffer
	args = append([]string{"hpa-handover", args[0], "--kubeconfig", config, "--server", server.URL, "-n", "shop"}, args[1:]...)
	status = Run(t.Context(), Process{Args: args, Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &errs})
	return status, out.String(), errs.String(), written.Load()
}

const plannedWeb = `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"replicas": 2}}`

func TestPlanTrustsTheAPIServerOverItsModel(t *testing.T) {
	status, out, _, _ := runLive(t, plannedWeb, "plan", "--targets", "Deployment/web", "-")
	if status != exitFindings || !strings.Contains(out, "[8 → 3]") || !strings.Contains(out, "gave 3 where the model gives 2") {
		t.Errorf("got %d:\n%s", status, out)
	}
	_, out, _, writes := runLive(t, plannedWeb, "plan", "--targets", "Deployment/web", "--model-only", "-")
	if writes != 0 || !strings.Contains(out, "[8 → 2*]") {
		t.Errorf("with --model-only, got %d writes and:\n%s", writes, out)
	}
}

func TestPlanRendersAsTheApplicationSays(t *testing.T) {
	status, out, errs, _ := runLive(t, "", "plan", "--model-only", "--app", "../../examples/directory/application.yaml", "--repo-root", "../..")
	// Only the Application's targets say that the worker is autoscaled.
	if status == ExitFailed || !strings.Contains(out, "shop/Deployment.apps/worker") {
		t.Errorf("got %d:\n%s%s", status, out, errs)
	}
}

func TestPlanAndAuditRefuseBadInput(t *testing.T) {
	application := func(names []string, spec string) string {
		var text string
		for _, name := range names {
			text += fmt.Sprintf("---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s}\nspec: {%s}\n", name, spec)
		}
		path := filepath.Join(t.TempDir(), "app.YAML")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	one := []string{"shop"}
	for want, args := range map[string][]string{
		`"yaml" is not a format`:       {"plan", "-o", "yaml"},
		"use text, json, sarif":        {"audit", "-o", "yaml"},
		"--dry-run needs --fix":        {"audit", "--dry-run"},
		"the selector is not valid":    {"audit", "-l", "a in"},
		"is not a valid namespace":     {"audit", "-n", "../x"},
		"is not a valid name":          {"plan", "-"},
		"nor [NAMESPACE/]NAME":         {"plan", "--app", "a/b/c"},
		"no Application argocd/shop":   {"plan", "--app", "shop"},
		"holds no Application":         {"plan", "--app", application(nil, "")},
		"a, b; pick one":               {"plan", "--app", application([]string{"a", "b"}, "")},
		"it has no spec.source":        {"plan", "--app", application(one, "")},
		"helm pull --untar":            {"plan", "--app", application(one, "source: {repoURL: charts.example.com, chart: web}")},
		"another plugin renders it":    {"plan", "--app", application(one, "source: {plugin: {name: vault}}")},
		"gone is not a folder":         {"plan", "--app", application(one, "source: {repoURL: a, path: gone}")},
		"--repo git.example.com/b=DIR": {"plan", "--app", application(one, "sources: [{repoURL: a, path: .}, {repoURL: 'https://u:p@git.example.com/b', path: .}]")},
	} {
		status, out, errs, writes := runLive(t, strings.Replace(plannedWeb, `"web"`, `"../web"`, 1), args...)
		if status != ExitFailed || out != "" || writes != 0 || !strings.Contains(errs, want) {
			t.Errorf("%v: want %q, got %d, %q, %q", args, want, status, out, errs)
		}
	}
}
