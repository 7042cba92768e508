package discover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/appset"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/finding"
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
	parent *apps.App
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
	most    usage
	used    map[*apps.App]usage
	stopped map[*apps.App]bool
	hits    map[siblings]int
}

func newLimiter() limiter {
	l := limiter{most: maxUsage, used: map[*apps.App]usage{}, stopped: map[*apps.App]bool{}, hits: map[siblings]int{}}
	// Each render reports a setting that is malformed.
	perApp, _ := render.TimeLimit()
	l.most.time = timeFactor * cmp.Or(perApp, time.Hour)
	return l
}

// lineage returns the app and its ancestors. Standard input is none: each Application on it is the user's own.
func lineage(a *apps.App) (line []*apps.App) {
	for ; a != nil && (a.Object != nil || a.At.Tree != nil); a = a.Parent {
		line = append(line, a)
	}
	return line
}

func (l *limiter) isStopped(a *apps.App) bool {
	return slices.ContainsFunc(lineage(a), func(a *apps.App) bool { return l.stopped[a] })
}

func (s *search) hitPlaces(ctx context.Context, a *apps.App) []apps.Place {
	switch {
	case a.Parent == nil:
		return nil
	case a.IsSet():
		return []apps.Place{{Tree: a.At.Tree, Name: a.At.Name}}
	}
	return s.loader.Folders(ctx, a)
}

// admit reports whether the app may be rendered. An app that was stopped answers for all below it.
func (l *limiter) admit(a *apps.App, places []apps.Place) bool {
	for _, member := range lineage(a) {
		if l.stopped[member] {
			member.Selected = member.Selected || a.Selected
			return false
		}
	}
	if i := slices.IndexFunc(places, func(p apps.Place) bool { return l.hits[siblings{a.Parent, p}] >= maxLimitHits }); i >= 0 {
		a.Skip(finding.Failed, fmt.Sprintf("%v of %d apps from %s that hit a limit: fix those first", manifest.ErrLimit, maxLimitHits, places[i].File()), "")
		return false
	}
	return true
}

// hitLimit goes by the message, because a renderer's error is text by now.
func hitLimit(s finding.Skipped) bool { return strings.Contains(s.Message, manifest.ErrLimit.Error()) }

func usageOf(a *apps.App, took time.Duration) usage {
	u := usage{apps: len(a.Found), parents: min(len(a.Found), 1), time: took}
	sameSource := func(x, y argocd.Source) bool { return x.RepoURL == y.RepoURL && x.Path == y.Path && x.Chart == y.Chart }
	others := func(member *apps.App) bool { return !slices.EqualFunc(member.Spec.Sources, a.Spec.Sources, sameSource) }
	if len(a.Spec.Sources) > 0 && len(slices.DeleteFunc(lineage(a), others)) > 2 {
		u.loops = u.parents
	}
	for _, o := range slices.Concat(a.Found, a.Customs) {
		u.bytes += manifest.Size(o.Object.Object)
	}
	for _, w := range a.Workloads {
		u.bytes += manifest.Size(w.Object.Object)
	}
	return u
}

// charge counts a rendered app. Past a limit it stops the lowest app that has most of the excess, and spares the rest.
func (l *limiter) charge(a *apps.App, own usage, places []apps.Place) {
	if slices.ContainsFunc(a.Skipped, hitLimit) {
		for _, p := range places {
			l.hits[siblings{a.Parent, p}]++
		}
	}
	line := lineage(a)
	if len(line) == 0 || l.isStopped(a) {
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
		children := culprit.Children
		i := slices.IndexFunc(children, func(child *apps.App) bool { return child.Parent == culprit && 2*measure(l.used[child]) > total })
		if i < 0 {
			break
		}
		culprit = children[i]
	}
	culprit.Skip(finding.Failed, fmt.Sprintf("%v of %s below one app: check that its apps do not generate each other, or split it", manifest.ErrLimit, limit), "")
	l.stopped[culprit] = true
	freed := l.used[culprit]
	for _, member := range lineage(culprit) {
		l.used[member] = l.used[member].plus(freed, -1)
	}
}
