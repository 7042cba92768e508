package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Load once, predict once, name findings once: each package may not reach those beside it here.
func TestLayers(t *testing.T) {
	commands := []string{"check", "plan", "audit", "adopt"}
	loaders := slices.Concat(commands, []string{"discover", "apps", "render", "checkout"})
	forbidden := map[string][]string{
		"deployer": slices.Concat(loaders, []string{"finding", "predict", "cluster", "claim", "guard"}),
		"webhook":  slices.Concat(loaders, []string{"finding", "predict", "cluster", "argocd"}),
		"claim":    slices.Concat(loaders, []string{"finding", "predict", "cluster"}),
		"guard":    slices.Concat(loaders, []string{"finding", "predict", "cluster"}),
		"argocd":   slices.Concat(loaders, []string{"finding", "predict", "cluster"}),
		"predict":  slices.Concat(loaders, []string{"finding", "cluster"}),
		"finding":  slices.Concat(loaders, []string{"cluster"}),
		"cluster":  loaders,
		"apps":     slices.Concat(commands, []string{"discover", "cluster"}),
		"discover": slices.Concat(commands, []string{"cluster"}),
		"check":    {"plan", "audit", "adopt", "cluster"},
		"adopt":    {"check", "plan", "audit", "cluster"},
		"plan":     {"check", "audit", "adopt"},
		"audit":    {"check", "plan", "adopt"},
	}
	const internal = "github.com/hpa-handover/hpa-handover/internal/"
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, internal+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	top := func(path string) string {
		name, _, _ := strings.Cut(strings.TrimPrefix(path, internal), "/")
		return name
	}
	listed := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		listed[top(paths[0])] = true
		for _, dependency := range paths[1:] {
			if strings.HasPrefix(dependency, internal) && slices.Contains(forbidden[top(paths[0])], top(dependency)) {
				t.Errorf("%s reaches %s", paths[0], dependency)
			}
		}
	}
	for name := range forbidden {
		if !listed[name] {
			t.Errorf("there is no package %s", name)
		}
	}
}
