package predict

import "fmt"

// Summary is a prediction in a report, once all has settled. Count is left out where it is unknown.
type Summary struct {
	Effect Effect `json:"effect"`
	Cause  Cause  `json:"cause"`
	Count  *int64 `json:"count,omitempty"`
	// AfterSync is the count straight after the sync, where that is another one.
	AfterSync *int64 `json:"afterSync,omitempty"`
}

// String is the effect and the count, such as "falls to 2".
func (s Summary) String() string {
	switch s.Effect {
	case Starts:
		return fmt.Sprint("starts at ", *s.Count)
	case Falls, Rises:
		return fmt.Sprint(s.Effect, " to ", *s.Count)
	}
	return string(s.Effect)
}

// Summary returns the part of p that a report shows.
func (in Input) Summary(p Prediction) Summary {
	s := Summary{Effect: p.Effect, Cause: p.Cause}
	count := p.Count
	for _, write := range p.Aftermath {
		switch {
		case write.Count != nil && *write.Count < count:
			count = *write.Count
			s.Cause = write.Cause
			if count < p.Live {
				s.Effect = Falls
			}
		case write.Count == nil && s.Effect != Falls && s.Effect != Unknown:
			return Summary{Effect: Unknown, Cause: write.Cause}
		}
	}
	// A count that is kept is the live one, and an assumed live count is no news.
	if s.Effect == Unknown || in.Assumed && (s.Effect == Keeps || s.Effect == Fails) {
		return s
	}
	s.Count = &count
	if p.AfterSync != count && !in.Assumed {
		s.AfterSync = new(p.AfterSync)
	}
	return s
}
