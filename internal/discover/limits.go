package discover

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/appset"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
	"github.com/hpa-handover/hpa-handover/internal/render"
)

// usage is what an app takes, together with all that it generates, at any depth.
type usage struct {
	// parents counts the apps that generate others, and loops those of them whose source is that of two ancestors.
	apps, parents, loops int
	bytes                int64
	time                 time.Duration
}

var maxUsage = usage{apps: appset.MaxApps, parents: 1000, loops: 100, bytes: 1 << 30}

// timeFactor is how many times one app's time limit an app may take together with all below it.
const timeFactor = 20

// maxLimitHits is how many siblings may hit a limit before the others are not tried.
const maxLimitHits = 3

// siblings are the apps of one parent that have one folder, or that are sets of one file.
type siblings struct {
	parent *node
	at     apps.Place
}

func (u usage) plus(other usage, sign int) usage {
	return usage{
		u.apps + sign*other.apps, u.parents + sign*other.parents, u.loops + sign*other.loops,
		u.bytes + int64(sign)*other.bytes, u.time + time.Duration(sign)*other.time,
	}
}

// excess names the limit that u is over, if any, and returns the measure that the limit is on.
func (u usage) excess(most usage) (limit string, measure func(usage) int64) {
	switch {
	case u.apps > most.apps:
		return fmt.Sprint(most.apps, " apps"), func(u usage) int64 { return int64(u.apps) }
	case u.parents > most.parents:
		return fmt.Sprint(most.parents, " apps of apps"), func(u usage) int64 { return int64(u.parents) }
	case u.loops > most.loops:
		return fmt.Sprint(most.loops, " apps of apps that repeat their parents' source"), func(u usage) int64 { return int64(u.loops) }
	case u.bytes > most.bytes:
		return fmt.Sprint(most.bytes>>20, " MiB of workloads and Applications"), func(u usage) int64 { return u.bytes }
	case u.time > most.time:
		return fmt.Sprint(most.time, " of rendering (", timeFactor, " times ARGOCD_EXEC_TIMEOUT)"), func(u usage) int64 { return int64(u.time) }
	}
	return "", nil
}

// limiter bounds what generated apps take. Its callers take turns.
type limiter struct {
	most usage
	used map[*node]usage
	// stopped has the apps that are over a limit, with all below them.
	stopped map[*node]error
	hits    map[siblings]int
}

func newLimiter() limiter {
	l := limiter{most: maxUsage, used: map[*node]usage{}, stopped: map[*node]error{}, hits: map[siblings]int{}}
	// Each render reports a setting that is malformed.
	perApp, _ := render.TimeLimit()
	l.most.time = timeFactor * cmp.Or(perApp, time.Hour)
	return l
}

// lineage returns the app and its ancestors. Standard input is none: each Application on it is the user's own.
func lineage(n *node) (line []*node) {
	for ; n != nil && (n.Object != nil || n.At.Tree != nil); n = n.parent {
		line = append(line, n)
	}
	return line
}

// stoppedAbove returns the app itself or an ancestor, if a limit has stopped that.
func (l *limiter) stoppedAbove(n *node) *node {
	for _, member := range lineage(n) {
		if l.stopped[member] != nil {
			return member
		}
	}
	return nil
}

func siblingsOf(n *node) []siblings {
	switch {
	case n.parent == nil:
		return nil
	case n.IsSet():
		return []siblings{{n.parent, apps.Place{Tree: n.At.Tree, Name: n.At.Name}}}
	}
	var all []siblings
	for _, folder := range n.folders {
		all = append(all, siblings{n.parent, folder})
	}
	return all
}

// refusal is set if too many of the app's siblings have hit a limit.
func (l *limiter) refusal(n *node) error {
	for _, s := range siblingsOf(n) {
		if l.hits[s] >= maxLimitHits {
			return fmt.Errorf("%w of %d apps from %s that hit a limit: fix those first", manifest.ErrLimit, maxLimitHits, s.at.File())
		}
	}
	return nil
}

func usageOf(n *node, out apps.Output, took time.Duration) usage {
	u := usage{apps: len(out.Found), parents: min(len(out.Found), 1), time: took}
	sameSource := func(x, y argocd.Source) bool { return x.RepoURL == y.RepoURL && x.Path == y.Path && x.Chart == y.Chart }
	others := func(member *node) bool { return !slices.EqualFunc(member.Spec.Sources, n.Spec.Sources, sameSource) }
	if len(n.Spec.Sources) > 0 && len(slices.DeleteFunc(lineage(n), others)) > 2 {
		u.loops = u.parents
	}
	for _, o := range out.Found {
		u.bytes += manifest.Size(o.Object.Object)
	}
	for _, o := range out.Customs {
		u.bytes += manifest.Size(o.Object.Object)
	}
	for _, w := range out.Manifests {
		u.bytes += manifest.Size(w.Object.Object)
	}
	return u
}

// charge counts a rendered app. Past a limit it stops the lowest app that has most of the excess, and spares the rest.
func (l *limiter) charge(n *node, own usage, hitLimit bool) {
	if hitLimit {
		for _, s := range siblingsOf(n) {
			l.hits[s]++
		}
	}
	line := lineage(n)
	if len(line) == 0 || l.stoppedAbove(n) != nil {
		return
	}
	for _, member := range line {
		l.used[member] = l.used[member].plus(own, 1)
	}
	culprit := line[len(line)-1]
	limit, measure := l.used[culprit].excess(l.most)
	if measure == nil {
		return
	}
	for total := measure(l.used[culprit]); ; {
		children := culprit.children
		i := slices.IndexFunc(children, func(child *node) bool { return child.parent == culprit && 2*measure(l.used[child]) > total })
		if i < 0 {
			break
		}
		culprit = children[i]
	}
	l.stopped[culprit] = fmt.Errorf("%w of %s below one app: check that its apps do not generate each other, or split it", manifest.ErrLimit, limit)
	freed := l.used[culprit]
	for _, member := range lineage(culprit) {
		l.used[member] = l.used[member].plus(freed, -1)
	}
}
