package claim

import (
	"fmt"
	"strconv"
	"strings"
)

// RecordAnnotation holds the [Record], such as "asked=2".
const RecordAnnotation = "hpa-handover/replicas"

// Ask is what a deployer's manifest says of the count: a number, [AskedNone], or nothing that is known.
type Ask string

// The asks that are no number.
const (
	AskUnknown Ask = ""
	AskedNone  Ask = "none"
)

// AskFor is a manifest that sets the count.
func AskFor(count int64) Ask { return Ask(strconv.FormatInt(count, 10)) }

// Count returns the number, if there is one.
func (a Ask) Count() (int64, bool) {
	n, err := strconv.ParseUint(string(a), 10, 31)
	return int64(n), err == nil
}

// Record is what the webhook remembers on a workload. The same manifests, applied again, leave it as it is.
// Otherwise Flux would see drift for ever.
type Record struct {
	Asked Ask
	// Kept is the count that the webhook kept, if it had to leave the claim with the deployer.
	Kept *int64
	// Pinned is the count that stayed when its autoscaler went with no release. Argo CD compares a workload again
	// when an annotation changes, and not when only managedFields do.
	Pinned *int64
	// Settling is set from a release whose count the webhook changed, until the reconciler has seen it end.
	Settling bool
	// Release is, while Settling, the time in the deployer's entry of managedFields, in Unix seconds. If the entry has
	// another, the deployer has written while the webhook was down, and may have asked for something else.
	Release int64
}

// String is the stored form. deploy/guard/webhook reads it in CEL.
func (r Record) String() string {
	text := "asked=unknown"
	if r.Asked != AskUnknown {
		text = "asked=" + string(r.Asked)
	}
	if r.Kept != nil {
		text += fmt.Sprint(",kept=", *r.Kept)
	}
	if r.Pinned != nil {
		text += fmt.Sprint(",pinned=", *r.Pinned)
	}
	if r.Settling {
		text += fmt.Sprint(",settling=", r.Release)
	}
	return text
}

// parseRecord leaves out a part that it cannot read, as anyone may edit an annotation.
func parseRecord(text string) Record {
	var r Record
	for part := range strings.SplitSeq(text, ",") {
		key, value, _ := strings.Cut(part, "=")
		count, isCount := Ask(value).Count()
		switch {
		case part == "asked="+string(AskedNone):
			r.Asked = AskedNone
		case key == "asked" && isCount:
			r.Asked = AskFor(count)
		case key == "kept" && isCount:
			r.Kept = &count
		case key == "pinned" && isCount:
			r.Pinned = &count
		case key == "settling":
			release, err := strconv.ParseInt(value, 10, 64)
			r.Settling, r.Release = err == nil, release
		}
	}
	return r
}

// LastAsk returns what the deployer asked for last. The webhook may have been down then, or not yet installed, so
// the record is not the only evidence.
func (c Claims) LastAsk() Ask {
	switch {
	case c.Setter == ByDeployer && c.Live != nil:
		return AskFor(*c.Live)
	case c.Record.Asked != AskUnknown:
		return c.Record.Asked
	}
	return c.LastAppliedAsk
}
