package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/cluster"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/predict"
)

// liveFlags are those of the commands that report on a cluster: plan and audit.
type liveFlags struct {
	cluster                    cluster.Flags
	argoContext, argoNamespace string
	guards                     predict.Guards
	versionText                string
	version                    argocd.Version
	report                     reportFlags
}

func (l *liveFlags) bind(flags *pflag.FlagSet, formats string) {
	l.cluster.Bind(flags)
	flags.StringVar(&l.argoContext, "argocd-context", "", "The kubeconfig context of the cluster that holds the Applications, if that is another one")
	flags.StringVar(&l.argoNamespace, "argocd-namespace", "", "The namespace that holds the Applications, if it is not argocd")
	flags.StringVar(&l.versionText, "argocd-version", "", "The version of Argo CD that syncs, such as 3.2.11 (default: the newest, with a warning where that matters)")
	bindGuards(flags, &l.guards, "A guard that is installed, if you may not read the admission configuration")
	l.report.bind(flags, formats)
}

func (l *liveFlags) argoCDNamespace() string { return cmp.Or(l.argoNamespace, argocd.DefaultNamespace) }

// connect returns a nil hub unless the Applications are in another cluster.
func (l *liveFlags) connect() (client, hub *cluster.Client, err error) {
	if l.version, err = argocd.ParseVersion(l.versionText); err != nil {
		return nil, nil, fmt.Errorf("--argocd-version: %w", err)
	}
	if client, err = l.cluster.Connect(); err != nil {
		return nil, nil, err
	}
	for _, namespace := range []string{client.Namespace, l.argoNamespace} {
		if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
			return nil, nil, fmt.Errorf("%q is not a valid namespace; use lower-case letters, digits and hyphens", namespace)
		}
	}
	if l.argoContext != "" {
		if hub, err = l.cluster.InContext(l.argoContext).Connect(); err != nil {
			return nil, nil, fmt.Errorf("--argocd-context: %w", err)
		}
	}
	return client, hub, nil
}

// liveStatus ends a command that has printed its report. A part left unread outranks the findings.
func liveStatus(findings []finding.Finding, unread []string) error {
	switch {
	case len(unread) > 0:
		return fmt.Errorf("the report is incomplete:\n  %s", strings.Join(unread, "\n  "))
	case len(findings) > 0:
		return errFindings
	}
	return nil
}
