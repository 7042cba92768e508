package discover

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/appset"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/transform"
)

// MaxDepth ends an app of apps whose children go on making new ones.
const MaxDepth = 12

// node is an app in the queue. Its definition and its origin are fixed when it is added, and its output when it is done.
type node struct {
	apps.Definition
	origin
	// folders and valueFiles are where its manifests and its Helm values come from.
	folders, valueFiles []apps.Place
	// parent is the first app whose output holds it, or the ApplicationSet that generates it. children lead back.
	parent   *node
	children []*node

	// done is set once it is rendered, or cannot be.
	done bool
	out  apps.Output
}

// origin is how an app was proposed.
type origin struct {
	// asked is set for standard input, and for a folder that flags describe.
	asked bool
	// bootstrap is set for a folder that is rendered only to find the Applications in it.
	bootstrap bool
	// orphan is set for an Application that is taken as it is written, because its kustomization failed.
	orphan bool
	// guessedCluster is set for an Application that its set may not have at all.
	guessedCluster bool
	// guess says how it, and all below it, is rendered without knowing that it is deployed so.
	guess string
	// autoscaledChart is set for a chart that has an autoscaler and no Application. environments are its other values.
	autoscaledChart bool
	environments    []*node
}

// descend visits the node and all below it, but for those already visited: an app of apps may list itself.
func (n *node) descend(visited map[*node]bool) {
	if visited[n] {
		return
	}
	visited[n] = true
	for _, child := range n.children {
		child.descend(visited)
	}
}

// queue renders the apps of one revision. The roots are added to it, and it adds the apps that their output holds.
type queue struct {
	*ground
	nodes []*node
	seen  map[[sha256.Size]byte]*node
	// instance, projects and settings are what the files and the outputs say of Argo CD itself.
	instance apps.Instance
	projects map[string][]Project
	settings []apps.Settings
	// faults are the files that belong to no app, and that could not be used.
	faults []finding.Skipped

	// mu guards these while apps are rendered.
	mu       sync.Mutex
	limiter  limiter
	finished int
}

func newQueue(g *ground) *queue {
	return &queue{
		ground:   g,
		seen:     map[[sha256.Size]byte]*node{},
		instance: apps.Instance{Clusters: &appset.Clusters{}},
		projects: map[string][]Project{},
		limiter:  newLimiter(),
	}
}

func (q *queue) newNode(ctx context.Context, d apps.Definition, o origin) *node {
	return &node{Definition: d, origin: o, folders: q.loader.Folders(ctx, &d), valueFiles: q.loader.ValueFiles(ctx, &d)}
}

// drain renders the wanted apps on every core, then those that they brought, until none is left.
func (q *queue) drain(ctx context.Context, wanted func(n *node, selected bool) bool) {
	for ctx.Err() == nil {
		selected := q.selection().apps
		pending := slices.DeleteFunc(slices.Clone(q.nodes), func(n *node) bool { return n.done || !wanted(n, selected[n]) })
		if len(pending) == 0 {
			return
		}
		// The other apps may bring the cluster Secrets that a set needs.
		others := slices.DeleteFunc(slices.Clone(pending), func(n *node) bool { return appset.UsesClusters(n.Object) })
		if len(others) > 0 {
			pending = others
		}
		q.renderAll(ctx, pending)
		// This goes in the apps' order, so that the report does not depend on which render ended first.
		for _, n := range pending {
			q.addChildren(ctx, n)
		}
	}
}

func (q *queue) renderAll(ctx context.Context, list []*node) {
	total := q.finished + len(list)
	parallel(len(list), func(i int) {
		n := list[i]
		n.out, n.done = q.render(ctx, n), true
		q.mu.Lock()
		defer q.mu.Unlock()
		q.finished++
		if q.opts.Progress != nil {
			q.opts.Progress(q.finished, total)
		}
	})
}

