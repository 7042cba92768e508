package apps

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/hpa-handover/hpa-handover/internal/appset"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/checkout"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/plugin"
)

// NotSuppliedError is a source whose repo is not checked out.
type NotSuppliedError struct{ Source argocd.Source }

func (e *NotSuppliedError) Error() string {
	if e.Source.Chart != "" {
		return fmt.Sprintf("its chart %s is in %s", e.Source.Chart, NormalizeURL(e.Source.RepoURL))
	}
	return "no checkout of " + NormalizeURL(e.Source.RepoURL)
}

// Fix says how to supply the repo.
func (e *NotSuppliedError) Fix() string {
	if e.Source.Chart != "" {
		return "Unpack the chart into DIR with helm pull --untar, and add " + e.flag("DIR")
	}
	return "Add " + e.flag("DIR")
}

func (e *NotSuppliedError) flag(dir string) string {
	return "--repo " + shellescape.Quote(NormalizeURL(e.Source.RepoURL)+"="+dir)
}

// Render fills in the app's workloads, or an ApplicationSet's Applications. What cannot be rendered is in a.Skipped.
func (l *Loader) Render(ctx context.Context, a *App) {
	switch {
	case a.IsSet():
		l.expand(ctx, a)
	case a.Object == nil:
		l.renderFolder(ctx, a)
	case len(a.Spec.Sources) == 0:
		a.Skip(finding.Failed, "it has no spec.source or spec.sources", "")
	}
	for _, spec := range a.Spec.Sources {
		source := &Source{Source: spec, UsesPlugin: spec.UsesPlugin()}
		if a.Sources = append(a.Sources, source); spec.RefOnly() {
			continue
		}
		if !source.UsesPlugin {
			source.PluginBlocker = SourceBlocker(spec)
		}
		source.Err = l.renderSource(ctx, a, source)
		a.skipFor(source.Err)
	}
}

// RenderInput takes standard input as the output of all the app's sources.
func (l *Loader) RenderInput(ctx context.Context, a *App) {
	source := &Source{UsesPlugin: a.Spec.UsesPlugin()}
	req := l.request(a)
	req.Input = bytes.NewReader(l.Input)
	for _, spec := range a.Spec.Sources {
		// The blocks have done their work.
		req.Parameters = withParameters(req.Parameters, spec, BlockNames...)
	}
	a.Sources, source.Err = []*Source{source}, a.generate(ctx, req, source)
	a.skipFor(source.Err)
}

type otherPluginError struct{ name string }

func (e otherPluginError) Error() string {
	return "another plugin renders it: " + cmp.Or(e.name, "one that is picked by discovery")
}

func (a *App) skipFor(err error) {
	if missing, ok := errors.AsType[*NotSuppliedError](err); ok {
		fix := missing.Fix()
		if t := a.At.Tree; t != nil && missing.Source.Chart == "" && t.Resembles(missing.Source) {
			fix = "If that is this repo, add " + missing.flag(Place{Tree: t, Name: "."}.File())
		}
		a.Skip(finding.RepoNotSupplied, missing.Error(), fix)
	} else if needs, ok := errors.AsType[*appset.NeedsClusterError](err); ok {
		a.Skip(finding.NeedsCluster, needs.Error(), "Check the apps that it made: kubectl get applications.argoproj.io -A -o yaml | hpa-handover check -")
	} else if absent, ok := errors.AsType[*checkout.AbsentError](err); ok {
		a.Absent = absent
		a.Skip(finding.Failed, err.Error(), absent.Fix())
	} else if errors.As(err, new(otherPluginError)) {
		a.Skip(finding.OtherPlugin, err.Error(), "Pipe that plugin's output to hpa-handover check -")
	} else if host := unreachableHost(err); host != "" {
		a.Skip(finding.Failed, "it needs a chart or a base from "+host+", which could not be reached",
			"Run with access to that host, or commit what is fetched from it; hpa-handover generate on the app's folder prints the whole error")
	} else if err != nil {
		a.Skip(finding.Failed, err.Error(), "")
	}
}

