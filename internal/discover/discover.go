// Package discover finds the Applications that a checkout holds: in files, in the output of other apps, and in
// charts and kustomizations that no known app renders. Package apps renders them.
package discover

import (
	"context"
	"errors"
	"fmt"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
	"github.com/hpa-handover/hpa-handover/internal/render/child"
	"github.com/hpa-handover/hpa-handover/internal/render/repo"
	"github.com/hpa-handover/hpa-handover/plugin"
)

// Stdin is the path that stands for Options.Input.
const Stdin = "-"

// Options say where to look.
type Options struct {
	// Paths are folders, files or Stdin.
	Paths []string
	Input []byte
	// Repos outrank the remotes of the checkouts that hold Paths.
	Repos apps.Repos
	// Exclude holds globs of paths, from a checkout's top, that are skipped.
	Exclude []string
	// Source describes a folder, or Input, that no Application does. If it has an app name, a namespace or a
	// parameter, Applications are not looked for. Its cluster versions and settings hold for every app.
	Source plugin.Request
	// Plugin says that such a folder is synced through the plugin.
	Plugin bool
	// Base is a revision of the first path's checkout to load as well.
	Base string
	// Progress, if set, is told how many apps are rendered, of those found so far. Calls never overlap.
	Progress func(done, found int)
}

func (o Options) describesFolder() bool {
	return o.Source.AppName != "" || o.Source.Namespace != "" || len(o.Source.Parameters) > 0
}

// Result is the apps of the work tree, and of the base revision. Their files can be read until it is closed.
type Result struct {
	Head *apps.Inventory
	// Base is nil if none was asked for.
	Base *apps.Inventory
	// Loader renders from the work tree.
	Loader *apps.Loader

	closers []func()
}

// Close removes temporary files, and ends the renderers' workers.
func (r *Result) Close() {
	for _, closer := range r.closers {
		closer()
	}
}

// Find finds and renders the apps that the paths ask for. An app that cannot be rendered is in the result, and is no error.
func Find(ctx context.Context, opts Options) (*Result, error) {
	r := &Result{closers: []func(){child.KeepWorkers()}}
	if err := r.find(ctx, opts); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Result) find(ctx context.Context, opts Options) error {
	l, err := newLayout(ctx, opts)
	if err != nil {
		return err
	}
	opts.Input = manifest.TrimLive(opts.Input, argocd.IsOwn)
	head, base := newSearch(l, opts), newSearch(l, opts)
	r.Loader, r.closers = head.loader, append(r.closers, head.loader.Close, base.loader.Close)
	head.loader.Changed, head.loader.Base = l.first, opts.Base
	// The base comes first, so that a wrong revision is told at once.
	if opts.Base != "" {
		if err := base.loader.ReadBase(ctx, head.loader); err != nil {
			return fmt.Errorf("--base: %w", err)
		}
	}
	if r.Head, err = head.run(ctx); err != nil {
		return err
	}
	listed := map[absentFile]bool{}
	if r.Head.Skipped = append(r.Head.Skipped, head.listAbsent(listed, "")...); opts.Base == "" {
		return nil
	}
	if l.stdin && len(r.Head.Apps[0].Workloads) > 0 {
		return errors.New("--base: workloads on standard input have no past to compare with; name their folder, or pipe Applications")
	}
	base.named = nameSet{}
	for _, a := range r.Head.Apps {
		base.named[a.Name] = base.named[a.Name] || a.Selected && a.Object != nil
	}
	if r.Base, err = base.run(ctx); err != nil {
		return fmt.Errorf("--base: %w", err)
	}
	r.Head.Skipped = append(r.Head.Skipped, base.listAbsent(listed, "at "+opts.Base+", ")...)
	return nil
}

// Settings returns an inventory with only the argocd-cm files of a checkout. It renders nothing.
func Settings(ctx context.Context, loader *apps.Loader, home repo.Root) (*apps.Inventory, error) {
	s := newSearch(&layout{paths: []userPath{{home, "."}}}, Options{})
	s.loader = loader
	if err := s.openScopes(ctx); err != nil {
		return nil, err
	}
	s.readFiles(s.scopes[0].Tree)
	return &apps.Inventory{Settings: s.Settings}, nil
}
