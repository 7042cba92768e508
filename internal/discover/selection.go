package discover

import (
	"maps"
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
)

// selection is what the paths ask for, as far as the queue shows it.
type selection struct {
	apps map[*node]bool
	// scopes are those that an Application speaks of.
	scopes map[*scope]bool
}

// selection takes an app that is written in a scope or has its source there, with its children; and, without its
// children, an app that takes only some of its files from there.
func (q *queue) selection() selection {
	s := selection{apps: map[*node]bool{}, scopes: map[*scope]bool{}}
	families := map[*node]bool{}
	for _, n := range q.nodes {
		scopes := append(q.lookup.holding(n.At), q.lookup.holding(n.folders...)...)
		if len(n.ValueFiles) > 0 {
			scopes = append(scopes, q.lookup.holding(lastValues(&n.Definition))...)
		}
		if isStdin := n.asked && n.At.Tree == nil; isStdin || len(scopes) > 0 {
			n.descend(families)
		}
		scopes = append(scopes, q.feeding(n)...)
		for _, sc := range scopes {
			s.scopes[sc] = s.scopes[sc] || n.Object != nil
		}
		s.apps[n] = len(scopes) > 0 || n.asked || n.Object != nil && q.named[n.Name]
	}
	maps.Copy(s.apps, families)
	for _, n := range q.nodes {
		// An app that a limit has stopped answers for those below it.
		if stopped := q.limiter.stoppedAbove(n); stopped != nil && s.apps[n] {
			s.apps[stopped] = true
		}
	}
	return s
}

// feeding returns the scopes that the app takes a file from.
func (q *queue) feeding(n *node) []*scope {
	scopes := q.lookup.holding(n.valueFiles...)
	if n.bootstrap {
		return scopes
	}
	for origin := range n.out.Origins {
		scopes = append(scopes, q.lookup.holding(origin)...)
	}
	for _, p := range n.folders {
		scopes = append(scopes, q.lookup.fedBy[p]...)
	}
	return scopes
}

// wanted spares a narrow PATH the rendering of the whole repo: beside the selected apps it takes only those that
// may turn out to be selected, or to have children.
func (q *queue) wanted(n *node, selected bool) bool {
	if namespace := n.Spec.Destination.Namespace; selected || n.IsSet() || namespace == argocd.DefaultNamespace || namespace == n.Spec.Namespace {
		return true
	}
	return slices.ContainsFunc(n.folders, func(p apps.Place) bool { return q.lookup.leading[p] })
}

type namespace struct{ cluster, name string }

func namespaceOf(n *node) namespace { return namespace{n.Cluster, n.Spec.Destination.Namespace} }

// neighbours wants the apps that may hold an autoscaler for a selected workload, or the other way round.
func (q *queue) neighbours() func(*node, bool) bool {
	shared := map[namespace]bool{}
	for n, selected := range q.selection().apps {
		if !selected {
			continue
		}
		shared[namespace{cluster: n.Cluster}] = true
		for _, m := range n.out.Manifests {
			shared[namespace{n.Cluster, m.Ref().Namespace}] = true
		}
		for _, p := range n.out.Unmatched {
			shared[namespace{n.Cluster, p.Object.Namespace}] = true
		}
	}
	return func(n *node, _ bool) bool { return shared[namespaceOf(n)] }
}
