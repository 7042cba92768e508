package main

import (
	"os/exec"
	"strings"
	"testing"
)

// Each program would pay for the other's packages: in start-up time for every render, and in what the write path can reach.
func TestTheProgramsStayApart(t *testing.T) {
	renderers := []string{"hpa-handover/internal/render", "sigs.k8s.io/kustomize", "go-jsonnet"}
	servers := []string{"hpa-handover/internal/webhook", "sigs.k8s.io/controller-runtime", "prometheus/client_golang"}
	for program, want := range map[string]struct{ linked, unlinked []string }{".": {servers, renderers}, "../hpa-handover": {renderers, servers}} {
		out, err := exec.Command("go", "list", "-deps", program).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range want.linked {
			if !strings.Contains(string(out), name) {
				t.Errorf("%s does not link %s, so this test looks for the wrong name", program, name)
			}
		}
		for _, name := range want.unlinked {
			if strings.Contains(string(out), name) {
				t.Errorf("%s links %s; go mod why tells through what", program, name)
			}
		}
	}
}

func TestBadFlagsAreNamedBeforeAnyConnection(t *testing.T) {
	// Were a flag accepted, there would be no cluster to connect to.
	t.Setenv("KUBECONFIG", t.TempDir()+"/none")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for arg, want := range map[string]string{
		"--mode=enforce":      `--mode is "enforce"; set it to keep or report`,
		"--listen=9443":       `--listen is "9443"`,
		"--listen=:0":         `--listen is ":0"`,
		"--cert-dir=/nowhere": "--cert-dir",
		"serve":               `unknown command "serve"`,
		"--mode=report":       "set KUBECONFIG",
	} {
		cmd := command()
		cmd.SetArgs([]string{arg})
		if err := cmd.Execute(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %q", arg, err, want)
		}
	}
}
