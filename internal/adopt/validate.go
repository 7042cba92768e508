package adopt

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

var errIncomplete = errors.New("it has no source with a repoURL; if it is a patch, adopt the Application that it patches, and then edit it by hand")

// validateApp refuses an app whose sources cannot be known from its text.
func (c *change) validateApp() error {
	if err := c.validateOverrides(append([]string{"plugin", "sources", "ignoreDifferences", "Replace", "RespectIgnoreDifferences"}, apps.BlockNames...)...); err != nil {
		return err
	}
	// A template may leave the repo to its generators' templates.
	incomplete := func(s argocd.Source) bool { return s.RepoURL == "" && !c.isSet() }
	for i, source := range c.app.Sources {
		if incomplete(source) || len(mappingAt(c.obj.Unstructured, c.source(i)...)) == 0 {
			return errIncomplete
		}
	}
	if len(c.app.Sources) == 0 {
		return errIncomplete
	}
	return nil
}

// validateAdoption refuses what the model cannot see: a source that was not rendered, and other tools.
func (c *change) validateAdoption(chosen []int) error {
	if c.app.Sync.Replace && !c.opts.Guards.Keep && !c.opts.Guards.Webhook {
		return errors.New("its sync option Replace=true would reset a workload that has no replicas on every sync; " +
			"use ServerSideApply=true instead, or install the keep guard or the webhook guard, and pass --guard")
	}
	if len(chosen) == 0 {
		return nil
	}
	for _, in := range c.instances {
		if err := c.validateUpdaters(in); err != nil {
			return fmt.Errorf("%s%w", c.inInstance(in), err)
		}
		for _, i := range chosen {
			// Argo CD itself pulls a chart from a Helm repository, with its dependencies packed inside.
			if repos := remoteDependencies(in.sources[i].dir); len(repos) > 0 && in.Sources[i].Chart == "" {
				c.warn("%sthe chart depends on %s, and a plugin gets none of Argo CD's Helm credentials; if that needs any, commit the charts folder",
					c.inSource(i), strings.Join(repos, " and "))
			}
		}
	}
	c.warnOfSetPolicies()
	return nil
}

func (c *change) validateUpdaters(in *instance) error {
	if err := apps.AppBlocker(in.Application); err != nil || c.opts.tree == nil {
		return err
	}
	return c.opts.tree.UpdaterBlocker(in.Application)
}

// remoteDependencies returns the repositories that the chart in dir, if there is one, fetches from.
func remoteDependencies(dir apps.Place) []string {
	if dir.Tree == nil {
		return nil
	}
	// The renderer has reported a file that is broken.
	data, _ := dir.Tree.ReadFile(path.Join(dir.Name, "Chart.yaml"))
	chart, _ := manifest.ReadValue(string(data))
	var repos []string
	dependencies, _ := at(chart, "dependencies").([]any)
	for _, dependency := range dependencies {
		if url, _ := at(dependency, "repository").(string); url != "" && !strings.HasPrefix(url, "file://") {
			repos = append(repos, apps.NormalizeURL(url))
		}
	}
	slices.Sort(repos)
	return slices.Compact(repos)
}
