package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hpa-handover/hpa-handover/internal/clearing"
	"github.com/hpa-handover/hpa-handover/internal/cluster"
	"github.com/hpa-handover/hpa-handover/transform"
)

// terminationLog is the file that the kubelet copies into the pod's status, which Argo CD shows.
const terminationLog = "/dev/termination-log"

type clearOptions struct {
	cluster          cluster.Flags
	dryRun           bool
	job              string
	leavesZero       []string
	atZero, scaledBy map[string]string
	patience         time.Duration
}

func newClear(p Process) *cobra.Command {
	var o clearOptions
	cmd := &cobra.Command{
		Use:   "clear KIND[.GROUP]/NAME...",
		Short: "Remove the stale claims on live workloads' replica counts",
		Long: `Remove spec.replicas from each workload's last-applied annotation and managedFields, so that the
next apply without that field leaves the count alone. It writes metadata only, never the count.

The hook's Job runs this. A workload that does not exist yet is a success.`,
		Example: `  hpa-handover clear -n shop Deployment/web --dry-run
  hpa-handover clear -n shop deploy/web sts/cache Rollout.argoproj.io/api`,
		RunE: func(cmd *cobra.Command, args []string) error {
			err := o.run(cmd.Context(), p, args)
			if err != nil && o.job != "" {
				// Outside a pod there is no such file, and inside one the log stands in for it.
				if file, openErr := os.OpenFile(terminationLog, os.O_WRONLY|os.O_TRUNC, 0); openErr == nil {
					fmt.Fprint(file, err)
					file.Close()
				}
			}
			return err
		},
	}
	flags := cmd.Flags()
	o.cluster.Bind(flags)
	flags.BoolVar(&o.dryRun, "dry-run", false, "Have the API server check each patch, and store nothing")
	flags.StringVar(&o.job, "job", "", "The Job that runs this command")
	flags.StringArrayVar(&o.leavesZero, "leaves-zero", nil, "A workload whose autoscaler scales up from zero")
	flags.StringToStringVar(&o.atZero, "at-zero", nil, "Which zeros of a workload the release ends, as NAME=paused or NAME=external")
	flags.StringToStringVar(&o.scaledBy, "scaled-by", nil, "The autoscaler of a workload after the release, as NAME=KIND.GROUP/NAME")
	flags.DurationVar(&o.patience, "patience", clearing.DefaultPatience, "How long a failing request is retried")
	for _, name := range []string{"job", "leaves-zero", "at-zero", "scaled-by", "patience"} {
		flags.Lookup(name).Hidden = true
	}
	return cmd
}

func (o *clearOptions) run(ctx context.Context, p Process, args []string) error {
	if len(args) == 0 {
		return errors.New("no workload is named; give one or more, such as Deployment/web")
	}
	client, err := o.cluster.Connect()
	if err != nil {
		return err
	}
	workloads := make([]clearing.Workload, len(args))
	for i, arg := range args {
		if workloads[i].Ref, err = clearing.ParseWorkload(arg, client.Namespace); err != nil {
			return err
		}
		// Only the hook knows what scales the workload after the release.
		if slices.Contains(o.leavesZero, arg) {
			workloads[i].Zero = transform.ZeroKeep
		} else if o.job != "" {
			workloads[i].Zero = cmp.Or(transform.ZeroRule(o.atZero[arg]), transform.ZeroStart)
		}
		if name := o.scaledBy[arg]; name != "" {
			autoscaler, err := transform.ParseTarget(name)
			if err != nil {
				return fmt.Errorf("--scaled-by: %w", err)
			}
			autoscaler.Namespace = workloads[i].Namespace
			workloads[i].Autoscaler = transform.Ref(autoscaler)
		}
	}
	clearer := &clearing.Clearer{Client: client, DryRun: o.dryRun, Patience: o.patience, InHook: o.job != ""}
	if o.job != "" {
		if err := clearer.RefuseReplace(ctx, client.Namespace, o.job); err != nil {
			return err
		}
	}
	results := clearer.All(ctx, workloads)
	for _, result := range results {
		if result.Outcome != clearing.Failed && result.Outcome != clearing.NotTried {
			fmt.Fprintln(p.Stdout, result)
		}
	}
	return clearing.Err(results)
}
