package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hpa-handover/hpa-handover/internal/manifest"
	"github.com/hpa-handover/hpa-handover/plugin"
	"github.com/hpa-handover/hpa-handover/transform"
)

func newGenerate(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "generate [PATH|-]",
		Short: "Render an app, and hand its autoscaled workloads over",
		Long: `Render a directory, Kustomize folder or Helm chart as Argo CD would, remove replicas from its
autoscaled workloads, and add the PreSync hook that clears their stale claims.

The output is for Argo CD only: kubectl, Helm and Flux run no PreSync hook. Each decision is
explained on stderr.`,
		Example: `  hpa-handover generate examples/kustomize
  hpa-handover generate examples/helm --helm 'valueFiles: [values-production.yaml]'
  hpa-handover generate examples/directory --targets Deployment/worker
  helm template shop examples/helm | hpa-handover generate -`,
		Args: cobra.MaximumNArgs(1),
	}
	source := bindSource(cmd.Flags())
	output := cmd.Flags().StringP("output", "o", string(manifest.YAML), "Output format: yaml or json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		format := manifest.Format(*output)
		if format != manifest.YAML && format != manifest.JSON {
			return fmt.Errorf("--output is %q; use yaml or json", *output)
		}
		req, err := source.request(p, append(args, ".")[0])
		if err != nil {
			return err
		}
		resp, err := plugin.Generate(cmd.Context(), req)
		if err != nil {
			return err
		}
		text, err := manifest.Encode(resp.Objects, format)
		if err != nil {
			return err
		}
		// Nothing is printed until all has succeeded: Argo CD prunes whatever the output lacks.
		if _, err := p.Stdout.Write(text); err != nil {
			return fmt.Errorf("writing the manifests: %w", err)
		}
		explain(p, resp)
		return nil
	}
	return cmd
}

func explain(p Process, resp plugin.Response) {
	log := p.log()
	lines := make([]string, len(resp.Decisions))
	for i, d := range resp.Decisions {
		lines[i] = d.String()
	}
	if len(lines) == 0 {
		lines = []string{fmt.Sprintf("no workload among the %d objects, so there is nothing to hand over", len(resp.Objects))}
	}
	log.Info(strings.Join(lines, "\n"))
	for _, warning := range resp.Warnings {
		log.Warn(warning)
	}
	for _, problem := range resp.Problems {
		// A skipped workload's own line has said it.
		if problem.Kind != transform.BrokenReference {
			log.Warn(problem)
		}
	}
}
