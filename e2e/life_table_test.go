//go:build long

package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// TestWholeLife writes its tables in docs/measurements.md, if every cell is run. A cell that fails is marked there.
func TestWholeLife(t *testing.T) {
	if cluster.Autoscalers == nil {
		t.Fatal("this test needs real KEDA: run it with make e2e-life")
	}
	var cells []*lifeCell
	for _, change := range lifeChanges {
		for _, d := range lifeDeployers {
			cells = append(cells, withItsControl(change, d)...)
		}
	}
	// The cells that wait longest start first.
	runLifeCells(t, slices.SortedStableFunc(slices.Values(cells), func(a, b *lifeCell) int { return cmp.Compare(b.patience(), a.patience()) }))

	if slices.ContainsFunc(cells, func(c *lifeCell) bool { return !c.ran }) {
		t.Log("docs/measurements.md is left as it is, because not every cell was run")
		return
	}
	writeMeasurement(t, "life", lifeReport(t, cells))
}

// patience is about how long the cell waits.
func (c *lifeCell) patience() (wait time.Duration) {
	if c.change.slow {
		wait += slowStart
	}
	if !c.isControl() {
		wait += keptTime
	}
	return wait
}

func (c *lifeCell) String() string {
	switch {
	case c.failed:
		return strings.TrimSpace(c.trace.String() + " **(fails the test)**")
	case c.isHidden():
		return fmt.Sprint(c.change.live, "†")
	}
	return c.trace.String()
}

func lifeReport(t *testing.T, cells []*lifeCell) string {
	server, err := cluster.Kube.Discovery().ServerVersion()
	rig.Check(t, err)
	kubernetes, _, _ := strings.Cut(server.GitVersion, "-")

	var guarded, controls []*lifeCell
	var right, rightUnguarded int
	var longest time.Duration
	for _, c := range cells {
		if c.isControl() {
			controls = append(controls, c)
			if !c.failed && c.change.unguardedUnder(c.deployer) == c.change.right {
				rightUnguarded++
			}
			continue
		}
		guarded = append(guarded, c)
		longest = max(longest, c.waited)
		if !c.failed && !c.isHidden() {
			right++
		}
	}

	var text strings.Builder
	fmt.Fprintf(&text, "Measured by `make e2e-life` on Argo CD %s, kustomize-controller %s, KEDA %s and Kubernetes %s.\n\n",
		cluster.ArgoVersion(), cluster.FluxVersion, cluster.Autoscalers.KEDAVersion, kubernetes)
	fmt.Fprintf(&text, "With the webhook, **%d of %d** are right. Git's count came at most %.0f s after the deployer had finished.\n\n%s\n",
		right, len(guarded), longest.Seconds(), lifeTable(guarded))
	fmt.Fprintf(&text, "With no webhook and no diff rule, %d are right. Each cell ends at the count's first move.\n\n%s",
		rightUnguarded, lifeTable(controls))
	return text.String()
}

// lifeTable takes the cells row by row.
func lifeTable(cells []*lifeCell) string {
	var text strings.Builder
	text.WriteString("| Change | Git's count | Right |")
	for _, d := range lifeDeployers {
		fmt.Fprintf(&text, " %s |", d.name)
	}
	fmt.Fprintf(&text, "\n|---|---|--:|%s\n", strings.Repeat("---|", len(lifeDeployers)))
	for row := range slices.Chunk(cells, len(lifeDeployers)) {
		change := row[0].change
		inGit := slices.Compact([]string{change.first.countText(), change.last().countText()})
		fmt.Fprintf(&text, "| %s | %s | %d |", change.name, strings.Join(inGit, ", then "), change.right)
		for _, c := range row {
			fmt.Fprintf(&text, " %s |", c)
		}
		text.WriteString("\n")
	}
	return text.String()
}

func (c commit) countText() string {
	if c.replicas == noCount {
		return "none"
	}
	return fmt.Sprint(c.replicas)
}
