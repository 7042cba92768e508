package finding

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/transform"
)

func pods(n int64) string {
	if n == 1 {
		return "1 pod"
	}
	return fmt.Sprintf("%d pods", n)
}

func list(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

func capitalize(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func shortName(ref transform.Ref) string { return ref.Kind + "/" + ref.Name }

// command quotes the words of a command that the user may paste.
func command(words ...string) string { return shellescape.QuoteCommand(words) }

func kubectl(verb string, ref transform.Ref, args ...string) string {
	words := []string{"kubectl", verb}
	if ref.Namespace != "" {
		words = append(words, "-n", ref.Namespace)
	}
	return command(slices.Concat(words, []string{shortName(ref)}, args)...)
}

func gitField(git predict.GitCount) string {
	if git.Value == nil {
		return "replicas: null"
	}
	return fmt.Sprintf("replicas: %d", *git.Value)
}

func (e *evaluation) scalerNames() string {
	var names []string
	for _, a := range e.Scalers() {
		names = append(names, shortName(a.Ref))
	}
	return list(names)
}

func (e *evaluation) scaledBy() string {
	switch least, most := e.Range(); {
	case len(e.Scalers()) == 0:
		return "something outside Git scales the workload"
	case len(e.Scalers()) > 1:
		return e.scalerNames() + " scale the workload"
	case most == 0:
		return e.scalerNames() + " scales the workload"
	default:
		return fmt.Sprintf("%s scales the workload between %d and %d", e.scalerNames(), least, most)
	}
}

// resets is the consequence of a sync that does not keep the count.
func (e *evaluation) resets(p predict.Prediction) string {
	if e.Assumed && p.Cause != predict.StaleClaim || !p.Loses() {
		return "Every sync " + e.outcome(p) + "."
	}
	return "The next sync " + e.outcome(p) + "."
}

// outcome quotes an assumed live count only where an autoscaler's range or Git gave it.
func (e *evaluation) outcome(p predict.Prediction) string {
	_, most := e.Range()
	switch {
	case p.Effect == predict.Fails:
		return "fails, because the refuse guard does not let it cut the workload to 1 pod"
	case e.Assumed && p.Effect == predict.Rises:
		return fmt.Sprintf("raises it to %s, and the autoscaler then takes them away again", pods(p.Count))
	case p.Effect != predict.Falls || e.Assumed && e.Autoscaled() && most == 0:
		return fmt.Sprintf("sets it to %s, whatever the load", pods(p.Count))
	case e.Assumed && p.Live == most:
		return fmt.Sprintf("cuts it from as many as %s to %d", pods(p.Live), p.Count)
	}
	return fmt.Sprintf("cuts it from %s to %d", pods(p.Live), p.Count)
}
