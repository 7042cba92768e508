package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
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
