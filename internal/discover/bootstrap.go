package discover

import (
	"context"
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/apps"
)

// This file finds the root app that no file describes: it is often made by hand, or by Terraform.

// addBootstraps renders the charts and kustomizations that hold Applications, and that no app renders.
func (q *queue) addBootstraps(ctx context.Context, t *apps.Tree) {
	candidates := q.candidates(ctx, t)
	q.renderAll(ctx, candidates)

	hasEnvs, reached := nameSet{}, nameSet{}
	for _, n := range candidates {
		hasEnvs[n.At.Name] = hasEnvs[n.At.Name] || len(n.ValueFiles) > 0
	}
	for _, n := range candidates {
		for name := range q.leadsTo(ctx, t, n) {
			reached[name] = true
			if hasEnvs[name] && len(n.ValueFiles) == 0 {
				n.guess = withDefaults(n.At)
			}
		}
	}
	// A candidate that another one leads to must be seen with that app's values, and not with its defaults.
	q.addCandidates(ctx, t, slices.DeleteFunc(slices.Clone(candidates), func(n *node) bool { return reached[n.At.Name] }))
	q.addCandidates(ctx, t, slices.DeleteFunc(candidates, func(n *node) bool { return !reached[n.At.Name] }))
}

// candidates returns the ways to render those builds. They are not in the queue yet.
func (q *queue) candidates(ctx context.Context, t *apps.Tree) []*node {
	ix := q.indexes[t]
	// Argo CD's ConfigMap alone is no reason: its kustomization has a remote base, and its patch has been read.
	holders := closure(ix.where(func(f scanned) bool { return f.argo }), ix.usedBy)
	taken, usedValues := sourceFolders(t, q.nodes...), q.usedValues()
	isUsed := func(env apps.Definition) bool { return usedValues[lastValues(&env)] }
	isProduction := func(env apps.Definition) bool { return productionName.MatchString(lastValues(&env).Name) }
	var list []*node
	for _, name := range ix.tops(".") {
		if !holders[name] {
			continue
		}
		at := apps.Place{Tree: t, Name: name}
		envs := q.environments(at)
		// A repo may hold the root Application of one environment only.
		if taken[name] && !slices.ContainsFunc(envs, isUsed) {
			continue
		}
		for _, env := range envs {
			if !taken[name] || !isUsed(env) {
				list = append(list, q.newNode(ctx, env, origin{bootstrap: true}))
			}
		}
		// With no file for production, the chart's own values may be production's.
		if !taken[name] && !slices.ContainsFunc(envs, isProduction) {
			from := origin{bootstrap: true}
			if len(envs) > 0 {
				from.guess = withDefaults(at)
			}
			list = append(list, q.newNode(ctx, apps.Definition{Name: at.File(), At: at, Cluster: at.File()}, from))
		}
	}
	return list
}

// leadsTo returns the other folders of t that the candidate's Applications render.
func (q *queue) leadsTo(ctx context.Context, t *apps.Tree, candidate *node) nameSet {
	var children []*node
	for _, found := range candidate.out.Found {
		if d, err := apps.Define(found.Located); err == nil {
			children = append(children, q.newNode(ctx, d, origin{}))
		}
	}
	names := sourceFolders(t, children...)
	delete(names, candidate.At.Name)
	return names
}

// addCandidates adds those that no app in the queue stands for, and renders what they bring.
func (q *queue) addCandidates(ctx context.Context, t *apps.Tree, candidates []*node) {
	taken, usedValues := sourceFolders(t, q.nodes...), q.usedValues()
	for _, n := range candidates {
		if taken[n.At.Name] {
			if len(n.ValueFiles) == 0 || usedValues[lastValues(&n.Definition)] {
				continue
			}
			n.guess = "with " + lastValues(&n.Definition).File() + ", which no Application names"
		}
		q.nodes = append(q.nodes, n)
		q.addChildren(ctx, n)
	}
	q.drain(ctx, q.wanted)
}

func (q *queue) usedValues() map[apps.Place]bool {
	used := map[apps.Place]bool{}
	for _, n := range q.nodes {
		for _, file := range n.valueFiles {
			used[file] = true
		}
	}
	return used
}

func withDefaults(chart apps.Place) string {
	return "with the default values of " + chart.File() + " alone"
}
