package guard

import (
	"cmp"
	"os"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/hpa-handover/hpa-handover/internal/claim"
)

type facts struct {
	Write
	Autoscaled, LeavesZero bool
	Reported               int64
	LastAsked              claim.Ask
}

func (f facts) write() Write {
	w := f.Write
	w.Record.Asked = f.LastAsked
	if f.Autoscaled {
		w.Scaling = Scaling{Names: []string{"web"}, LeavesZero: f.LeavesZero, Reported: f.Reported}
	}
	return w
}

// The e2e suite holds the admission policies and the running webhook to the same table.
func TestRulesGiveTheTablesAnswers(t *testing.T) {
	text, err := os.ReadFile("testdata/cases.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var table struct {
		Cases []struct {
			Name                 string
			Facts                facts
			NotDeployer, Refuses bool
			Keep, Webhook        *int64
		}
	}
	if err := yaml.Unmarshal(text, &table); err != nil {
		t.Fatal(err)
	}
	reasons := map[Reason]bool{}
	for _, c := range table.Cases {
		if c.NotDeployer {
			// No rule sees the write.
			continue
		}
		if got := Refuses(c.Facts.write()); got != c.Refuses {
			t.Errorf("%s: the refuse guard refuses: %t", c.Name, got)
		}
		check := func(kind Kind, got Decision, want *int64) {
			if count := *cmp.Or(want, &c.Facts.Asked); got.Count != count || (got.Reason != "") != (want != nil) {
				t.Errorf("%s: the %s guard decides %+v, want %d", c.Name, kind, got, count)
			}
			reasons[got.Reason] = true
		}
		check(KindKeep, Keep(c.Facts.write()), c.Keep)
		check(KindWebhook, Webhook(c.Facts.write()), c.Webhook)
	}
	for _, reason := range Reasons() {
		if !reasons[reason] {
			t.Errorf("no case has the reason %s", reason)
		}
	}
}
