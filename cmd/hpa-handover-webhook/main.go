// Command hpa-handover-webhook is a mutating admission webhook that keeps the replica count that an autoscaler chose.
package main

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/hpa-handover/hpa-handover/internal/version"
	"github.com/hpa-handover/hpa-handover/internal/webhook"
)

func main() {
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	if err := command().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "hpa-handover-webhook:", err)
		os.Exit(2)
	}
}

func command() *cobra.Command {
	var options webhook.Options
	cmd := &cobra.Command{
		Use:   "hpa-handover-webhook",
		Short: "Keep the replica count of autoscaled workloads when a release would lower it",
		Long: "Serve the admission webhook of deploy/guard/webhook. It keeps the replica count of an autoscaled workload\n" +
			"when a deployer such as Argo CD, Flux or Helm would lower it. It connects with KUBECONFIG, or else as its pod's account.",
		Version:       version.String(),
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(*cobra.Command, []string) error {
			if err := options.Validate(); err != nil {
				return err
			}
			cluster, err := config.GetConfig()
			if err != nil {
				return fmt.Errorf("finding the cluster: %w; set KUBECONFIG, or run in a pod that has its account's token", err)
			}
			return webhook.Run(signals.SetupSignalHandler(), cluster, options)
		},
	}
	options.Bind(cmd.Flags())
	return cmd
}
