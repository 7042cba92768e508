package e2e

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

const (
	// keptTime is twice the webhook's default grace, and begins as that does, at the end of the rollout.
	keptTime = 90 * time.Second
	// owedTime is how long Git's count may take, once the deployer has finished.
	owedTime = 180 * time.Second
	// quietTime is how long Argo CD and Flux must send no write in the end.
	quietTime = 20 * time.Second
	// staleTime comes before that. Straight after a sync, Argo CD may compare its old cache, and self-heal once more.
	staleTime = 10 * time.Second
	// slowStart is longer than the grace.
	slowStart = 70 * time.Second
	// busyCells bounds the cells that are at work. All the others only wait.
	busyCells = 6
)

// TestLife runs a sample of the table that make e2e-life runs in full.
func TestLife(t *testing.T) {
	t.Parallel()
	var cells []*lifeCell
	for _, change := range lifeChanges {
		for _, id := range change.sample {
			column := slices.IndexFunc(lifeDeployers, func(d lifeDeployer) bool { return d.id == id })
			if column < 0 {
				t.Fatalf("there is no deployer %q", id)
			}
			cells = append(cells, withItsControl(change, lifeDeployers[column])...)
		}
	}
	runLifeCells(t, cells)
}

// lifeCell is one change under one deployer, and what came of it.
type lifeCell struct {
	change   lifeChange
	deployer lifeDeployer
	guard    rig.Guard

	app      *rig.App
	web      *rig.Workload
	pipeline pipeline

	// ran is false for a cell that -run left out. trace is nil for one that ended early, too.
	ran, failed bool
	trace       rig.Trace
	// waited is how long Git's count took, once the deployer had finished.
	waited time.Duration
}

func withItsControl(change lifeChange, d lifeDeployer) []*lifeCell {
	return []*lifeCell{{change: change, deployer: d, guard: rig.Webhook}, {change: change, deployer: d, guard: rig.NoGuard}}
}

func (c *lifeCell) isControl() bool { return c.guard == rig.NoGuard }

// isHidden reports whether Argo CD is expected to miss the commit until someone syncs by hand.
func (c *lifeCell) isHidden() bool { return c.change.hidden && c.deployer.diffRule && !c.isControl() }

func (c *lifeCell) name() string {
	arm := "webhook"
	if c.isControl() {
		arm = "control"
	}
	return c.change.id + "/" + c.deployer.id + "/" + arm
}

// runLifeCells starts the cells in order. It does without t.Parallel, whose limit would count the cells that wait.
func runLifeCells(t *testing.T, cells []*lifeCell) {
	helm4(t)
	busy := make(chan struct{}, busyCells)
	var running sync.WaitGroup
	for _, c := range cells {
		busy <- struct{}{}
		rest := sync.OnceFunc(func() { <-busy })
		running.Go(func() {
			defer rest()
			c.failed = !t.Run(c.name(), func(t *testing.T) { c.run(t, rest) })
		})
	}
	running.Wait()
}

// run calls rest when only waiting is left.
func (c *lifeCell) run(t *testing.T, rest func()) {
	c.ran = true
	c.prepare(t)
	stop := sync.OnceValue(c.web.Watch())
	defer func() {
		if t.Failed() {
			c.describe(stop())
		}
	}()

	if c.change.slow {
		cluster.Node.SetStartup(c.app.Name, slowStart)
	}
	began := time.Now()
	for _, commit := range c.change.commits {
		await := c.pipeline.push(commit)
		if c.change.slow {
			rest()
		}
		await()
	}
	rest()
	if _, waves := c.pipeline.(argoPipeline); waves && c.change.slow && time.Since(began) < slowStart {
		t.Errorf("Argo CD did not wait for the rollout, so the cell proves nothing: the sync took %v", time.Since(began))
	}
	if got, want := c.web.Image(), c.change.last().imageOrFirst(); got != want {
		t.Errorf("the image is %s, want %s", got, want)
	}

	want := c.change.right
	if c.isControl() {
		want = c.change.unguardedUnder(c.deployer)
		// An autoscaler may mend the harm, and self-heal do it again. The first move is what the control shows.
		c.trace = stop()
		c.trace = c.trace[:min(len(c.trace), 2)]
	} else {
		c.watch()
		c.trace = stop()
	}
	t.Logf("the count went %s", c.trace)
	if counts := slices.Compact([]int64{c.change.live, want}); !slices.Equal(c.trace.Counts(), counts) {
		t.Errorf("the count went %v, want %v", c.trace.Counts(), counts)
	}
}

// prepare brings the workload to where the change finds it.
func (c *lifeCell) prepare(t *testing.T) {
	c.app = cluster.NewApp(t, c.guard)
	c.web = c.app.Workload("Deployment", "web")
	c.pipeline = c.deployer.open(c.app)
	if c.change.needsKEDA() {
		if cluster.Autoscalers == nil {
			t.Fatal("this change needs real KEDA: run it with make e2e-life")
		}
		c.app.SetLoad(c.change.live)
		// KEDA would go on polling for it.
		t.Cleanup(func() { c.app.Kubectl("", "delete", "scaledobjects", "--all", "--wait=false") })
	}
	// With no product, self-heal would undo the autoscaler's count before the change had begun.
	c.pipeline.install(c.change.first, !c.isControl())
	for _, count := range c.change.scaled {
		c.web.Scale(count)
	}
	c.web.AwaitRollout(c.change.live)
	if !c.isControl() {
		c.pipeline.awaitContent()
	}
}

// watch lets time pass after the release, until nothing more may happen.
func (c *lifeCell) watch() {
	t := c.app.T
	if c.isHidden() {
		c.expectHidden()
	}
	if c.change.right == c.change.live {
		c.web.AwaitAnyRollout()
		time.Sleep(keptTime - quietTime)
	} else {
		c.awaitOwed()
		c.web.AwaitAnyRollout()
		time.Sleep(staleTime)
	}
	c.pipeline.awaitContent()
	quietSince := time.Now()
	time.Sleep(quietTime)
	c.pipeline.awaitContent()
	if writes := c.app.WritesSince(quietSince); len(writes) > 0 {
		t.Errorf("the deployer goes on writing: %q", writes)
	}
}

func (c *lifeCell) awaitOwed() {
	began := time.Now()
	for c.web.Count() != c.change.right {
		if time.Since(began) > owedTime {
			c.app.T.Errorf("the count is not %d after %v", c.change.right, owedTime)
			return
		}
		time.Sleep(time.Second)
	}
	c.waited = time.Since(began)
}

// expectHidden fails if the commit is applied by itself, so that no page goes on naming a limit that is gone.
func (c *lifeCell) expectHidden() {
	time.Sleep(keptTime)
	c.pipeline.awaitContent()
	if got := c.web.Count(); got != c.change.live {
		c.app.T.Errorf("the diff rule should hide the commit, but the count is %d", got)
	}
	c.pipeline.(argoPipeline).syncByHand(c.change.last())
}

// describe logs what is needed to find the cause of a failure.
func (c *lifeCell) describe(trace rig.Trace) {
	t := c.app.T
	for _, sample := range trace {
		t.Logf("after %v the count was %d", sample.At.Round(100*time.Millisecond), sample.Count)
	}
	t.Logf("in the namespace %s, the annotations are %v", c.app.Name, c.web.Get().GetAnnotations())
	t.Logf("the count's owners are %v", c.web.CountOwners())
	t.Logf("Argo CD and Flux sent %q", c.app.WritesSince(time.Time{}))
}
