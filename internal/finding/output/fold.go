package output

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/finding"
)

// shown is how many of a kind are named. A fleet can have thousands, which the JSON lists.
const shown = 10

// entry is the findings that have one cause: the same line of a file, seen through several apps.
type entry struct {
	finding.Finding
	others []finding.Finding
}

func fold(findings []finding.Finding) []entry {
	type cause struct {
		id         finding.ID
		severity   finding.Severity
		file, kind string
		line       int
	}
	var entries []entry
	first := map[cause]int{}
	for _, f := range findings {
		c := cause{f.ID, f.Severity, f.File, f.Object.Kind, f.Line}
		if i, seen := first[c]; seen && f.File != "" {
			entries[i].others = append(entries[i].others, f)
		} else {
			first[c], entries = len(entries), append(entries, entry{Finding: f})
		}
	}
	return entries
}

// also names the entry's other workloads, or is empty.
func (e entry) also() string {
	if len(e.others) == 0 {
		return ""
	}
	return fmt.Sprintf("The same in %d more: %s.", len(e.others), some(e.others, subject))
}

func some[T any](items []T, name func(T) string) string {
	names := make([]string, min(len(items), shown))
	for i := range names {
		names[i] = name(items[i])
	}
	if len(items) > shown {
		return fmt.Sprintf("%s, and %d others that -o json lists", strings.Join(names, ", "), len(items)-shown)
	}
	return strings.Join(names, ", ")
}

// foldNotes joins the notes that differ only in their app.
func foldNotes(notes []finding.Note) []string {
	var texts []string
	apps := map[string][]string{}
	for _, note := range notes {
		if apps[note.Text] == nil {
			texts = append(texts, note.Text)
		}
		apps[note.Text] = append(apps[note.Text], note.App)
	}
	for i, text := range texts {
		names := some(apps[text], func(app string) string { return app })
		texts[i] = finding.Note{App: names, Text: text}.String()
	}
	return texts
}

// skippedGroup is what was not checked for one reason, by what it says.
type skippedGroup struct {
	reason finding.Reason
	// suspect is set for those that show signs of an autoscaler.
	suspect bool
	lines   [][]finding.Skipped
}

// foldSkipped keeps the order, in which those with signs of an autoscaler come first.
func foldSkipped(all []finding.Skipped) []*skippedGroup {
	var groups []*skippedGroup
	lines := map[finding.Skipped]int{}
	for _, s := range all {
		i := slices.IndexFunc(groups, func(g *skippedGroup) bool { return g.reason == s.Reason && g.suspect == (s.Autoscaler != "") })
		if i < 0 {
			i, groups = len(groups), append(groups, &skippedGroup{reason: s.Reason, suspect: s.Autoscaler != ""})
		}
		g, says := groups[i], finding.Skipped{Reason: s.Reason, Message: s.Message, Fix: s.Fix, Autoscaler: s.Autoscaler}
		if _, seen := lines[says]; !seen {
			lines[says], g.lines = len(g.lines), append(g.lines, nil)
		}
		g.lines[lines[says]] = append(g.lines[lines[says]], s)
	}
	return groups
}

// skippedMessage adds the sign of an autoscaler.
func skippedMessage(s finding.Skipped) string {
	if s.Autoscaler == "" {
		return s.Message
	}
	return s.Message + "; " + s.Autoscaler
}
