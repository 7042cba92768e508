package discover

import (
	"errors"
	"testing"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/finding"
)

func TestAppsThatNeedOneHostFailAlike(t *testing.T) {
	const want = "it needs a chart or a base from charts.example.com, which could not be reached"
	for program, text := range map[string]string{
		"helm": `chart a/Chart.yaml: helm dependency: Get "https://charts.example.com/index.yaml": dial tcp: lookup charts.example.com: no such host`,
		"git":  `b/kustomization.yaml: fatal: unable to access 'https://charts.example.com/b/': Could not resolve host: charts.example.com`,
	} {
		if s := skipFor(errors.New(text), apps.Place{}); s.reason != finding.Failed || s.message != want {
			t.Errorf("%s: got %#v", program, s)
		}
	}
}
