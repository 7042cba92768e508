package guard_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/internal/guard"
)

var seeds = flag.Uint64("seeds", 12, "how many random histories to play under each deployer")

// commit is what Git says. Its autoscaler is Kind/name, or "".
type commit struct {
	count      int64
	image      int
	autoscaler string
}

func idles(autoscaler string) bool { return strings.HasPrefix(autoscaler, "ScaledObject/") }

// history is one workload's life, and what its owners may expect of it.
type history struct {
	*server
	random *rand.Rand
	deploy deploy
	log    []string
	seen   map[string]int

	git     commit
	applied *unstructured.Unstructured
	// autoscalers exist, and cached are those that the webhook knows of. gone has the time when each left the cache.
	autoscalers, cached map[string]bool
	gone                map[string]time.Time
	lateUntil           time.Time
	rolloutUntil        time.Time

	// These are the webhook's memory, which a restart loses.
	grace       guard.Grace
	reappliedAt time.Time

	// autoscaled is set while the count is an autoscaler's choice, and Git has had an autoscaler ever since.
	autoscaled bool
	// byPerson is set from a person's write until the next apply.
	byPerson bool
	// released is set if the webhook saw the last release through, and nobody has interfered since.
	released bool
	// everScaled is set once the backstop has had any reason to refuse.
	everScaled bool
}

func (h *history) note(format string, args ...any) {
	state := "absent"
	if h.live != nil {
		claims := h.read(h.live).Claims
		state = fmt.Sprintf("%d by %q, %v", h.count(), claims.Setter, claims.Record)
	}
	h.log = append(h.log, fmt.Sprintf("%s  %-60s %s", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...), state))
}

func (h *history) fail(format string, args ...any) {
	h.t.Helper()
	h.t.Fatalf("%s\n%s", fmt.Sprintf(format, args...), strings.Join(h.log, "\n"))
}

func pick[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

func scalingOf(names []string) guard.Scaling {
	return guard.Scaling{Names: names, LeavesZero: slices.ContainsFunc(names, idles)}
}

// catchUp gives the webhook's cache the autoscalers, unless it is late.
func (h *history) catchUp() {
	now := time.Now()
	if !h.webhookDown && !now.Before(h.lateUntil) {
		for name := range h.cached {
			if !h.autoscalers[name] {
				h.autoscalerGone(name)
			}
		}
		h.cached = maps.Clone(h.autoscalers)
	}
	maps.DeleteFunc(h.gone, func(_ string, at time.Time) bool { return now.Sub(at) > guard.DefaultGrace })
	h.scaling, h.lately = scalingOf(slices.Sorted(maps.Keys(h.cached))), scalingOf(slices.Sorted(maps.Keys(h.gone)))
}

func (h *history) autoscalerGone(name string) {
	h.gone[name], h.grace = time.Now(), h.grace.Scaled()
	if time.Since(h.reappliedAt) < guard.DefaultGrace {
		stored := guard.Stored{Object: h.read(h.live)}
		h.settle(stored, stored.Pruned())
		h.note("the reconciler: %v", stored.Pruned())
	}
}

// pass lets time go by, in which the reconciler looks every five seconds.
func (h *history) pass(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		time.Sleep(5 * time.Second)
		h.catchUp()
		if !h.webhookDown && h.live != nil {
			h.reconcile()
		}
	}
}

func (h *history) reconcile() {
	stored := guard.Stored{Object: h.read(h.live), Scaling: h.scaling}
	rollout := guard.Rollout{Ended: !time.Now().Before(h.rolloutUntil), Deadline: time.Hour}
	decide := func() guard.Step {
		h.grace = h.grace.Observe(stored, rollout, time.Now())
		return guard.Settle(stored, h.grace.Waited(guard.DefaultGrace, time.Now()))
	}
	step := decide()
	if step.Action == guard.Scale || step.Action == guard.Retire {
		stored.Scaling = scalingOf(slices.Sorted(maps.Keys(h.autoscalers)))
		step = decide()
	}
	if step.Action != guard.Nothing && guard.AttentionOf(stored.Claims) == guard.Never {
		h.fail("the reconciler would never look, and has this to do: %v", step)
	}
	if step.Action != guard.Wait {
		h.grace = guard.Grace{}
	}
	if step.Action == guard.Nothing || step.Action == guard.Wait {
		return
	}
	before := h.count()
	h.settle(stored, step)
	h.seen[string(step.Action)]++
	h.note("the reconciler: %v", step)
	switch after := h.count(); {
	case after == before:
	case h.byPerson:
		h.fail("the reconciler overrode a person")
	case h.autoscaled && after < before:
		h.fail("the reconciler cut an autoscaled count")
	default:
		h.autoscaled = false
	}
}

