package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hpa-handover/hpa-handover/internal/adopt"
	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/finding/output"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
	"github.com/hpa-handover/hpa-handover/internal/plan"
)

type planOptions struct {
	liveFlags
	source    sourceFlags
	app       string
	repos     []string
	plugin    bool
	modelOnly bool
}

func newPlan(p Process) *cobra.Command {
	var o planOptions
	cmd := &cobra.Command{
		Use:   "plan [PATH|-]",
		Short: "Show what the next sync would do to live replica counts",
		Long: `Render an app, and show each autoscaled workload's count after a sync: without the plugin, with
replicas merely deleted, and with the plugin, for client-side and for server-side apply.

The API server answers by dry run where it can, and the rest is modelled and marked so. Nothing is
changed. With --app, the Application says how to render and sync, and PATH is a checkout of its repo.`,
		Example: `  hpa-handover plan -n shop examples/kustomize
  hpa-handover plan --app examples/helm/application.yaml
  hpa-handover plan --app shop
  argocd app manifests shop | hpa-handover plan --app shop -`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), p, append(args, "")[0]) },
	}
	flags := cmd.Flags()
	o.bind(flags, output.Formats)
	o.source = bindSource(flags)
	flags.StringVar(&o.app, "app", "", "The Application: a .yaml, .yml or .json file, or the name of a live one")
	flags.StringArrayVar(&o.repos, "repo", nil, "Where one of the Application's repos is checked out, as URL=DIR")
	flags.BoolVar(&o.plugin, "plugin", false, "Whether the next sync uses the plugin (default: as the Application says, or as the last sync did)")
	flags.BoolVar(&o.modelOnly, "model-only", false, "Send no dry run, which needs the right to patch, and model every count")
	return cmd
}

func (o *planOptions) run(ctx context.Context, p Process, path string) error {
	if err := o.report.parse(".", cmp.Or(path, ".")); err != nil {
		return err
	}
	client, hub, err := o.connect()
	if err != nil {
		return err
	}
	hub = cmp.Or(hub, client)
	loader := &apps.Loader{}
	defer loader.Close()
	if loader.Repos, err = apps.ParseRepos(o.repos); err != nil {
		return err
	}
	if loader.Request, err = o.source.request(p, "."); err != nil {
		return err
	}
	if path == "-" {
		if loader.Input, err = new(manifest.Budget).ReadAll(p.Stdin); err != nil {
			return fmt.Errorf("standard input: %w", err)
		}
	}
	capabilities, err := client.Capabilities(ctx)
	if err != nil {
		return fmt.Errorf("reading the cluster at %s: %w", client.Host, err)
	}
	if loader.Request.KubeVersion = cmp.Or(loader.Request.KubeVersion, capabilities.KubeVersion); len(loader.Request.APIVersions) == 0 {
		loader.Request.APIVersions = capabilities.APIVersions
	}
	app, err := o.load(ctx, loader, hub, path, client.Namespace)
	if err != nil {
		return err
	}
	inventory := &apps.Inventory{Apps: []*apps.App{app}}
	if app.Spec.Sync.RespectIgnoreDifferences {
		rules, note := hub.GlobalRules(ctx, o.argoCDNamespace())
		if inventory.Settings = []apps.Settings{{Rules: rules}}; note != "" {
			app.Notes = append(app.Notes, note)
		}
	}
	inventory.Link()

	planner := plan.Planner{
		Client: client, Guards: o.guards, Version: o.version, NoDryRun: o.modelOnly, FirstSync: o.isFirstSync(ctx, hub, app),
		AdoptCommand: o.adoptCommand(ctx, loader, inventory),
	}
	if o.source.flags.Changed("plugin") {
		planner.Plugin = &o.plugin
	}
	r, err := planner.Plan(ctx, app)
	if err != nil {
		return err
	}
	holdsApplication := slices.ContainsFunc(app.Found, func(o apps.Located) bool { return argocd.Is(o.Object, argocd.KindApplication) })
	if o.app == "" && (len(r.Findings) > 0 || len(r.Workloads) == 0 && holdsApplication) {
		r.Note("No Application was given, so its settings and sync options are unknown. Give it with --app.")
	}
	err = deliver(p, o.report, r, func(terminal output.Terminal) []byte { return plan.Text(r, terminal) })
	return cmp.Or(err, liveStatus(r.Findings, r.Unread))
}

// adoptCommand tries adopt on an Application's file. Of a live Application it can only ask what stands in the way.
func (o *planOptions) adoptCommand(ctx context.Context, loader *apps.Loader, inventory *apps.Inventory) func(*apps.Workload) string {
	app := inventory.Apps[0]
	if app.Object != nil && app.At.Tree != nil {
		advisor := adopt.NewAdvisor(loader, inventory, o.guards, adoptFlags(o.source.flags, o.guards))
		return func(w *apps.Workload) string { return advisor.Command(ctx, w) }
	}
	return func(w *apps.Workload) string {
		if app.Object == nil || !apps.Adoptable(app.Spec) || w.Source.PluginBlocker != nil {
			return ""
		}
		if slices.ContainsFunc(w.Scalers, func(s apps.Scaler) bool { return s.App == app }) || w.Decision.Autoscaled() {
			return apps.AdoptCommand("")
		}
		return apps.AdoptCommand(w.Target().String())
	}
}
