package cluster

import (
	"context"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Capabilities are what Argo CD tells Helm about a cluster. Charts choose their HPA's apiVersion by them.
type Capabilities struct {
	KubeVersion string
	// APIVersions holds each group/version, and each group/version/Kind.
	APIVersions []string
}

// Capabilities asks the API server. Every authenticated user may.
func (c *Client) Capabilities(ctx context.Context) (Capabilities, error) {
	var version struct {
		GitVersion string `json:"gitVersion"`
	}
	if err := Into(ctx, c.get("/version"), &version); err != nil {
		return Capabilities{}, err
	}
	// A vendor's suffix, as in v1.34.3-eks-1, would read as a pre-release, which a chart's kubeVersion rejects.
	number := strings.TrimPrefix(version.GitVersion, "v")
	if end := strings.IndexAny(number, "-+"); end >= 0 {
		number = number[:end]
	}
	apis := []string{"v1"}
	for _, root := range []string{"/api", "/apis"} {
		var found discovery
		request := c.get(root).
			SetHeader("Accept", "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json")
		if err := Into(ctx, request, &found); err != nil {
			return Capabilities{}, err
		}
		apis = append(apis, found.apiVersions()...)
	}
	slices.Sort(apis)
	return Capabilities{KubeVersion: number, APIVersions: slices.Compact(apis)}, nil
}

// discovery holds Items from Kubernetes 1.30 on, and before that Groups, which name no kinds.
type discovery struct {
	Groups []metav1.APIGroup `json:"groups"`
	Items  []struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Versions []struct {
			Version   string `json:"version"`
			Resources []struct {
				ResponseKind metav1.GroupVersionKind `json:"responseKind"`
			} `json:"resources"`
		} `json:"versions"`
	} `json:"items"`
}

func (d discovery) apiVersions() []string {
	var apis []string
	for _, group := range d.Groups {
		for _, v := range group.Versions {
			apis = append(apis, v.GroupVersion)
		}
	}
	for _, group := range d.Items {
		for _, v := range group.Versions {
			apis = append(apis, path.Join(group.Metadata.Name, v.Version))
			for _, r := range v.Resources {
				apis = append(apis, path.Join(group.Metadata.Name, v.Version, r.ResponseKind.Kind))
			}
		}
	}
	return apis
}