func (h *history) apply() (stored bool) {
	next := manifest(h.git.count, h.git.image)
	before := h.live.DeepCopy()
	if err := h.deploy(h.server, h.applied, next); err != nil {
		h.seen["refused"]++
		h.note("the apply is refused")
		if !h.webhookDown || !h.everScaled && h.git.count != noCount {
			h.fail("the backstop refused what it must not: %v", err)
		}
		return false
	}
	h.applied, h.byPerson = next, false
	h.note("the apply")
	if before == nil {
		return true
	}
	if !reflect.DeepEqual(before.Object["spec"].(object)["template"], h.live.Object["spec"].(object)["template"]) {
		h.rolloutUntil = time.Now().Add(pick(h.random, 0, 10*time.Second, 70*time.Second))
	}
	// A count of 0 in Git is told from parking only by the webhook.
	if h.autoscaled && h.count() < countOf(before) && (h.git.count != 0 || !h.webhookDown) {
		h.fail("the apply cut an autoscaled count")
	}
	h.autoscaled = h.autoscaled && h.count() == countOf(before)
	return true
}

// release makes a commit, and sends its writes in any order. One may wait for the rollout, as a later wave does.
func (h *history) release() {
	last := h.git
	if h.random.IntN(2) == 0 {
		h.git.count = pick[int64](h.random, noCount, 0, 1, 2, 2, 5, 12)
	}
	if h.random.IntN(2) == 0 {
		h.git.autoscaler = pick(h.random, "", "HorizontalPodAutoscaler/web", "HorizontalPodAutoscaler/other", "ScaledObject/web", "ScaledObject/other")
	}
	h.git.image += min(h.random.IntN(4), 1)
	h.note("Git says %+v", h.git)
	// A count of 0 in Git parks the workload, unless it stood there beside KEDA and still does.
	parks := h.git.count == 0 && (last.count != 0 || !idles(last.autoscaler) || !idles(h.git.autoscaler))
	h.autoscaled = h.autoscaled && h.git.autoscaler != "" && !parks

	h.released = !h.webhookDown
	steps := []func(){
		func() { h.released = h.apply() && h.released },
		func() {
			if h.git.autoscaler != "" {
				h.autoscalers[h.git.autoscaler] = true
				h.note("its autoscaler is applied")
			}
		},
		func() {
			maps.DeleteFunc(h.autoscalers, func(name string, _ bool) bool { return name != h.git.autoscaler })
			h.note("the prune")
		},
	}
	rolloutBefore := h.rolloutUntil
	for _, i := range h.random.Perm(len(steps)) {
		steps[i]()
		h.catchUp()
		if h.rolloutUntil != rolloutBefore && h.random.IntN(3) == 0 {
			h.pass(time.Until(h.rolloutUntil))
		}
		h.pass(pick(h.random, 0, 0, 10*time.Second))
	}
}

func (h *history) repeat() {
	if !h.apply() {
		return
	}
	before := h.live.DeepCopy()
	time.Sleep(2 * time.Second)
	if !h.apply() || !reflect.DeepEqual(before, h.live) {
		h.fail("a repeated apply changed\n%v\nto\n%v", before, h.live)
	}
}

func (h *history) autoscale() {
	keda := slices.ContainsFunc(slices.Collect(maps.Keys(h.autoscalers)), idles)
	// An HPA stands down at zero.
	if len(h.autoscalers) == 0 || h.count() == 0 && !keda {
		return
	}
	count, manager := pick[int64](h.random, 1, 3, 8, 9), deployer.HPAManager
	if keda && (h.count() == 0 || h.random.IntN(3) == 0) {
		count, manager = 1-min(h.count(), 1), deployer.KEDAManager
	}
	if count != h.count() {
		h.scale(manager, count)
		h.autoscaled = h.git.autoscaler != "" && (h.git.count != 0 || idles(h.git.autoscaler)) && h.appliedIsGit()
		h.byPerson, h.everScaled = false, true
		h.note("%s scales", manager)
	}
}

func (h *history) appliedIsGit() bool {
	return reflect.DeepEqual(h.applied, manifest(h.git.count, h.git.image))
}

