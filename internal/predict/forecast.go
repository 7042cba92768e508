package predict

import (
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/claim"
)

// Forecast is the next sync of a workload, and the other syncs that a finding or its advice rests on.
type Forecast struct {
	Next Prediction
	// Usual is the worst of all later syncs, if nothing changes. It is zero where it adds nothing to Next.
	Usual Prediction
	// Hookless is a sync with no replicas, no hook and no Respect. It is zero unless the live object was read.
	Hookless Prediction
	// UnderRespect are the next sync and the usual one with RespectIgnoreDifferences, for a rule that goes by manager.
	UnderRespect []Prediction
}

// Forecast predicts them all. dryRun, if set, is the API server's count for the next sync, and outranks the model.
// An error is a live object that cannot be read.
func (in Input) Forecast(dryRun *int64) (Forecast, error) {
	next, err := Next(in)
	if err != nil {
		return Forecast{}, err
	}
	if dryRun != nil {
		next = in.Observed(next, *dryRun)
	}
	f := Forecast{Next: next}
	respects := in.Policy().RespectIgnoreDifferences
	mayDiffer := in.Assumed || !next.SetsCount()
	if respects || mayDiffer && (in.Git.Present() || next.Method.Replaces()) {
		_, f.Usual = in.AssumeWorst(in)
	}
	if !in.Assumed {
		hookless := in.FieldDeleted()
		hookless.Ignored = argocd.Ignored{}
		if f.Hookless, err = hookless.next(next.Claims); err != nil {
			return Forecast{}, err
		}
	}
	if in.App != nil && in.Ignored.Any() && !in.Ignored.ByPath {
		f.UnderRespect, err = in.underRespect(next.Claims)
	}
	return f, err
}

func (in Input) underRespect(claims claim.Claims) ([]Prediction, error) {
	app := *in.App
	app.Sync.RespectIgnoreDifferences = true
	in.App = &app
	next, err := in.next(claims)
	_, usual := in.AssumeWorst(in)
	return []Prediction{next, usual}, err
}
