package discover

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/apps"
)

func childOf(parent *apps.App) *apps.App {
	a := &apps.App{Object: new(unstructured.Unstructured), Parent: parent}
	if parent != nil {
		parent.Children = append(parent.Children, a)
	}
	return a
}

func TestLimiterStopsOnlyTheBranchThatIsOverALimit(t *testing.T) {
	t.Setenv("ARGOCD_EXEC_TIMEOUT", "")
	for want, third := range map[string]usage{
		"20000 apps": {apps: 7000}, "1000 apps of apps": {parents: 400}, "1024 MiB": {bytes: 400 << 20}, "30m0s of rendering": {time: 11 * time.Minute},
	} {
		l, root := newLimiter(), childOf(nil)
		heavy, light := childOf(root), childOf(root)
		for i := range 3 {
			a := childOf(heavy)
			if !l.admit(a, nil) {
				t.Fatalf("%s: app %d was refused", want, i)
			}
			l.charge(a, third, nil)
		}
		if len(heavy.Skipped) != 1 || !strings.Contains(heavy.Skipped[0].Message, want) || len(root.Skipped) > 0 {
			t.Errorf("%s: the branch has %+v, and the root %+v", want, heavy.Skipped, root.Skipped)
		}
		late := childOf(heavy)
		if late.Selected = true; l.admit(late, nil) || !heavy.Selected || !l.admit(childOf(light), nil) {
			t.Errorf("%s: want only the stopped branch refused, and reported for the app that was asked for", want)
		}
	}
}
