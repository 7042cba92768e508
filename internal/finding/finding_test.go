package finding

import (
	"testing"

	"github.com/hpa-handover/hpa-handover/transform"
)

func TestSuppressedBy(t *testing.T) {
	f := Finding{ID: IgnoreMismatch}
	for list, want := range map[string]bool{"replace, count-falls,": true, "replicas-set": true, "ignore-mismatch": true, "stale-claim": false, "count": false, ",": false, "": false} {
		if got := f.SuppressedBy(nil, map[string]string{transform.AnnotationIgnore: list}); got != want {
			t.Errorf("%q: got %t, want %t", list, got, want)
		}
	}
}
