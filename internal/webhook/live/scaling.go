package live

import "slices"

// Scaling is what a workload's autoscalers say. The zero value is a workload with none.
type Scaling struct {
	// Names has Kind/name for each of them, sorted. Of very many, it has the first few.
	Names []string
	// LeavesZero is set if one of them scales up from no pods.
	LeavesZero bool
	// Paused is set if one of them is a ScaledObject that KEDA adds no pods for.
	Paused bool
	// Reported is the most pods that one of them reports.
	Reported int64
}

const maxNames = 8

// tally sums autoscalers up, in a space that does not grow with their number.
type tally struct {
	Scaling
	limit int64
}

// report takes only the autoscaler's count.
func (t *tally) report(a *autoscaler) { t.Reported = max(t.Reported, a.reported) }

func (t *tally) add(a *autoscaler) {
	t.merge(tally{Scaling{[]string{a.ref.Kind + "/" + a.ref.Name}, a.leavesZero, a.paused, a.reported}, a.limit})
}

func (t *tally) merge(other tally) {
	for _, name := range other.Names {
		if i, found := slices.BinarySearch(t.Names, name); !found && i < maxNames {
			t.Names = slices.Insert(t.Names, i, name)
			t.Names = t.Names[:min(len(t.Names), maxNames)]
		}
	}
	t.LeavesZero = t.LeavesZero || other.LeavesZero
	t.Paused = t.Paused || other.Paused
	t.Reported = max(t.Reported, other.Reported)
	t.limit = max(t.limit, other.limit)
}

func (t *tally) result() Scaling {
	if len(t.Names) == 0 {
		return Scaling{}
	}
	s := t.Scaling
	if t.limit > 0 {
		s.Reported = min(s.Reported, t.limit)
	}
	return s
}
