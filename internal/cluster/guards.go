package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hpa-handover/hpa-handover/internal/guard"
	"github.com/hpa-handover/hpa-handover/internal/predict"
)

// Guards finds those of deploy/guard in a cluster, by the names that they have there. A guard that may not be read
// counts as absent, and Notes says so. It is safe for concurrent use.
type Guards struct {
	client *Client
	// given are those that the user vouches for.
	given predict.Guards
	// A nil selector is a guard that is not installed.
	keep, refuse labels.Selector
	// webhook is nil if none is installed, or none runs.
	webhook *guard.Scope

	mu          sync.Mutex
	byNamespace map[string]predict.Guards
	notes       []string
}

// Guards reads which guards are installed.
func (c *Client) Guards(ctx context.Context, given predict.Guards) *Guards {
	g := &Guards{client: c, given: given, byNamespace: map[string]predict.Guards{}}
	g.keep = g.binding(ctx, "MutatingAdmissionPolicyBinding", "hpa-handover-keep")
	g.refuse = g.binding(ctx, "ValidatingAdmissionPolicyBinding", "hpa-handover-refuse")
	g.webhook = g.findWebhook(ctx)
	return g
}

// Notes say what could not be read, and which guard is installed but does not act.
func (g *Guards) Notes() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.notes)
}

// In returns the guards that cover a namespace.
func (g *Guards) In(ctx context.Context, namespace string) predict.Guards {
	g.mu.Lock()
	defer g.mu.Unlock()
	if found, ok := g.byNamespace[namespace]; ok {
		return found
	}
	labelsOf := sync.OnceValues(func() (labels.Set, bool) {
		// A namespace that does not exist yet will have its name.
		ns := metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: labels.Set{corev1.LabelMetadataName: namespace}}}
		_, err := g.client.Read(ctx, schema.GroupKind{Kind: "Namespace"}, "", namespace, &ns)
		g.unreadable(err)
		return ns.Labels, err == nil
	})
	covers := func(selector labels.Selector) bool {
		if selector == nil || selector.Empty() {
			return selector != nil
		}
		set, ok := labelsOf()
		return ok && selector.Matches(set)
	}
	found := predict.Guards{Keep: g.given.Keep || covers(g.keep), Refuse: g.given.Refuse || covers(g.refuse), Webhook: g.given.Webhook}
	if g.webhook != nil && !g.given.Webhook {
		set, known := labels.Set{}, true
		if !g.webhook.Off && !g.webhook.Namespaces.Empty() {
			set, known = labelsOf()
		}
		found.Webhook, found.Reach = known, &predict.Reach{Scope: *g.webhook, Namespace: set}
	}
	g.byNamespace[namespace] = found
	return found
}

// unreadable notes the first failure. A user who may not read one guard may usually read none.
func (g *Guards) unreadable(err error) {
	if err != nil && len(g.notes) == 0 && g.given == (predict.Guards{}) {
		g.notes = append(g.notes, fmt.Sprintf("Whether a guard is installed is unknown, so none is assumed; if one is, pass --guard: %v", err))
	}
}

func (g *Guards) get(ctx context.Context, kind, name string, into any) bool {
	found, err := g.client.Read(ctx, schema.GroupKind{Group: admissionv1.GroupName, Kind: kind}, "", name, into)
	g.unreadable(err)
	return found
}

func (g *Guards) selector(s *metav1.LabelSelector) labels.Selector {
	if s == nil {
		return labels.Everything()
	}
	selector, err := metav1.LabelSelectorAsSelector(s)
	g.unreadable(err)
	return selector
}

func (g *Guards) binding(ctx context.Context, kind, name string) labels.Selector {
	// A mutating policy's binding has these fields too, but for the actions.
	var binding admissionv1.ValidatingAdmissionPolicyBinding
	if !g.get(ctx, kind, name, &binding) {
		return nil
	}
	switch spec := binding.Spec; {
	case len(spec.ValidationActions) > 0 && !slices.Contains(spec.ValidationActions, admissionv1.Deny):
		return nil
	case spec.MatchResources == nil:
		return labels.Everything()
	default:
		return g.selector(spec.MatchResources.NamespaceSelector)
	}
}

func (g *Guards) findWebhook(ctx context.Context) *guard.Scope {
	var configuration admissionv1.MutatingWebhookConfiguration
	if !g.get(ctx, "MutatingWebhookConfiguration", "hpa-handover", &configuration) || len(configuration.Webhooks) == 0 {
		return nil
	}
	scope, err := guard.ScopeOf(&configuration)
	if err != nil {
		g.unreadable(err)
		return nil
	}
	const idle = "The webhook guard is installed, but keeps no count: "
	if service := configuration.Webhooks[0].ClientConfig.Service; service != nil {
		var server appsv1.Deployment
		_, err := g.client.Read(ctx, schema.GroupKind{Group: "apps", Kind: "Deployment"}, service.Namespace, "hpa-handover-webhook", &server)
		if err != nil {
			g.unreadable(err)
			return nil
		}
		containers := server.Spec.Template.Spec.Containers
		if len(containers) == 0 || server.Spec.Replicas != nil && *server.Spec.Replicas == 0 {
			g.notes = append(g.notes, idle+"its Deployment is missing, or has no replicas.")
			return nil
		}
		// The webhook publishes its mode only once it runs.
		scope.Reports = scope.Reports || reports(containers[0].Args)
	}
	switch {
	case scope.Off:
		g.notes = append(g.notes, idle+"it is switched off. To switch it on, run: kubectl label mutatingwebhookconfiguration hpa-handover hpa-handover/mode-")
	case scope.Reports:
		g.notes = append(g.notes, idle+"it runs with --mode=report.")
	}
	return &scope
}

// reports reads --mode. Of a flag that is given twice, the last counts.
func reports(args []string) bool {
	for i, arg := range slices.Backward(args) {
		if arg == "--mode" && i+1 < len(args) {
			arg += "=" + args[i+1]
		}
		if mode, found := strings.CutPrefix(arg, "--mode="); found {
			return mode == "report"
		}
	}
	return false
}
