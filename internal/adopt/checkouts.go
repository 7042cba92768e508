package adopt

import (
	"context"
	"sync"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/discover"
	"github.com/hpa-handover/hpa-handover/internal/render"
	"github.com/hpa-handover/hpa-handover/internal/render/repo"
	"github.com/hpa-handover/hpa-handover/plugin"
)

// Checkouts gives each file the repos that the user named, and its own checkout. It must be closed.
type Checkouts struct {
	Repos apps.Repos
	// Request holds the cluster's versions, and the operator's settings.
	Request plugin.Request

	byRoot map[repo.Root]checkoutOfFile
}

type checkoutOfFile struct {
	loader   *apps.Loader
	settings func() []apps.Settings
}

// Close removes temporary files.
func (c *Checkouts) Close() {
	for _, found := range c.byRoot {
		found.loader.Close()
	}
}

// Complete gives the options what they need to render a file's apps.
func (c *Checkouts) Complete(ctx context.Context, file File, opts Options) (Options, error) {
	if opts.Loader != nil {
		return opts, nil
	}
	top, err := render.FindRepoRoot(file.Path, "")
	if err != nil {
		return opts, err
	}
	root := repo.Root(top)
	found, known := c.byRoot[root]
	if !known {
		found.loader = &apps.Loader{Repos: c.Repos.Clone(), Request: c.Request}
		if err := found.loader.Repos.AddCheckout(ctx, top); err != nil {
			return opts, err
		}
		found.settings = sync.OnceValue(func() []apps.Settings {
			// With no rule known, adopt warns of argocd-cm.
			settings, _ := discover.Settings(ctx, found.loader, root)
			return settings
		})
		if c.byRoot == nil {
			c.byRoot = map[repo.Root]checkoutOfFile{}
		}
		c.byRoot[root] = found
	}
	opts.Loader, opts.tree = found.loader, found.loader.Tree(ctx, root)
	opts.GlobalRules = func() []argocd.IgnoreRule {
		return apps.GlobalRules(found.settings(), apps.Place{Name: root.Name(file.Path)})
	}
	return opts, nil
}