// lookupFailure is how Go, in Helm and Kustomize, and curl, in Git, report a name that does not resolve.
var lookupFailure = regexp.MustCompile(`(?:dial tcp: lookup|Could not resolve host:) ([\w.-]+)`)

// unreachableHost lets all the apps that need one host be listed together.
func unreachableHost(err error) string {
	if err == nil {
		return ""
	}
	if match := lookupFailure.FindStringSubmatch(err.Error()); match != nil {
		return match[1]
	}
	return ""
}

func (l *Loader) renderFolder(ctx context.Context, a *App) {
	req, source := l.folderRequest(a), &Source{Dir: a.At, UsesPlugin: l.Plugin}
	if a.At.Tree == nil {
		req.Input = bytes.NewReader(l.Input)
	} else {
		req.Path, req.RepoRoot = a.At.Path(), string(a.At.Tree.Root)
	}
	if a.At.Tree != nil && !l.Plugin && len(req.Parameters) == 0 {
		source.Err = l.renderNative(ctx, a, source, req)
	} else {
		source.Err = a.generate(ctx, req, source)
	}
	a.Sources = []*Source{source}
	a.skipFor(source.Err)
}

func (l *Loader) request(a *App) plugin.Request {
	return plugin.Request{
		AppName: a.Spec.Name, Namespace: a.Spec.Destination.Namespace, Parameters: l.Request.Parameters,
		KubeVersion: l.Request.KubeVersion, APIVersions: l.Request.APIVersions, Settings: l.settings(a),
	}
}

func (l *Loader) renderSource(ctx context.Context, a *App, source *Source) error {
	switch {
	case source.UsesOtherPlugin():
		return otherPluginError{source.Plugin.Name}
	case source.RepoURL == "":
		return errors.New("its source has no repoURL")
	case source.UsesPlugin && source.HasBlock():
		return errors.New("its source has a helm, kustomize or directory block beside plugin, which Argo CD refuses; move the block into the plugin's parameter of that name")
	}
	dir, ok := l.Folder(ctx, source.Source)
	switch {
	case !ok:
		return &NotSuppliedError{source.Source}
	case !filepath.IsLocal(dir.Name):
		return fmt.Errorf("its path %s is outside the repo", dir.Name)
	case l.Excluded != nil && l.Excluded(dir.Name):
		return nil
	}
	var err error
	if dir.Tree, err = l.pinned(ctx, a, dir.Tree, source.Source); err != nil {
		return err
	}
	switch _, _, err := dir.Tree.extract(dir.Name); {
	case isAbsent(err):
		return err
	case dir.Tree.IsDir(dir.Name):
	case source.Chart != "":
		return &NotSuppliedError{source.Source}
	case dir.Tree != dir.Tree.own():
		return fmt.Errorf("its path %s is not a folder at targetRevision %s; correct one of them", dir.Name, source.TargetRevision)
	default:
		return fmt.Errorf("its path %s is not a folder of the checkout; correct it, or remove the app", dir.Name)
	}
	a.noteChartVersion(dir, source.Source)
	req := l.request(a)
	source.Dir, req.Path, req.RepoRoot = dir, dir.Path(), string(dir.Tree.Root)
	req.SourcePath, req.Variables = source.Path, source.Variables(a.Spec.Project)
	if !source.UsesPlugin {
		return l.renderNative(ctx, a, source, req)
	}
	req.Parameters = withParameters(req.Parameters, source.Source)
	return a.generate(ctx, req, source)
}

// BlockNames are the keys of a source that Argo CD forbids beside plugin, and the parameters that stand for them.
var BlockNames = []string{"helm", "kustomize", "directory"}

// withParameters adds the source's parameters to those that outrank them.
func withParameters(given []plugin.Parameter, source argocd.Source, except ...string) []plugin.Parameter {
	all := slices.Clone(given)
	for _, p := range source.Parameters() {
		if !slices.Contains(except, p.Name) && !slices.ContainsFunc(given, func(g plugin.Parameter) bool { return g.Name == p.Name }) {
			all = append(all, plugin.Parameter(p))
		}
	}
	return all
}
