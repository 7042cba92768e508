package rig

import (
	"context"
	"net"
	"os"
	"path/filepath"
)

// Image is the image that the sidecar names for the hook. The node has no other.
const Image = "hpa-handover:e2e"

// The Rollout is a stand-in for Argo Rollouts' CRD in the two ways that matter: it has the scale subresource, and no default.
const installation = `
apiVersion: v1
kind: Namespace
metadata: {name: argocd}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
data:
  # No metrics are served, so an HPA is never healthy, and a later wave would wait for ever.
  resource.customizations.health.autoscaling_HorizontalPodAutoscaler: 'return {status = "Healthy"}'
  resource.exclusions: '[{apiGroups: ["", events.k8s.io], kinds: [Event], clusters: ["*"]}]'
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: e2e}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: argocd}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

func (c *Cluster) startArgo() error {
	crds := filepath.Join(c.ArgoDir, "manifests", "crds")
	if _, err := c.Try("", "kubectl", "create", "-f", filepath.Join(crds, "application-crd.yaml"),
		"-f", filepath.Join(crds, "appproject-crd.yaml"), "-f", filepath.Join(c.Root, "e2e", "testdata", "crds.yaml")); err != nil {
		return err
	}
	if err := await("Argo CD's settings to be accepted", func(context.Context) error {
		_, err := c.Try(installation, "kubectl", "apply", "-f", "-")
		return err
	}); err != nil {
		return err
	}
	for _, dir := range []string{"plugins", "tmp"} {
		if err := os.Mkdir(c.file(dir), 0o755); err != nil {
			return err
		}
	}
	if err := c.serve("redis", nil, "redis-server", "--bind", "127.0.0.1", "--save", ""); err != nil {
		return err
	}
	argo := func(name string, env []string, args ...string) error {
		// As in Argo CD's image. Under Replace, the API server names the writer's managedFields entry after this link.
		if err := os.Symlink(filepath.Join(c.ArgoDir, "argocd"), c.file(name)); err != nil {
			return err
		}
		env = append(env, "TMPDIR="+c.file("tmp"), "ARGOCD_GPG_ENABLED=false",
			"ARGOCD_PLUGINSOCKFILEPATH="+c.file("plugins"), "ARGOCD_ASK_PASS_SOCK="+c.file("askpass.sock"))
		return c.serve(name, env, c.file(name), args...)
	}
	if err := argo("argocd-cmp-server", []string{"HPA_HANDOVER_IMAGE=" + Image}, "--config-dir-path="+c.Root); err != nil {
		return err
	}
	if err := argo("argocd-repo-server", nil, "--address=127.0.0.1", "--redis=127.0.0.1:6379"); err != nil {
		return err
	}
	for network, address := range map[string]string{"unix": c.file("plugins/hpa-handover.sock"), "tcp": "127.0.0.1:8081"} {
		if err := await(address, func(context.Context) error {
			conn, err := net.Dial(network, address)
			if err != nil {
				return err
			}
			return conn.Close()
		}); err != nil {
			return err
		}
	}
	return argo("argocd-application-controller", []string{"KUBECONFIG=" + c.file("argo.kubeconfig"), "ARGOCD_FAKE_IN_CLUSTER=true"},
		"--namespace=argocd", "--repo-server=127.0.0.1:8081", "--redis=127.0.0.1:6379")
}
