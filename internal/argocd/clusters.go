package argocd

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// SecretTypeLabel tells Argo CD's Secrets apart.
const SecretTypeLabel = "argocd.argoproj.io/secret-type"

// InClusterServer is the address of the cluster that Argo CD itself runs in.
const InClusterServer = "https://kubernetes.default.svc"

// Cluster is what a cluster Secret tells an ApplicationSet. It holds no credentials.
type Cluster struct {
	Name, Server, Project string
	Labels, Annotations   map[string]string
}

// IsClusterSecret reports whether obj registers a cluster with Argo CD.
func IsClusterSecret(obj *unstructured.Unstructured) bool {
	if obj.GetKind() != "Secret" {
		return false
	}
	kind, _, _ := unstructured.NestedString(obj.Object, "metadata", "labels", SecretTypeLabel)
	return kind == "cluster"
}

// ReadCluster reads a cluster Secret.
func ReadCluster(secret *unstructured.Unstructured) Cluster {
	value := func(key string) string {
		if text, ok, _ := unstructured.NestedString(secret.Object, "stringData", key); ok {
			return text
		}
		encoded, _, _ := unstructured.NestedString(secret.Object, "data", key)
		if text, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			return string(text)
		}
		return ""
	}
	c := Cluster{Name: value("name"), Server: value("server"), Project: value("project"), Labels: secret.GetLabels(), Annotations: secret.GetAnnotations()}
	// It repeats the credentials, and a pull request's template could print it.
	delete(c.Annotations, "kubectl.kubernetes.io/last-applied-configuration")
	return c
}
