package guard

import (
	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Webhook is the webhook's rule.
//
// A release is several writes in no fixed order, so the autoscalers of this instant may be neither those from before
// it nor those from after. The rule therefore keeps a count wherever it is in doubt, and marks the workload as
// settling. [Settle] gives it Git's count if no autoscaler has come.
func Webhook(w Write) Decision {
	d := Keep(w)
	switch {
	case w.Exempt:
		return d
	case w.Creates:
		return w.create(d)
	case d.Reason != "", w.HandedOver && w.ZeroEnds && w.Asked != w.Live:
		return w.noted(d)
	case w.Asked == w.Live:
		return w.level()
	}
	reason := w.whyKeep()
	if reason == "" {
		return w.noted(d)
	}
	// A dry run shows where the count will end. Flux and Argo CD's server-side diff send a write only if its dry
	// run changes something, and without the write nothing would settle.
	if _, owes := owed(w.ask(), w.Live); w.DryRun && owes && !w.scaled(w.Live) {
		return w.noted(d)
	}
	return w.keep(w.Live, reason)
}

// Settled returns where a decision ends, once the release has left these autoscalers and [Settle] has run.
func (w Write) Settled(d Decision, after Scaling) Decision {
	w.Scaling = after
	count, owes := owed(w.ask(), d.Count)
	if d.Reason == "" || d.Record == nil || d.Reason == HandedOver || !owes || w.scaled(d.Count) {
		return d
	}
	return Decision{Count: count}
}

func (w Write) ask() claim.Ask {
	if w.GivesUp || w.HandedOver && w.Defaulted {
		return claim.AskedNone
	}
	return claim.AskFor(w.Asked)
}

// noted lets a decision stand, and records what was asked.
func (w Write) noted(d Decision) Decision {
	d.Record = &claim.Record{Asked: w.ask()}
	return d
}

func (w Write) create(d Decision) Decision {
	switch {
	case transform.Parks(w.Asked, w.Scaling.LeavesZero):
	case w.Scaling.Reported > max(d.Count, w.Referenced):
		return w.keep(w.Scaling.Reported, Recreated)
	case w.Referenced > d.Count:
		return w.keep(w.Referenced, WorkloadRef)
	}
	return w.noted(d)
}

// whyKeep returns "" for a write that may change the count. An ask that has not changed is no instruction, so it
// moves an autoscaled count neither up nor down.
func (w Write) whyKeep() Reason {
	unchanged := w.ask() == w.Record.Asked
	mayGiveUp := w.GivesUp || w.Defaulted && !w.Explicit
	autoscaled := w.Setter.Autoscaled() || w.Enabled || w.Scaling.Any() || w.Lately.Any()
	var keeps bool
	switch {
	case w.Live == 0:
		// An HPA never scales up from zero, so only the zero of an autoscaler that does is kept.
		idles := w.Setter.Autoscaled() || w.Setter != claim.ByDeployer && (w.Scaling.ownsZero() || w.Lately.ownsZero())
		keeps = idles && (unchanged || mayGiveUp || w.Record.Asked == claim.AskUnknown)
	case w.Asked == 0:
		keeps = !transform.Parks(w.Asked, w.Scaling.LeavesZero || w.Lately.LeavesZero) || unchanged && w.Setter.Autoscaled()
	case w.Asked > w.Live:
		keeps = autoscaled && unchanged
	case autoscaled:
		keeps = true
	case w.GivesUp:
		return FieldRemoved
	case mayGiveUp && !unchanged:
		return FallsToOne
	}
	if keeps {
		return Autoscaled
	}
	return ""
}

// keep stores another count than the one that was asked for.
func (w Write) keep(count int64, reason Reason) Decision {
	record := claim.Record{Asked: w.ask()}
	// The same manifests, applied again, must leave the record as it is.
	news := w.Creates || w.Releases || w.ask() != w.Record.Asked || !w.scaled(count)
	_, owes := owed(w.ask(), count)
	record.Settling = owes && (news || w.Record.Settling)
	if w.NoClaim && reason != FieldRemoved {
		record.Kept = &count
	}
	return Decision{Count: count, Reason: reason, Record: &record}
}

// level is for a write that leaves the count as it is. Its manifest may have no count, that count, or a copy of the
// live one, as under RespectIgnoreDifferences. So it tells nothing new of Git, but that an earlier ask may be over.
func (w Write) level() Decision {
	record := w.Record
	if w.GivesUp && (record.Settling || record.Asked == claim.AskUnknown) {
		record.Asked = claim.AskedNone
	}
	// A zero that Git may have no count for goes on settling, or nothing might ever end it.
	mayStrand := w.Live == 0 && !w.Explicit && (record.Asked == claim.AskedNone || record.Asked == claim.AskFor(1))
	if !mayStrand && (w.Explicit || w.Releases || w.GivesUp) {
		record.Settling = false
	}
	return Decision{Count: w.Asked, Record: &record}
}

func (w Write) scaled(count int64) bool {
	return scales(w.Scaling, w.Enabled || w.Setter == claim.ByScaler, w.ask(), count)
}

// scales reports whether something looks after the count from here on. external is a scaler that has no object.
func scales(s Scaling, external bool, ask claim.Ask, count int64) bool {
	switch {
	case !s.Any():
		return external && count > 0
	case ask == claim.AskFor(0):
		return !transform.Parks(0, s.LeavesZero)
	case count == 0:
		return s.ownsZero()
	}
	return true
}

// owed returns the count that a workload gets if nothing scales it. With no count in Git it keeps its own, but not
// a zero: with no guard, dropping the field would have left 1.
func owed(ask claim.Ask, live int64) (int64, bool) {
	if ask == claim.AskedNone {
		return 1, live == 0
	}
	return ask.Count()
}
