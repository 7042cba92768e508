package clearing

import (
	"errors"
	"fmt"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Outcome is what happened to one workload.
type Outcome string

// The outcomes.
const (
	Cleared   Outcome = "cleared"
	Unchanged Outcome = "unchanged"
	// Absent is a workload, or its CRD, that does not exist yet.
	Absent Outcome = "absent"
	// Parked is a workload at a zero that must end. Git claims the zero, so that a sync without the field starts it.
	Parked   Outcome = "parked"
	Failed   Outcome = "failed"
	NotTried Outcome = "not tried"
)

// Result is the outcome for one workload.
type Result struct {
	Workload Workload
	Outcome  Outcome
	DryRun   bool
	// Claims are those that were found.
	Claims claim.Claims
	// LiveReplace is set if the live object keeps the sync option Replace=true.
	LiveReplace bool
	// Err is set if it Failed. It names the workload, and says what to do.
	Err error
}

// String is one line for people.
func (r Result) String() string {
	s := fmt.Sprintf("%s: %s", r.Workload.Ref, r.Outcome)
	if r.DryRun {
		s += " (dry run)"
	}
	switch r.Outcome {
	case Absent:
		return s + ": it does not exist yet, so nothing claims its count"
	case Parked:
		if r.Claims.Zero == claim.ZeroByScale {
			return s + ": it was scaled to 0 before its autoscaler existed, so the next sync starts it"
		} else if r.Claims.Zero != claim.ZeroByGit {
			return fmt.Sprintf("%s: %s set it to 0 and will not start it again, so the next sync does", s, r.Claims.ZeroSetBy())
		}
		return s + ": Git set it to 0, and that claim is kept, so that the next sync without replicas starts it"
	case Unchanged:
		s += ": nothing claims its count"
	}
	if r.Claims.Live != nil {
		s += fmt.Sprintf("; it stays at %d", *r.Claims.Live)
	}
	if r.Claims.Zero != "" && r.Workload.Zero != transform.ZeroKeep {
		s += fmt.Sprintf(", which an HPA never leaves; that zero is from %s; to start it: kubectl scale %s --replicas=1", r.Claims.ZeroSetBy(), kubectlName(r.Workload.Ref))
	}
	if r.LiveReplace {
		s += fmt.Sprintf("; Argo CD 3.3 and later replace it while the live object has Replace=true; if Git no longer has that option: kubectl annotate %s %s-",
			kubectlName(r.Workload.Ref), transform.AnnotationSyncOptions)
	}
	return s
}

// Err returns nil if every workload was dealt with, and otherwise the first few failures.
func Err(results []Result) error {
	const quoted = 3
	var errs []error
	undone := 0
	for _, r := range results {
		if r.Outcome == Failed || r.Outcome == NotTried {
			undone++
		}
		if r.Err != nil && len(errs) < quoted {
			errs = append(errs, r.Err)
		}
	}
	if undone > len(errs) {
		errs = append(errs, fmt.Errorf("%d of %d workloads are not cleared", undone, len(results)))
	}
	return errors.Join(errs...)
}
