package apps

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/ignore"
	"github.com/hpa-handover/hpa-handover/internal/suggest"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Inventory is the apps of one revision, and the objects that configure them.
type Inventory struct {
	Apps     []*App
	Projects map[string][]Project
	Settings []Settings
	// Skipped are those that belong to no app.
	Skipped []finding.Skipped
}

// Project is an AppProject, and where it is written.
type Project struct {
	argocd.Project
	At Place
}

// Settings are the rules of one argocd-cm.
type Settings struct {
	Rules []argocd.IgnoreRule
	At    Place
}

// Workloads yields those of every app.
func (inv *Inventory) Workloads(yield func(*Workload) bool) {
	for _, a := range inv.Apps {
		for _, w := range a.Workloads {
			if !yield(w) {
				return
			}
		}
	}
}

// Project returns the app's AppProject, if the inventory has it.
func (inv *Inventory) Project(a *App) (Project, bool) {
	candidates := inv.Projects[a.Spec.Project]
	if len(candidates) == 0 {
		return Project{}, false
	}
	return nearest(a.At, candidates, func(p Project) Place { return p.At }), true
}

// GlobalRules returns those of the argocd-cm that is nearest to a place.
func (inv *Inventory) GlobalRules(at Place) []argocd.IgnoreRule {
	if len(inv.Settings) == 0 {
		return nil
	}
	return nearest(at, inv.Settings, func(s Settings) Place { return s.At }).Rules
}

// Link joins what no single source shows: Argo CD's global rules, autoscalers whose target is in another source,
// and Rollouts with their Deployments.
func (inv *Inventory) Link() {
	byAddress, inEnvironments := map[Address][]*Workload{}, map[Address][]*Workload{}
	peers := map[Address][]string{}
	for _, a := range inv.Apps {
		a.Spec.GlobalRules = inv.GlobalRules(a.At)
		a.dropRepeats()
		a.tryRules()
		for _, w := range a.Workloads {
			at := w.Address()
			byAddress[at] = append(byAddress[at], w)
			if written := (Address{a.WrittenCluster(), at.Ref}); written != at {
				inEnvironments[written] = append(inEnvironments[written], w)
			}
			at.Ref.Name = ""
			peers[at] = append(peers[at], w.Ref().Name)
		}
	}
	find := func(from *App, ref transform.Ref) []*Workload {
		found := byAddress[Address{from.Cluster, ref.Canonical()}]
		if len(found) == 0 {
			found = byAddress[Address{from.WrittenCluster(), ref.Canonical()}]
		}
		if own := slices.IndexFunc(found, func(w *Workload) bool { return w.App == from }); own >= 0 {
			return found[own : own+1]
		} else if len(found) == 0 {
			// An app of no environment is in them all.
			return inEnvironments[Address{from.Cluster, ref.Canonical()}]
		}
		return []*Workload{nearest(from.At, found, func(w *Workload) Place { return w.App.At })}
	}
	for w := range inv.Workloads {
		if w.Replaces == nil {
			continue
		}
		for _, deployment := range find(w.App, *w.Replaces) {
			deployment.ReplacedBy = new(w.Ref())
		}
	}
	typos := map[Address]*suggest.Index{}
	for _, a := range inv.Apps {
		a.Frozen = sync.OnceValue(a.findFrozen)
		var open []Problem
		for _, p := range a.Problems {
			target := p.Autoscalers[0].Target.Canonical()
			if found := find(a, target); p.Kind == transform.MissingTarget && len(found) > 0 {
				for _, w := range found {
					w.addScaler(Scaler{p.Autoscalers[0], p.Autoscaler, a})
				}
				continue
			}
			if p.Workload == (transform.Ref{}) {
				name := target.Name
				target.Name = ""
				kind := Address{a.Cluster, target}
				if typos[kind] == nil {
					typos[kind] = suggest.NewIndex(peers[kind])
				}
				if target.Name = typos[kind].Typo(name); target.Name != "" {
					p.Workload = target
				}
			}
			open = append(open, p)
		}
		a.Problems = open
	}
}

// WrittenCluster differs from Cluster for an app of an environment, whose in-cluster is that environment's own.
func (a *App) WrittenCluster() string { return cmp.Or(a.Spec.Destination.Cluster(), a.Cluster) }

// dropRepeats keeps the last of the workloads with one name, as Argo CD does, with the autoscalers of them all.
func (a *App) dropRepeats() {
	last := map[Address]*Workload{}
	for _, w := range a.Workloads {
		if earlier := last[w.Address()]; earlier != nil {
			for _, s := range earlier.Scalers {
				w.addScaler(s)
			}
		}
		last[w.Address()] = w
	}
	a.Workloads = slices.DeleteFunc(a.Workloads, func(w *Workload) bool { return last[w.Address()] != w })
}

// tryRules fails an app with a jq expression that hits a limit: whether it protects the count is unknown.
func (a *App) tryRules() {
	for _, w := range a.Workloads {
		if err := ignore.Replicas(&a.Spec, w.Ref(), w.Object).Err; err != nil {
			a.Skip(finding.Failed, fmt.Sprintf("ignoreDifferences on %s: %v", w.Ref(), err), "")
			return
		}
	}
}
