package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type effect struct {
	Effect string
	Count  *int64
}

// String is as a situation's want.
func (e effect) String() string {
	if slices.Contains([]string{"falls", "rises", "starts"}, e.Effect) {
		return fmt.Sprint(e.Effect, " ", *e.Count)
	}
	return e.Effect
}

type jsonReport struct {
	Findings  []struct{ ID, Fix string }
	Workloads []struct {
		Object struct{ Kind string }
		State  string
		effect
		// Next is an object in plan, and a count in audit.
		Next json.RawMessage
	}
}

func readReport(t *testing.T, o outcome) (r jsonReport) {
	t.Helper()
	if o.stdout != "" {
		must(t, json.Unmarshal([]byte(o.stdout), &r))
	}
	return r
}

// effectOn is unlisted if the command does not list the workload.
func (r jsonReport) effectOn(kind string) string {
	for _, w := range r.Workloads {
		if w.Object.Kind != kind {
			continue
		}
		if json.Unmarshal(w.Next, &w.Count) != nil {
			_ = json.Unmarshal(w.Next, &w.effect) // check has none.
		}
		return w.String()
	}
	return unlisted
}

// unlisted is the answer of a command that says nothing of the workload. It agrees with no effect.
const unlisted = "unlisted"

var (
	adoptOutcome = regexp.MustCompile(`Application shop: (\w+)`)
	adoptToday   = regexp.MustCompile(`each sync today: (\w+)(?: to| at)?( \d+)?`)
)

// Every command gives the same effect and count. Where one cannot see a part of the situation, the situation's file
// says what it answers in its place, and why.
func TestCommandsAgree(t *testing.T) {
	eachFile(t, "situations", func(t *testing.T, name string) {
		s := readSituation(t, name)
		outcomes := s.ask(t)
		effects := map[string]string{"adopt": unlisted}
		for command, want := range map[string][]string{"check": s.Check, "plan": s.Plan, "audit": s.Audit} {
			o := outcomes[command]
			r := readReport(t, o)
			var ids []string
			for _, f := range r.Findings {
				ids = append(ids, f.ID)
			}
			slices.Sort(ids)
			if !slices.Equal(ids, want) || o.status != min(len(ids), 1) && s.Want != "unknown" {
				t.Errorf("%s found %v, want %v: %+v", command, ids, want, o)
			}
			effects[command] = r.effectOn(cmp.Or(s.Workload, "Deployment"))
		}
		adopt := outcomes["adopt"]
		if got := adoptOutcome.FindStringSubmatch(adopt.stderr); got == nil || got[1] != s.Adopt {
			t.Errorf("adopt should have %s it: %+v", s.Adopt, adopt)
		}
		if today := adoptToday.FindStringSubmatch(adopt.stderr); today != nil {
			effects["adopt"] = today[1] + today[2]
		}
		for command, got := range effects {
			blind, isBlind := s.Blind[command]
			if isBlind && (blind.Why == "" || blind.Says == s.Want) {
				t.Errorf("the entry for %s under blind needs a reason, and another answer than %q", command, s.Want)
			}
			if want := cmp.Or(blind.Says, s.Want); got != want {
				t.Errorf("%s says %q, want %q: %+v", command, got, want, outcomes[command])
			}
		}
		for command, o := range outcomes {
			// Of the reasons to refuse, audit sees only those that stand in the Application.
			if s.Adopt == "refused" && command != "adopt" && command != "audit" && strings.Contains(o.stdout, "hpa-handover adopt") {
				t.Errorf("%s advises adopt, which refuses: %s", command, o.stdout)
			}
		}
	})
}

// These ids stand in annotations on users' objects.
func TestABroaderIDSilencesAFinding(t *testing.T) {
	all := []string{"check", "plan", "audit"}
	for _, c := range []struct {
		situation, id string
		silent        []string
	}{
		{"exposed", "count-falls", all},
		{"rule-without-respect", "replicas-set", all},
		{"adopting-without-hook", "stale-claim", all},
		{"adopting-without-hook", "count-falls", all},
		{"replace-and-force", "count-falls", all},
		{"leaves-plugin", "replicas-set", []string{"plan"}},
		{"replace-with-hook", "count-falls", nil},
		{"mode-disabled", "count-falls", nil},
	} {
		t.Run(c.situation+" with "+c.id, func(t *testing.T) {
			s := readSituation(t, c.situation)
			annotate := json.RawMessage(`{"metadata": {"annotations": {"hpa-handover/ignore": "` + c.id + `"}}}`)
			s.Synced.App = json.RawMessage(asJSON(t, patched(t, usualApp, s.Synced.App, annotate)))
			outcomes := s.ask(t)
			for _, command := range all {
				if silent := outcomes[command].status == exitOK; silent != slices.Contains(c.silent, command) {
					t.Errorf("%s: silent is %t: %+v", command, silent, outcomes[command])
				}
			}
		})
	}
}
