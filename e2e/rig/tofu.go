package rig

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
)

// Tofu is real OpenTofu with one provider, in the app's repo. It downloads nothing.
type Tofu struct {
	app *App
}

// Tofu sets OpenTofu up with the provider "kubernetes" or "helm", and with the variables namespace, image and replicas.
func (a *App) Tofu(provider, resources string) Tofu {
	a.T.Helper()
	program, err := exec.LookPath("tofu")
	Check(a.T, err)
	// The providers lie beside the program, each in a folder that is named after its source address.
	plugins := filepath.Join(filepath.Dir(program), "..", "plugins")
	folders, err := filepath.Glob(filepath.Join(plugins, "*", "*", provider))
	Check(a.T, err)
	if len(folders) != 1 {
		a.T.Fatalf("want one provider %q in %s, found %q", provider, plugins, folders)
	}
	source, err := filepath.Rel(plugins, folders[0])
	Check(a.T, err)

	connection := fmt.Sprintf("config_path = %q", a.Kubeconfig)
	if provider == "helm" {
		connection = "kubernetes = { " + connection + " }"
	}
	Check(a.T, WriteFiles(a.Repo, map[string]string{
		"main.tf":  resources,
		"setup.tf": fmt.Sprintf(tofuSetup, provider, source, connection, a.Name),
	}))
	a.Must(a.T, "", "tofu", "-chdir="+a.Repo, "init", "-no-color", "-plugin-dir="+plugins)
	return Tofu{a}
}

const tofuSetup = `
terraform {
  required_providers {
    %[1]s = { source = %[2]q }
  }
}
provider %[1]q {
  %[3]s
}
variable "namespace" { default = %[4]q }
variable "image" { type = string }
variable "replicas" { type = number }
`

// Apply deploys an image and a count, whatever comes of it.
func (t Tofu) Apply(image string, replicas int64) Output {
	t.app.T.Helper()
	return t.run(image, replicas, "apply", "-auto-approve")
}

// Plan has the status 0 if it is empty, and 2 if it has changes.
func (t Tofu) Plan(image string, replicas int64) Output {
	t.app.T.Helper()
	return t.run(image, replicas, "plan", "-detailed-exitcode")
}

func (t Tofu) run(image string, replicas int64, command ...string) Output {
	a := t.app
	a.T.Helper()
	flags := []string{"-no-color", "-input=false", "-var=image=" + image, fmt.Sprint("-var=replicas=", replicas)}
	return a.Run(a.T, "", "tofu", slices.Concat([]string{"-chdir=" + a.Repo}, command, flags)...)
}
