package rig

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Guard is what of deploy/guard covers a namespace.
type Guard string

// The guards.
const (
	NoGuard Guard = ""
	Keep    Guard = "keep"
	Refuse  Guard = "refuse"
	// Webhook also gives the namespace's app the diff rule of deploy/argocd/webhook.
	Webhook          Guard = "webhook"
	WebhookAndKeep   Guard = "webhook-and-keep"
	WebhookAndRefuse Guard = "webhook-and-refuse"
)

// The one change to each policy: its binding selects namespaces by label, so that scenarios can run side by side.
const policyOverlay = `
resources: [%s]
patches:
  - target: {kind: .*Binding}
    patch: |
      - {op: add, path: /spec/matchResources, value: {namespaceSelector: {matchExpressions: [{key: guard, operator: In, values: [%s]}]}}}
`

// GuardFolder is the folder of deploy/guard that this API server takes.
func (c *Cluster) GuardFolder(guard Guard) string {
	const stable = "/apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicies"
	if guard == Keep && c.Kube.Discovery().RESTClient().Get().AbsPath(stable).Do(context.Background()).Error() != nil {
		return "keep-beta"
	}
	return string(guard)
}

// guardLabels are the values of the namespace label "guard" that a guard of deploy/guard covers.
var guardLabels = map[Guard][]string{
	Keep:    {string(Keep), string(WebhookAndKeep)},
	Refuse:  {string(Refuse), string(WebhookAndRefuse)},
	Webhook: {string(Webhook), string(WebhookAndKeep), string(WebhookAndRefuse)},
}

// applyGuard applies a guard's folder under an overlay, which is a format for the folder, the labels, and more.
func (c *Cluster) applyGuard(guard Guard, overlay string, more ...any) error {
	dir := c.file("guard-" + string(guard))
	base, err := filepath.Rel(dir, filepath.Join(c.Root, "deploy", "guard", c.GuardFolder(guard)))
	if err != nil {
		return err
	}
	text := fmt.Sprintf(overlay, append([]any{base, strings.Join(guardLabels[guard], ", ")}, more...)...)
	if err := WriteFiles(dir, map[string]string{"kustomization.yaml": text}); err != nil {
		return err
	}
	if _, err := c.Try("", "kubectl", "apply", "-k", dir); err != nil {
		return err
	}
	fmt.Println("rig: installed deploy/guard/" + c.GuardFolder(guard))
	return nil
}

var webhookOnly = flag.Bool("webhook-only", false, "install no other guard, as on a Kubernetes that is too old for the keep guard")

// InstallGuards applies every guard, and waits until each acts.
func (c *Cluster) InstallGuards() error {
	if *webhookOnly {
		return c.installWebhook()
	}
	if err := errors.Join(c.applyGuard(Keep, policyOverlay), c.applyGuard(Refuse, policyOverlay), c.installWebhook()); err != nil {
		return err
	}
	probes, err := os.ReadFile(filepath.Join(c.Root, "e2e", "testdata", "guard-probes.yaml"))
	if err != nil {
		return err
	}
	return await("the guards to act", func(context.Context) error {
		if _, err := c.Try(string(probes), "kubectl", "apply", "-f", "-"); err != nil {
			return err
		}
		drop := func(guard Guard) (Output, error) {
			return c.Try("", "kubectl", "patch", "-n", "probe-"+string(guard), "deployment/probe", "--field-manager=argocd-controller",
				"--type=merge", "-p", `{"spec":{"replicas":null}}`, "-o", "jsonpath={.spec.replicas}")
		}
		if out, err := drop(Keep); out.Stdout != "2" {
			return fmt.Errorf("the keep guard left %q pods (%w)", out.Stdout, err)
		}
		if out, err := drop(Refuse); !strings.Contains(out.Stderr, "would cut") {
			return fmt.Errorf("the refuse guard let a fall through (%w)", err)
		}
		return nil
	})
}
