package generated

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/plugin"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", name))
	if err != nil && !*update {
		t.Fatal(err)
	}
	return string(text)
}

func wantFile(t *testing.T, name, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(filepath.Join("..", "..", name), []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(want, read(t, name)); diff != "" {
		t.Errorf("%s is out of date; run make docs (-want +got):\n%s", name, diff)
	}
}

func TestPluginDefinition(t *testing.T) {
	definition, err := plugin.Definition()
	if err != nil {
		t.Fatal(err)
	}
	wantFile(t, "plugin.yaml", string(definition))
}

func wantTable(t *testing.T, page, name, table string) {
	t.Helper()
	begin, end := "<!-- begin "+name+" -->\n", "<!-- end "+name+" -->"
	before, rest, _ := strings.Cut(read(t, page), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("%s lacks the marks around its table", page)
	}
	wantFile(t, page, before+begin+table+end+after)
}

func TestReferenceListsTheParameters(t *testing.T) {
	table := "| Parameter | Flag | Type | Default | Meaning |\n|---|---|---|---|---|\n"
	for _, d := range plugin.Declarations() {
		table += fmt.Sprintf("| `%s` | `--%s` | %s | %s | %s |\n", d.Name, d.Flag, d.Type, d.Default, d.Help)
	}
	wantTable(t, "docs/reference.md", "parameters", table)
}

func TestManualListsTheFindings(t *testing.T) {
	table := "| Id | Meaning |\n|---|---|\n"
	for _, kind := range finding.Catalogue() {
		table += fmt.Sprintf("| `%s` | %s. %s |\n", kind.ID, kind.Title, kind.Effect)
	}
	wantTable(t, "docs/findings.md", "findings", table)
}
