package claim

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These texts are stored format 3, which every later release must read.
func TestStoredRecords(t *testing.T) {
	tracked := Marks{ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "helm"}}}
	for text, record := range map[string]Record{
		"asked=unknown":                      {},
		"asked=none":                         {Asked: AskedNone},
		"asked=0,kept=0":                     {Asked: AskFor(0), Kept: new(int64(0))},
		"asked=2,pinned=8":                   {Asked: AskFor(2), Pinned: new(int64(8))},
		"asked=2,kept=8,settling=1767225600": {Asked: AskFor(2), Kept: new(int64(8)), Settling: true, Release: 1767225600},
	} {
		for _, hidden := range []bool{false, true} {
			marks := tracked.WithRecord(record, hidden, "apps/v1", nil)
			stored, isHidden := marks.Stored()
			if stored != text || isHidden != hidden || marks.Record().String() != text {
				t.Errorf("%s, hidden: %t, is stored as %q, hidden: %t, and read as %v", text, hidden, stored, isHidden, marks.Record())
			}
		}
	}
}

func TestAnEditedRecordAsksForNothing(t *testing.T) {
	for _, text := range []string{"", "2", "asked=-1", "asked=2.5", "asked=99999999999", "asked=,settling", "kept=x,later=1"} {
		if got := (Marks{Annotation: text}).Record(); got != (Record{}) {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}
