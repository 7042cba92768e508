package cluster

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
)

// ApplicationKind is that of Argo CD's Applications.
var ApplicationKind = schema.GroupKind{Group: argocd.Group, Kind: argocd.KindApplication}

// GlobalRules returns the ignoreDifferences rules in the argocd-cm of a namespace, or a note on why it cannot.
func (c *Client) GlobalRules(ctx context.Context, namespace string) (rules []argocd.IgnoreRule, note string) {
	var settings unstructured.Unstructured
	found, err := c.Read(ctx, schema.GroupKind{Kind: "ConfigMap"}, namespace, argocd.SettingsName, &settings.Object)
	if found && err == nil {
		rules, err = argocd.GlobalIgnoreRules(&settings)
	} else if err == nil {
		return nil, fmt.Sprintf("%s has no ConfigMap %s/%s, so global ignoreDifferences rules are unknown; check --argocd-namespace and --argocd-context.",
			c.Host, namespace, argocd.SettingsName)
	}
	if err != nil {
		return nil, fmt.Sprintf("The ignoreDifferences rules in %s are unknown: %v", argocd.SettingsName, err)
	}
	return rules, ""
}
