package live

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/hpa-handover/hpa-handover/transform"
)

// Start returns once each kind of autoscaler is listed or has failed, or ctx ends. The watches go on until ctx ends.
func (c *Cluster) Start(ctx context.Context) {
	autoscalerKinds := slices.Collect(maps.Values(c.autoscalerKinds))
	// The only error is the end of ctx, which the caller sees.
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		return c.discover(ctx, autoscalerKinds), nil
	})
	for _, f := range autoscalerKinds {
		select {
		case <-f.settled:
		case <-ctx.Done():
			return
		}
	}
	// The workloads come second, so that their lists do not delay the start.
	all := slices.Concat(autoscalerKinds, c.workloadKinds)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		c.autoscalers.expire()
		c.discover(ctx, all)
	}, c.discoverEvery)
}

// discover points each follower at a version that is served. It returns false if the API server gave no answer at all.
func (c *Cluster) discover(ctx context.Context, followers []*follower) bool {
	var groups metav1.APIGroupList
	if err := c.api.get(ctx, &groups, "/apis"); err != nil {
		if ctx.Err() == nil {
			log.Log.Error(err, "Cannot list the API groups, so cannot tell which kinds the cluster has")
		}
		return false
	}
	for _, f := range followers {
		resource, err := c.find(ctx, f.kind, f.resource(), servedVersions(&groups, f.kind.Group))
		f.point(ctx, resource, err)
	}
	return true
}

// servedVersions has the preferred version first.
func servedVersions(groups *metav1.APIGroupList, name string) []string {
	if name == "" {
		return []string{"v1"}
	}
	var versions []string
	for _, group := range groups.Groups {
		if group.Name == name {
			for _, v := range group.Versions {
				versions = append(versions, v.Version)
			}
		}
	}
	return versions
}

// find returns the empty resource for a kind that is not served. It stays with the current version while that is
// served: a version that a CRD has just gained needs a conversion webhook, which may not be running yet.
func (c *Cluster) find(ctx context.Context, kind transform.Kind, current schema.GroupVersionResource, versions []string) (schema.GroupVersionResource, error) {
	if slices.Contains(versions, current.Version) {
		if builtIn := !strings.Contains(kind.Group, "."); builtIn {
			return current, nil
		}
		versions = slices.Insert(versions, 0, current.Version)
	}
	var failure error
	for _, version := range versions {
		groupVersion := schema.GroupVersion{Group: kind.Group, Version: version}
		var served metav1.APIResourceList
		if err := c.api.get(ctx, &served, versionPath(groupVersion)); err != nil {
			failure = fmt.Errorf("looking up %s: %w", groupVersion, err)
			continue
		}
		if slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == kind.Resource }) {
			return groupVersion.WithResource(kind.Resource), nil
		}
	}
	return schema.GroupVersionResource{}, failure
}
