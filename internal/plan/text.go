package plan

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"text/tabwriter"

	"github.com/hpa-handover/hpa-handover/internal/finding/output"
)

// Text returns the plan for people.
func Text(r Report, terminal output.Terminal) []byte {
	var out bytes.Buffer
	if len(r.Workloads) > 0 {
		writeTable(&out, r)
	} else if len(r.Unread) == 0 {
		out.WriteString("No workload of this app is autoscaled.\n")
	}
	for _, w := range r.Workloads {
		if len(w.Notes) > 0 {
			fmt.Fprintf(&out, "\n%s\n", w.Object)
		}
		for _, note := range w.Notes {
			fmt.Fprintf(&out, "  %s\n", output.OneLine(note))
		}
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&out, "\n%s\n", output.OneLine(note.String()))
	}
	if len(r.Findings) > 0 {
		out.WriteString("\n")
		out.Write(bytes.TrimSuffix(output.Findings(r.Findings, terminal), []byte("\n")))
	}
	return out.Bytes()
}

func writeTable(out io.Writer, r Report) {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "WORKLOAD\tAPPLY\tWITHOUT PLUGIN\tFIELD DELETED\tWITH PLUGIN")
	legend := "[ ] is the next sync. Counts are from the API server's dry runs."
	for _, w := range r.Workloads {
		name, live := w.Object.String(), "new"
		if w.Live != nil {
			live = strconv.FormatInt(*w.Live, 10)
		}
		cell := func(a *Answer, next bool) string {
			if a == nil {
				return "-"
			}
			text := fmt.Sprintf("%s → %d", live, a.Count)
			if a.AfterSync != nil {
				text = fmt.Sprintf("%s → %d → %d", live, *a.AfterSync, a.Count)
			}
			if a.Fails {
				text = "sync fails"
			}
			if a.Basis == Modelled {
				text += "*"
				legend = "[ ] is the next sync. * is modelled; other counts are from the API server's dry runs."
			}
			if next {
				return "[" + text + "]"
			}
			return text
		}
		for _, o := range w.Options {
			next := o.Method == w.Next.Method
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", name, o.Method,
				cell(&o.WithoutPlugin, next && !w.Next.Plugin), cell(o.FieldDeleted, false), cell(&o.WithPlugin, next && w.Next.Plugin))
			name = ""
		}
	}
	table.Flush()
	fmt.Fprintf(out, "\n%s\n", legend)
}
