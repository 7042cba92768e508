package cluster

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/hpa-handover/hpa-handover/transform"
)

// Resource is where the API server serves a kind.
type Resource struct{ schema.GroupVersionResource }

// Path is the collection's address in a namespace, or in all of them if it is empty.
func (r Resource) Path(namespace string) string {
	p := path.Join("/apis", r.Group, r.Version)
	if r.Group == "" {
		p = path.Join("/api", r.Version)
	}
	if namespace != "" {
		p = path.Join(p, "namespaces", namespace)
	}
	return path.Join(p, r.Resource)
}

// Find returns the resource of a kind, in the version that the server prefers. It returns false if the server
// does not serve the kind, as before its CRD is installed.
func (c *Client) Find(ctx context.Context, kind schema.GroupKind) (Resource, bool, error) {
	if k, ok := transform.WorkloadKind(transform.Ref{Group: kind.Group, Kind: kind.Kind}); ok && !strings.Contains(k.Group, ".") {
		return Resource{schema.GroupVersionResource{Group: k.Group, Version: "v1", Resource: k.Resource}}, true, nil
	}
	versions := []metav1.GroupVersionForDiscovery{{Version: "v1"}}
	if kind.Group != "" {
		var group metav1.APIGroup
		err := Into(ctx, c.get("/apis", kind.Group), &group)
		if apierrors.IsNotFound(err) {
			return Resource{}, false, c.confirmNotServed(ctx, kind.Group, err)
		}
		if err == nil && len(group.Versions) == 0 {
			err = fmt.Errorf("the answer for the API group %s is not the API server's; check for a proxy in the way", kind.Group)
		}
		if err != nil {
			return Resource{}, false, err
		}
		versions = append([]metav1.GroupVersionForDiscovery{group.PreferredVersion}, group.Versions...)
	}
	for _, v := range versions {
		found := Resource{schema.GroupVersionResource{Group: kind.Group, Version: v.Version}}
		var list metav1.APIResourceList
		if err := Into(ctx, c.get(found.Path("")), &list); err != nil {
			return Resource{}, false, err
		}
		for _, r := range list.APIResources {
			if !strings.Contains(r.Name, "/") && (strings.EqualFold(r.Kind, kind.Kind) || r.Name == kind.Kind) {
				found.Resource = r.Name
				return found, true, nil
			}
		}
	}
	return Resource{}, false, nil
}

// confirmNotServed returns notFound unless the API server's own list of groups lacks the group. The API server's
// 404 for a group is plain text, and so looks like that of a proxy in the way.
func (c *Client) confirmNotServed(ctx context.Context, group string, notFound error) error {
	if IgnoreAbsent(notFound) == nil {
		return nil
	}
	var list metav1.APIGroupList
	if err := Into(ctx, c.get("/apis"), &list); err != nil {
		return fmt.Errorf("listing the API groups: %w", err)
	}
	if list.Kind != "APIGroupList" && list.Groups == nil || slices.ContainsFunc(list.Groups, func(g metav1.APIGroup) bool { return g.Name == group }) {
		return fmt.Errorf("looking up the API group %s: %w", group, notFound)
	}
	return nil
}

// Into sends a request and decodes the answer. A refusal is an error that apierrors can classify.
func Into[T any](ctx context.Context, request *rest.Request, into *T) error {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, err := result.Raw()
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("reading the answer from %s: %w", request.URL().Path, err)
	}
	return nil
}