func (q *queue) render(ctx context.Context, n *node) apps.Output {
	q.mu.Lock()
	stopped := q.limiter.stoppedAbove(n) != nil
	refusal := q.limiter.refusal(n)
	q.mu.Unlock()
	switch {
	case stopped || ctx.Err() != nil:
		// The app that was stopped answers for all below it.
		return apps.Output{}
	case refusal != nil:
		return apps.Output{Errs: []error{refusal}}
	}
	start := time.Now()
	out := q.loader.Render(ctx, n.Definition, q.instance)
	used := usageOf(n, out, time.Since(start))
	q.mu.Lock()
	defer q.mu.Unlock()
	q.limiter.charge(n, used, slices.ContainsFunc(out.Errs, isLimit))
	if q.limiter.stoppedAbove(n) != nil {
		// Its children will not be added, and may be large.
		out.Found = nil
	}
	return out
}

func (q *queue) addChildren(ctx context.Context, n *node) {
	if q.limiter.stoppedAbove(n) != nil {
		return
	}
	for _, found := range n.out.Found {
		q.add(ctx, found.Located, n, origin{guessedCluster: found.Guessed})
	}
}

// add takes one of Argo CD's objects, and skips any other.
func (q *queue) add(ctx context.Context, o apps.Located, parent *node, from origin) {
	switch {
	case o.At.Tree != nil && q.layout.excluded.Has(o.At.Name):
	case argocd.Is(o.Object, argocd.KindApplication), argocd.Is(o.Object, argocd.KindApplicationSet):
		q.addApp(ctx, o, parent, from)
	default:
		if err := q.configure(o); err != nil {
			q.fault(o.At, skip{reason: finding.Failed, message: err.Error()})
		}
	}
}

// addApp makes one app of an object that is met twice, as a file and as a child. Two with one name and different
// specs are two, because they may belong to different Argo CD instances.
func (q *queue) addApp(ctx context.Context, o apps.Located, parent *node, from origin) {
	// The object was decoded from JSON or YAML, so it encodes.
	identity, _ := json.Marshal([]any{o.Object.GetKind(), o.Object.GetName(), o.Object.Object["spec"], apps.Annotations(o.Object)[transform.AnnotationIgnore]})
	key := sha256.Sum256(identity)
	// Each environment is another Argo CD instance, with a cluster of its own. A file is one app in them all.
	env := environmentOf(parent)
	if written := q.seen[key]; env != nil && (written == nil || q.isBuilt(written.At)) {
		key = sha256.Sum256(append(identity, env.Name...))
	}
	n := q.seen[key]
	if n == nil {
		d, err := q.define(o, parent)
		n = q.newNode(ctx, d, from)
		n.parent = parent
		if err != nil {
			n.out, n.done = apps.Output{Errs: []error{err}}, true
		}
		q.seen[key] = n
		q.nodes = append(q.nodes, n)
	}
	if parent == nil {
		return
	}
	parent.children = append(parent.children, n)
	if n.parent == nil && !slices.Contains(ancestry(parent), n) {
		n.parent = parent
	}
}

func (q *queue) define(o apps.Located, parent *node) (apps.Definition, error) {
	d, err := apps.Define(o)
	if err == nil && len(ancestry(parent)) > MaxDepth {
		err = fmt.Errorf("it is more than %d apps deep; check that its parents do not generate each other", MaxDepth)
	}
	if env := environmentOf(parent); env != nil {
		d.Name = inEnvironment(d.Name, &env.Definition)
		if d.Cluster == argocd.InCluster {
			d.Cluster = env.Cluster
		}
	}
	if parent != nil && parent.IsSet() {
		d.Set = parent.Object
		d.Verbatim, d.SharesFile = parent.Verbatim && !parent.out.ClustersAssumed, parent.SharesFile
	} else if ix := q.indexes[o.At.Tree]; ix != nil {
		d.Verbatim, d.SharesFile = ix.holdsVerbatim(o), ix.appsIn[o.At.Name] > 1
	}
	return d, err
}

// ancestry returns the node, and each above it. It is empty for nil.
func ancestry(n *node) []*node {
	var line []*node
	for ; n != nil; n = n.parent {
		line = append(line, n)
	}
	return line
}

func (q *queue) fault(at apps.Place, s skip) {
	if q.concerns(at) {
		q.faults = append(q.faults, s.of("", at))
	}
}
