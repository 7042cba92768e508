package discover

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/appset"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

// usage is what an app takes, together with all that it generates, at any depth.
type usage struct {
	// parents counts the apps that generate others.
	apps, parents int
	bytes         int64
	time          time.Duration
}

var maxUsage = usage{apps: appset.MaxApps, parents: 1000, bytes: 1 << 30, time: time.Hour}

// maxLimitHits is how many apps of one folder may hit a limit before the folder's other apps are not tried.
const maxLimitHits = 3

func (u usage) plus(other usage, sign int) usage {
	return usage{u.apps + sign*other.apps, u.parents + sign*other.parents, u.bytes + int64(sign)*other.bytes, u.time + time.Duration(sign)*other.time}
}

// excess names the limit that u is over, if any, and returns the measure that the limit is on.
func (u usage) excess() (limit string, measure func(usage) int64) {
	switch {
	case u.apps > maxUsage.apps:
		return fmt.Sprint(maxUsage.apps, " apps"), func(u usage) int64 { return int64(u.apps) }
	case u.parents > maxUsage.parents:
		return fmt.Sprint(maxUsage.parents, " apps of apps"), func(u usage) int64 { return int64(u.parents) }
	case u.bytes > maxUsage.bytes:
		return fmt.Sprint(maxUsage.bytes>>20, " MiB of workloads and Applications"), func(u usage) int64 { return u.bytes }
	case u.time > maxUsage.time:
		return fmt.Sprint(maxUsage.time, " of rendering"), func(u usage) int64 { return int64(u.time) }
	}
	return "", nil
}

// limiter bounds what generated apps take. Its callers take turns.
type limiter struct {
	used    map[*apps.App]usage
	stopped map[*apps.App]bool
	hits    map[apps.Place]int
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
	if a.IsSet() {
		return []apps.Place{a.At}
	}
	return s.loader.Folders(ctx, a)
}

// admit reports whether the app may be rendered. An app that was stopped answers for all below it.
func (l *limiter) admit(a *apps.App, places []apps.Place) bool {
	if l.isStopped(a) {
		return false
	}
	if i := slices.IndexFunc(places, func(p apps.Place) bool { return l.hits[p] >= maxLimitHits }); i >= 0 {
		a.Skip(finding.Failed, fmt.Sprintf("%v of %d apps from %s that hit a limit: fix those first", manifest.ErrLimit, maxLimitHits, places[i].File()), "")
		return false
	}
	return true
}

// hitLimit goes by the message, because a renderer's error is text by now.
func hitLimit(s finding.Skipped) bool { return strings.Contains(s.Message, manifest.ErrLimit.Error()) }

func usageOf(a *apps.App, took time.Duration) usage {
	u := usage{apps: len(a.Found), parents: min(len(a.Found), 1), time: took}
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
			l.hits[p]++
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
	limit, measure := l.used[culprit].excess()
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
