//go:build long

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

func TestSoak(t *testing.T) {
	for _, how := range []approach{keepGuard, webhookAlone} {
		side(t, string(how.guard), func(t *testing.T) { soak(t, how) })
	}
}

func soak(t *testing.T, how approach) {
	const count = 100
	ways := map[string]rig.Release{
		"client-side":    {},
		"server-side":    serverSide,
		"automated":      {Automated: true},
		"selective":      {Only: "web"},
		"apply strategy": {ApplyStrategy: true},
		"replace":        {Replace: true, Parameters: map[string]string{"hook": "false"}},
	}
	names := slices.Sorted(maps.Keys(ways))
	choose, move := rand.New(rand.NewPCG(1, 0)), rand.New(rand.NewPCG(2, 0))

	app, live := scaledApp(t, how.guard, git2)
	web := live[0]
	stopWatch := web.Watch()
	// Never Git's 2, so that a return to Git's count would show as a fall.
	stopScaling := web.KeepScaling(1500*time.Millisecond, func() int64 { return 3 + move.Int64N(4) })
	tally := map[string]int{}
	for i := range count {
		name := names[choose.IntN(len(names))]
		tally[name]++
		release, image := ways[name], fmt.Sprintf("web:soak-%d", i)
		release.Plugin, release.Files = how.plugin, repo(workload{replicas: 2, image: image})
		if op := app.Sync(release); !op.Succeeded() || web.Image() != image {
			t.Fatalf("release %d (%s) did not go out: %v", i, name, op)
		}
		app.AwaitNoHook()
	}
	stopScaling()

	trace := stopWatch()
	for i, sample := range trace[1:] {
		if !sample.Scaled {
			t.Errorf("after %v, something other than the HPA changed the count from %d to %d", sample.At, trace[i].Count, sample.Count)
		}
	}
	t.Logf("%d releases %v; the HPA changed the count %d times", count, tally, len(trace)-1)
}
