package apps

import (
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/plugin"
)

// settings lets the user's own build options outrank those that the repo gives Argo CD.
func (l *Loader) settings(a *App) plugin.Settings {
	settings := l.Request.Settings
	if settings.KustomizeBuildOptions == "" && len(l.BuildOptions) > 0 {
		settings.KustomizeBuildOptions = l.BuildOptionsFor(a).Flags
	}
	return settings
}

// BuildOptions are the kustomize.buildOptions of one Argo CD instance, and where they are written.
type BuildOptions struct {
	// Flags are those that are used, and Dropped those that are not.
	Flags, Dropped string
	At             Place
}

// BuildOptionsFor returns those that are nearest to the app. The loader must have some.
func (l *Loader) BuildOptionsFor(a *App) BuildOptions {
	return nearest(a.At, l.BuildOptions, func(o BuildOptions) Place { return o.At })
}

// folderRequest is for an app with no Application.
func (l *Loader) folderRequest(a *App) plugin.Request {
	req := l.Request
	req.Settings = l.settings(a)
	if len(a.ValueFiles) > 0 {
		var names []string
		for _, name := range a.ValueFiles {
			names = append(names, "/"+name)
		}
		req.Parameters = withParameters(req.Parameters, argocd.Source{Helm: argocd.Block{"valueFiles": names}})
	}
	return req
}
