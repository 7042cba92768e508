package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite testdata/golden")

// Scripts rely on the JSON and the exit statuses. To pin those of another situation, add an empty file of its name.
func TestGolden(t *testing.T) {
	eachFile(t, "golden", func(t *testing.T, name string) {
		outcomes, got := readSituation(t, name).ask(t), ""
		for _, command := range []string{"check", "plan", "audit", "adopt"} {
			got += fmt.Sprintf("-- %s: exit status %d --\n%s", command, outcomes[command].status, outcomes[command].stdout)
		}
		path := filepath.Join(testdata, "golden", name+".txt")
		if *update {
			must(t, os.WriteFile(path, []byte(got), 0o644))
		}
		want, err := os.ReadFile(path)
		must(t, err)
		if diff := cmp.Diff(string(want), got); diff != "" {
			t.Errorf("-want +got:\n%s", diff)
		}
	})
}

func TestEveryCommandHasEveryFormat(t *testing.T) {
	marks := map[string]string{
		"text":     "error[replicas-set] shop",
		"json":     `"id": "replicas-set"`,
		"sarif":    `"ruleId": "replicas-set"`,
		"github":   "::error title=Git sets the count of an autoscaled workload (replicas-set)",
		"gitlab":   `"check_name": "replicas-set"`,
		"markdown": "**Exposed: 1 of 1 autoscaled workload, in 1 app.**",
	}
	connection := readSituation(t, "exposed").enter(t)
	for _, args := range [][]string{
		{"check"},
		append([]string{"plan", "--app=app.yaml", "--model-only"}, connection...),
		append([]string{"audit"}, connection...),
	} {
		for format, mark := range marks {
			t.Run(args[0]+" "+format, func(t *testing.T) {
				file := filepath.Join(t.TempDir(), "report")
				o := runCommand(t, slices.Concat(args, []string{"-o", format, "--report", format + "=" + file})...)
				if o.status != exitFindings || !strings.Contains(o.stdout, mark) {
					t.Errorf("want %q, got %+v", mark, o)
				}
				if written, err := os.ReadFile(file); err != nil || string(written) != o.stdout {
					t.Errorf("--report wrote %q, %v", written, err)
				}
			})
		}
	}
}

func TestPlanShowsTheCountStraightAfterTheSyncAndOnceSettled(t *testing.T) {
	for name, want := range map[string]string{"hpa-removed-under-webhook": "[10 → 10 → 3*]", "keda-restores-count": "[10 → 2 → 1*]"} {
		t.Run(name, func(t *testing.T) {
			connection := readSituation(t, name).enter(t)
			o := runCommand(t, append([]string{"plan", "--app=app.yaml", "--model-only"}, connection...)...)
			if !strings.Contains(o.stdout, want) {
				t.Errorf("want %q, got %+v", want, o)
			}
		})
	}
}
