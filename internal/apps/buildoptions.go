package apps

import "github.com/hpa-handover/hpa-handover/plugin"

// settings lets the user's own build options outrank those that the repo gives Argo CD.
func (l *Loader) settings(r *rendering) plugin.Settings {
	settings := l.Request.Settings
	if settings.KustomizeBuildOptions == "" && len(r.instance.BuildOptions) > 0 {
		settings.KustomizeBuildOptions = r.instance.BuildOptionsFor(r.At).Flags
	}
	return settings
}

// BuildOptions are the kustomize.buildOptions of one Argo CD instance, and where they are written.
type BuildOptions struct {
	// Flags are those that are used, and Dropped those that are not.
	Flags, Dropped string
	At             Place
}

// BuildOptionsFor returns those that are nearest to the app. The instance must have some.
func (i Instance) BuildOptionsFor(app Place) BuildOptions {
	return Nearest(app, i.BuildOptions, func(o BuildOptions) Place { return o.At })
}
