//go:build long

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// TestMeasureMatrix writes its table in docs/measurements.md, and the README's picture.
func TestMeasureMatrix(t *testing.T) {
	annotationOnly := approach{name: "Annotation only", plugin: true, annotationOnly: true}
	respectByManager := approach{name: "Respect by manager", respect: true, byManager: true}
	columns := []approach{keepField, deleteField, respect, respectByManager, annotationOnly, hookAlone, keepGuard, webhookAlone, pluginAndWebhook}
	outcomes := make([][]outcome, len(scenarios))
	for i := range outcomes {
		outcomes[i] = make([]outcome, len(columns))
	}
	// The diff rule would change what Respect does, so only the webhook's columns have it.
	for _, diffRule := range []bool{false, true} {
		t.Run(fmt.Sprintf("diff rule=%t", diffRule), func(t *testing.T) {
			if diffRule {
				cluster.InstallDiffRule(t)
			}
			for i, s := range scenarios {
				for column, how := range columns {
					if diffRule == (how.guard == rig.Webhook) {
						side(t, s.id()+"/"+how.name, func(t *testing.T) { outcomes[i][column] = prepare(t, s, how).run() })
					}
				}
			}
		})
	}

	// The picture is row 1 again, on a quiet machine, and watched for long enough to see the HPA's answer.
	var lines []line
	for _, how := range []approach{hookAlone, keepField, deleteField} {
		tr := prepare(t, row(1), how)
		tr.web.AwaitRollout(8)
		lines = append(lines, watchLine(tr, how.name))
	}
	if t.Failed() {
		return
	}
	rig.Check(t, os.WriteFile(filepath.Join(cluster.Root, "docs", "release.svg"), []byte(picture(lines)), 0o644))

	server, err := cluster.Kube.Discovery().ServerVersion()
	rig.Check(t, err)
	caption := fmt.Sprintf("Measured by `make matrix` on Argo CD %s and Kubernetes %s.\n\n", cluster.ArgoVersion(), strings.SplitN(server.GitVersion, "-", 2)[0])
	writeMeasurement(t, "matrix", caption+table(columns, outcomes))
}

func table(columns []approach, outcomes [][]outcome) string {
	var text strings.Builder
	writeRow := func(number, name string, cell func(column int) string) {
		cells := []string{number, name}
		for column := range columns {
			cells = append(cells, cell(column))
		}
		fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | "))
	}
	writeRow("#", "Scenario", func(column int) string { return columns[column].name })
	writeRow("---", "---", func(int) string { return "---" })
	rights := make([]int, len(columns))
	for i, s := range scenarios {
		writeRow(fmt.Sprint(s.row), s.name, func(column int) string {
			if outcomes[i][column].verdict == right {
				rights[column]++
			}
			return string(outcomes[i][column].verdict)
		})
	}
	writeRow("", fmt.Sprintf("**right, of %d**", len(scenarios)), func(column int) string { return fmt.Sprintf("**%d**", rights[column]) })
	return text.String()
}

// writeMeasurement replaces what stands between two marks in docs/measurements.md.
func writeMeasurement(t *testing.T, name, content string) {
	path, begin, end := filepath.Join(cluster.Root, "docs", "measurements.md"), "<!-- begin "+name+" -->\n", "<!-- end "+name+" -->"
	text, err := os.ReadFile(path)
	rig.Check(t, err)
	before, rest, _ := strings.Cut(string(text), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("%s lacks the marks around its table", path)
	}
	rig.Check(t, os.WriteFile(path, []byte(before+begin+content+end+after), 0o644))
}
