package discover

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/apps"
)

func childOf(parent *node) *node {
	n := &node{Definition: apps.Definition{Object: new(unstructured.Unstructured)}, parent: parent}
	if parent != nil {
		parent.children = append(parent.children, n)
	}
	return n
}

func TestLimiterStopsOnlyTheBranchThatIsOverALimit(t *testing.T) {
	t.Setenv("ARGOCD_EXEC_TIMEOUT", "")
	for want, third := range map[string]usage{
		"20000 apps": {apps: 7000}, "1000 apps of apps": {parents: 400}, "1024 MiB": {bytes: 400 << 20}, "30m0s of rendering": {time: 11 * time.Minute},
	} {
		t.Run(want, func(t *testing.T) {
			q, root := newQueue(&ground{}), childOf(nil)
			heavy, light := childOf(root), childOf(root)
			for i := range 3 {
				n := childOf(heavy)
				if q.limiter.stoppedAbove(n) != nil {
					t.Fatalf("app %d was refused", i)
				}
				q.limiter.charge(n, third, false)
			}
			if stopped := q.limiter.stopped; len(stopped) != 1 || !strings.Contains(fmt.Sprint(stopped[heavy]), want) {
				t.Errorf("want only the heavy branch stopped, got %v", stopped)
			}
			late := childOf(heavy)
			late.asked = true
			q.nodes = []*node{root, heavy, light, late}
			if q.limiter.stoppedAbove(late) != heavy || !q.selection().apps[heavy] || q.limiter.stoppedAbove(childOf(light)) != nil {
				t.Error("want only the stopped branch refused, and reported for the app that was asked for")
			}
		})
	}
}
