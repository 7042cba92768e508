package webhook

import (
	"testing"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/internal/webhook/live"
	"github.com/hpa-handover/hpa-handover/transform"
)

func TestOnlyAStoredChangeIsReported(t *testing.T) {
	h, events := testHandler(ModeKeep, underHPA)
	ref := transform.Ref{Group: "apps", Kind: "Deployment", Name: "web"}
	current := deployment(8, hpaEntry)
	store := func(next *claim.Workload, resourceVersion string) {
		versionOf := func(w *claim.Workload) *live.Version[facts] {
			f, _ := readFacts(ref, &w.ObjectMeta)
			return &live.Version[facts]{ResourceVersion: w.ResourceVersion, Facts: f}
		}
		next.ResourceVersion, next.Generation = resourceVersion, current.Generation+1
		h.reporter.stored(ref, versionOf(current), versionOf(next))
		current = next
	}
	admit := func(count int64) *claim.Workload {
		req := request(t, deployer.ArgoManager, current, deployment(count, argoEntry))
		return stored(t, req, h.Handle(t.Context(), req))
	}
	want := func(n int, after string) {
		t.Helper()
		if len(events) != n {
			t.Fatalf("after %s there are %d Events, want %d", after, len(events), n)
		}
	}

	admit(2)
	store(deployment(9, hpaEntry), "2")
	want(0, "a write that lost to the HPA, or was refused")
	store(admit(2), "3")
	want(1, "its retry")
	store(admit(3), "4")
	want(2, "a second release at once")
	store(admit(3), "5")
	want(2, "the same release again")
}
