package output

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/hpa-handover/hpa-handover/internal/finding"
)

// The parameters of ANSI's Select Graphic Rendition.
const (
	bold   = "1"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
)

var styles = map[finding.Severity]string{finding.Error: red, finding.Warning: yellow}

type text struct {
	out *bytes.Buffer
	Terminal
}

func (t text) paint(style, s string) string {
	s = OneLine(s)
	if t.Colour {
		return "\x1b[" + style + "m" + s + "\x1b[0m"
	}
	return s
}

func (t text) line(parts ...string) { t.out.WriteString(strings.Join(parts, " ") + "\n") }

// wrapped breaks lines only on a terminal: in a pipe, a whole line is what grep needs.
func (t text) wrapped(lead, s string) {
	s = OneLine(s)
	if t.Width > len(lead) {
		s = strings.ReplaceAll(Lines(wordwrap.WrapString(s, uint(t.Width-len(lead)))), "\n", "\n"+strings.Repeat(" ", len(lead)))
	}
	t.line(lead + s)
}

// report ends with the findings and the answer, because the end is what a terminal or a CI log shows.
func (t text) report(r view) {
	for _, group := range foldSkipped(r.Skipped) {
		t.skipped(group)
	}
	for _, note := range r.Notes[:min(len(r.Notes), shown)] {
		t.wrapped("note: ", note)
	}
	if len(r.Notes) > shown {
		t.line(fmt.Sprintf("And %d more notes, which -o json lists.", len(r.Notes)-shown))
	}
	if len(r.Notes) > 0 {
		t.line()
	}
	t.findings(fold(r.Findings))
	for _, line := range totals(r) {
		t.wrapped("", line)
	}
	line, exposed := headline(r)
	style := green
	if exposed {
		style = red
	} else if len(r.Findings)+len(r.Skipped) > 0 || slices.ContainsFunc(r.Workloads, isUnknown) {
		style = yellow
	}
	t.line(t.paint(style, line))
}

func (t text) findings(entries []entry) {
	for i, e := range entries {
		t.line(t.paint(styles[e.Severity], string(e.Severity)+"["+string(e.ID)+"]"), t.paint(bold, subject(e.Finding)))
		if e.File != "" {
			t.line("  at:  ", OneLine(location(e.File, e.Line)))
		}
		t.wrapped("  why:  ", e.Message)
		t.wrapped("  pods: ", e.Consequence)
		if i > 0 && e.Fix == entries[i-1].Fix {
			e.Fix = "As above."
		}
		t.wrapped("  fix:  ", e.Fix)
		if len(e.others) > 0 {
			t.wrapped("  also: ", e.also())
		}
		t.line()
	}
}

func (t text) skipped(g *skippedGroup) {
	heading := t.paint(styles[skippedSeverity(g.lines[0][0])], "not checked["+string(g.reason)+"]")
	if g.suspect {
		heading += ", with signs of an autoscaler"
	}
	t.line(heading)
	lines := g.lines
	if !g.suspect && g.reason != finding.Failed {
		lines = lines[:min(len(lines), shown)]
	}
	for i, same := range lines {
		s, name := same[0], some(same, skippedName)
		if len(same) == 1 && s.App != "" && s.File != "" && s.File != s.App {
			name += " (" + location(s.File, s.Line) + ")"
		}
		t.wrapped("  - ", name+": "+strings.TrimPrefix(skippedMessage(s), name+": "))
		if s.Fix != "" && (i+1 == len(lines) || lines[i+1][0].Fix != s.Fix) {
			t.line("  fix:", OneLine(s.Fix))
		}
	}
	if rest := slices.Concat(g.lines[len(lines):]...); len(rest) > 0 {
		t.line(fmt.Sprintf("  And %d more, which -o json lists.", len(rest)))
	}
	t.line()
}

// Findings returns those of a cluster as text, the errors first, and only the first few of each kind.
func Findings(findings []finding.Finding, terminal Terminal) []byte {
	var entries []entry
	seen := map[finding.ID]int{}
	for _, severity := range []finding.Severity{finding.Error, finding.Warning} {
		for _, f := range findings {
			if f.Severity != severity {
				continue
			}
			seen[f.ID]++
			if seen[f.ID] <= shown {
				entries = append(entries, entry{Finding: f})
			}
		}
	}
	t := text{new(bytes.Buffer), terminal}
	t.findings(entries)
	if rest := len(findings) - len(entries); rest > 0 {
		t.line(fmt.Sprintf("And %d more, which -o json lists.\n", rest))
	}
	return t.out.Bytes()
}

func isUnknown(w finding.Workload) bool { return w.State == finding.Unknown }
