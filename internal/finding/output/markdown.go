package output

import (
	"bytes"
	"fmt"
	"strings"
)

// maxComment leaves room under GitHub's limit of 65,536 characters for a comment.
const maxComment = 60_000

func markdown(out *bytes.Buffer, r view) {
	line, _ := headline(r)
	fmt.Fprintf(out, "### hpa-handover %s\n\n**%s**\n\n%s\n", r.Command, line, strings.Join(totals(r), " "))
	omitted := 0
	fits := func(format string, args ...any) {
		if entry := fmt.Sprintf(format, args...); omitted == 0 && out.Len()+len(entry) <= maxComment {
			out.WriteString(entry)
		} else {
			omitted++
		}
	}
	if len(r.Findings) > 0 {
		out.WriteString("\n| Finding | Where | What happens | Fix |\n|---|---|---|---|\n")
	}
	for _, f := range fold(r.Findings) {
		fits("| %s `%s` | %s<br>%s | %s **%s** | %s |\n", f.Severity, f.ID,
			escape(strings.TrimSpace(subject(f.Finding)+" "+f.also())), escape(location(f.File, f.Line)), escape(f.Message), escape(f.Consequence), escape(f.Fix))
	}
	if len(r.Skipped) > 0 && omitted == 0 {
		out.WriteString("\n| Not checked | Reason | Why | Fix |\n|---|---|---|---|\n")
	}
	for _, same := range skippedLines(r) {
		s := same[0]
		fits("| %s | `%s` | %s | %s |\n", escape(some(same, skippedName)), s.Reason, escape(skippedMessage(s)), escape(s.Fix))
	}
	for _, note := range r.Notes {
		fits("\nNote: %s\n", escape(note))
	}
	if omitted > 0 {
		fmt.Fprintf(out, "\nAnd %d more: run `hpa-handover %s` to see them.\n", omitted, r.Command)
	}
}

// escape keeps a repo's text from becoming markup, a link or a mention. GitHub finds mentions after it has decoded
// entities, so only a zero-width space stops one.
func escape(s string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(OneLine(s), "://", ":\u200b//") {
		switch {
		case r == '@' || r == '#':
			out.WriteString(string(r) + "\u200b")
		case strings.ContainsRune("\\`*_[]<>|&~$!", r):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
