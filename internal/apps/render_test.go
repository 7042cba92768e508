package apps

import (
	"errors"
	"testing"

	"github.com/hpa-handover/hpa-handover/internal/finding"
)

func TestAppsThatNeedOneHostFailAlike(t *testing.T) {
	const want = "it needs a chart or a base from charts.example.com, which could not be reached"
	for _, text := range []string{
		`chart a/Chart.yaml: helm dependency: Get "https://charts.example.com/index.yaml": dial tcp: lookup charts.example.com: no such host`,
		`b/kustomization.yaml: fatal: unable to access 'https://charts.example.com/b/': Could not resolve host: charts.example.com`,
	} {
		var a App
		if a.skipFor(errors.New(text)); len(a.Skipped) != 1 || a.Skipped[0].Reason != finding.Failed || a.Skipped[0].Message != want {
			t.Errorf("got %+v", a.Skipped)
		}
	}
}
