package finding

import "github.com/hpa-handover/hpa-handover/internal/predict"

// State is who decides a workload's count at a sync.
type State string

// The states.
const (
	// Exposed means that Git sets the count, and nothing protects the live one.
	Exposed State = "exposed"
	// HandedOver means that the last sync went through the plugin, and Adopting that the next one will.
	HandedOver State = "handed-over"
	Adopting   State = "adopting"
	Respected  State = "respected"
	// Guarded means that the webhook keeps the count, with no plugin.
	Guarded State = "guarded"
	// Unclaimed means that there is no sign of a count in Git. Unset is what check, which has read Git, calls that.
	Unclaimed State = "unclaimed"
	Unset     State = "unset"
	// Fixed means that its autoscaler allows only Git's count. check also calls Parked so.
	Fixed State = "fixed"
	// Parked means that Git holds it at 0.
	Parked State = "parked"
	// Disabled means that it is annotated to be left to Git.
	Disabled State = "disabled"
	// TakenBack means that it has our label, though nothing scales it and it has left the plugin.
	TakenBack State = "taken-back"
	// NotSynced means that a controller writes it, and no Application.
	NotSynced State = "not-synced"
	Unknown   State = "unknown"
)

func (e *evaluation) state() State {
	switch {
	case e.next.Cause == predict.NotSynced:
		return NotSynced
	case e.Plugin.HandedOver && (e.Command == Check || e.Live == nil || predict.HandedOver(e.Live)):
		return HandedOver
	case e.Plugin.HandedOver:
		return Adopting
	case !e.Autoscaled() && e.stranded():
		return TakenBack
	case e.Parked():
		return Parked
	case e.respected() && e.next.Effect != predict.Falls:
		return Respected
	case e.Disabled() && (e.Command != Check || e.Git.Present()):
		return Disabled
	case e.Pinned():
		return Fixed
	case e.UnderWebhook() && e.Autoscaled() && (e.Git != predict.GitCount{} || e.next.Cause == predict.Guard):
		return Guarded
	case e.Git.Present():
		return Exposed
	case e.next.Effect == predict.Unknown && (e.Command != Check):
		return Unknown
	}
	return Unclaimed
}

// respected reports whether RespectIgnoreDifferences keeps whatever the autoscalers set.
func (e *evaluation) respected() bool {
	return e.next.Cause == predict.Respect && e.Ignored.ByPath || e.usual.Cause == predict.Respect
}

func (e *evaluation) stranded() bool {
	return !e.Assumed && e.Live != nil && e.Live.Labelled() && !predict.HandedOver(e.Live)
}