func (h *history) personScales() {
	count := pick[int64](h.random, 0, 4, 6)
	if count == h.count() {
		return
	}
	manager := pick(h.random, "kubectl", "k9s", "some-dashboard", "kubectl-edit")
	if manager == "kubectl-edit" {
		obj := h.live.DeepCopy()
		setCount(obj, count)
		if _, err := h.update(client{manager: manager}, obj); err != nil || h.count() != count {
			h.fail("a person's edit to %d did not go through: %v", count, err)
		}
	}
	h.scale(manager, count)
	h.byPerson, h.autoscaled, h.released = true, false, false
	h.everScaled = h.everScaled || manager == "some-dashboard"
	h.note("a person scales with %s", manager)
}

// personPins deletes the autoscalers, well after the last release.
func (h *history) personPins() {
	h.rest()
	if h.webhookDown {
		return
	}
	clear(h.autoscalers)
	h.byPerson, h.autoscaled, h.released = true, false, false
	h.note("a person deletes the autoscaler")
	h.rest()
}

func (h *history) restart() {
	h.grace, h.reappliedAt, h.cached = guard.Grace{}, time.Time{}, maps.Clone(h.autoscalers)
	h.lateUntil = time.Time{}
	clear(h.gone)
	h.catchUp()
}

// rest waits until all has settled, and checks where that is.
func (h *history) rest() {
	h.pass(max(time.Until(h.rolloutUntil), time.Until(h.lateUntil), 0) + 2*guard.DefaultGrace)
	if h.webhookDown {
		return
	}
	claims := h.read(h.live).Claims
	hidden := slices.Contains([]claim.Setter{claim.ByWebhook, claim.ByAutoscaler, claim.ByReconciler}, claims.Setter)
	switch unscaled := len(h.autoscalers) == 0; {
	case claims.Record.Settling:
		h.fail("it is still settling")
	case unscaled && hidden:
		h.fail("a claim hides the count from Argo CD's diff, and nothing scales it")
	case unscaled && h.released && h.git.count != noCount && h.count() != h.git.count && !h.sentNothing():
		h.fail("it has no autoscaler, and did not end at Git's count")
	case unscaled && h.released && h.git.count != noCount:
		h.seen["ended at Git's count"]++
	}
}

// sentNothing is for a release that left no mark, because Flux's dry run showed no change, or because the autoscaler
// moved a count that had been Git's. The next apply must then set Git's count at once.
func (h *history) sentNothing() bool {
	pinned := h.read(h.live).Claims.Record.Pinned != nil
	h.seen["ended at the next apply"]++
	return pinned && h.apply() && h.count() == h.git.count
}

func (h *history) play() {
	h.git = commit{count: 2}
	h.release()
	for range 25 {
		switch h.random.IntN(16) {
		case 0, 1, 2, 3, 4:
			h.release()
		case 5, 6, 7, 8:
			h.autoscale()
		case 9:
			h.repeat()
		case 10:
			h.personScales()
		case 11:
			pick(h.random, h.personPins, h.rest, h.rest)()
		case 12:
			h.lateUntil = time.Now().Add(20 * time.Second)
			h.note("the cache is late")
		case 13:
			h.restart()
			h.note("the webhook restarts")
		case 14:
			h.webhookDown = !h.webhookDown && h.random.IntN(2) == 0
			h.restart()
			h.note("the webhook is down: %t", h.webhookDown)
		}
		h.pass(pick(h.random, 5*time.Second, 5*time.Second, 30*time.Second))
	}
	h.webhookDown = false
	h.restart()
	h.rest()
}

// An autoscaled count is never cut, a person is never overridden, a workload with no autoscaler ends at Git's count,
// and a repeated apply changes nothing.
func TestRandomHistories(t *testing.T) {
	cel, seen := readShipped(t), map[string]int{}
	for i, name := range slices.Sorted(maps.Keys(deployers)) {
		for seed := range *seeds {
			t.Run(fmt.Sprintf("%s/seed %d", name, seed), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					h := &history{
						server: newServer(t, cel), random: rand.New(rand.NewPCG(seed, uint64(i))), deploy: deployers[name], seen: seen,
						autoscalers: map[string]bool{}, gone: map[string]time.Time{},
					}
					h.decided = func(d guard.Decision) {
						seen[string(d.Reason)]++
						h.everScaled = h.everScaled || d.Reason != ""
						if d.Reason != "" && !d.Record.Settling {
							h.reappliedAt = time.Now()
						}
					}
					h.play()
				})
			})
		}
	}
	t.Log(seen)
	for _, event := range []string{"autoscaled", "field-removed", "falls-to-one", "close", "scale", "hand-back", "retire", "refused", "ended at Git's count"} {
		if seen[event] == 0 {
			t.Errorf("no history had the event %q", event)
		}
	}
}
