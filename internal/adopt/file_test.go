package adopt_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hpa-handover/hpa-handover/internal/adopt"
	"github.com/hpa-handover/hpa-handover/internal/cli"
	"github.com/hpa-handover/hpa-handover/internal/testrepo"
)

const plainApp = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  source:
    repoURL: ` + repoURL + `
    path: web
`

const adoptedApp = plainApp + "    plugin:\n      name: hpa-handover\n"

func check(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestWriteKeepsLinkAndMode(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "real.yaml", plainApp)
	check(t, os.Chmod("real.yaml", 0o440), os.Symlink("real.yaml", "link.yaml"))
	if got := runWithRepo(t, "link.yaml", "real.yaml"); strings.Count(got.stdout, "+++") != 1 || !strings.Contains(got.stdout, "+++ b/real.yaml") {
		t.Errorf("want one diff, of the file behind the link; got %+v", got)
	}
	runWithRepo(t, "link.yaml", "--write")
	if read("real.yaml") != adoptedApp || must(os.Readlink("link.yaml")) != "real.yaml" {
		t.Errorf("got\n%s", read("real.yaml"))
	}
	if mode := must(os.Stat("real.yaml")).Mode(); mode != 0o440 {
		t.Errorf("the mode is %v", mode)
	}
	if entries := must(os.ReadDir(".")); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestWriteKeepsAnEditMadeMeanwhile(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "app.yaml", plainApp)
	file := must(adopt.ReadFile("app.yaml"))
	write(t, "app.yaml", "# saved meanwhile\n")
	if err := file.Replace([]byte(adoptedApp)); err == nil || read("app.yaml") != "# saved meanwhile\n" || len(must(os.ReadDir("."))) != 1 {
		t.Errorf("error %v, and the file holds %q", err, read("app.yaml"))
	}
}

func TestOwnCheckoutIsRendered(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.CopyFS("web", os.DirFS(filepath.Join(repo, "web"))), os.Mkdir("apps", 0o755))
	testrepo.Git(t, "init", "--quiet")
	testrepo.Git(t, "remote", "add", "origin", "git@git.example.com:shop")
	t.Chdir("apps")
	for _, name := range []string{"my shop.yaml", `"shop".yaml`, "café.yaml"} {
		write(t, name, plainApp)
		got := run(t, must(filepath.Abs(name)))
		if !strings.Contains(got.stderr, "Deployment.apps/web: handed over") {
			t.Errorf("got %+v", got)
		}
		testrepo.GitWithInput(t, got.stdout, "apply")
		if read(name) != adoptedApp {
			t.Errorf("the diff made %s into\n%s", name, read(name))
		}
	}
}

func TestUnpackedChartIsRendered(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "app.yaml", strings.Replace(plainApp, "path: web", "chart: chart", 1))
	if got := runWithRepo(t, "app.yaml"); !strings.Contains(got.stderr, "Deployment.apps/web: handed over") {
		t.Errorf("got %+v", got)
	}
}

func TestBadFileLosesNothingAndHidesNoOther(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split(plainApp, ""), "\x00") + "\x00"
	for text, want := range map[string]string{
		plainApp + "---\na: [\n":                            "bad.yaml:9",
		plainApp + "    helm: {{ toYaml .Values.helm }}\n":  "chart's template",
		strings.ReplaceAll(plainApp, "\n", "\r"):            "carriage return",
		utf16:                                               "UTF-16",
		plainApp + "    targetRevision: 1.2\n":              "targetRevision has the wrong type",
		plainApp + "    plugin:\n":                          "plugin key is empty",
		plainApp + "    directory: {}\n    directory: {}\n": "directory is written twice",
		plainApp + "    <<: {directory: {recurse: true}}\n": "merge key",
		plainApp + "    directory: {exclude: " + strings.Repeat("x", 128<<10) + "}\n": "128 KiB",
	} {
		t.Chdir(t.TempDir())
		write(t, "bad.yaml", text)
		write(t, "good.yaml", plainApp)
		got := runWithRepo(t, "--write", "bad.yaml", "good.yaml")
		if got.status != cli.ExitFailed || !strings.Contains(got.stderr, want) || read("bad.yaml") != text || read("good.yaml") != adoptedApp {
			t.Errorf("want %q, and only good.yaml changed; got %+v", want, got)
		}
	}
}

func TestBadArguments(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "two.yaml", plainApp+"---\n"+plainApp)
	write(t, "empty.yaml", "")
	for args, want := range map[string]string{
		os.DevNull:                            "not a regular file",
		"absent.yaml":                         "absent.yaml",
		"empty.yaml":                          "found no Argo CD Application",
		"two.yaml --targets Deployment/web":   "--targets is for one",
		"two.yaml empty.yaml --targets Pod/a": "--targets is for one",
		"two.yaml --targets web":              "not of the form",
		"two.yaml --repo shop":                "URL=DIR",
	} {
		if got := run(t, strings.Fields(args)...); got.status != cli.ExitFailed || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: want %q, got %+v", args, want, got)
		}
	}
}
