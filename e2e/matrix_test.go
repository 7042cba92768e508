package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

// side runs a subtest beside the others.
func side(t *testing.T, name string, test func(t *testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}

func (s scenario) id() string { return fmt.Sprintf("row%02d", s.row) }

func wantText(t testing.TB, what, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", what, want, got)
		}
	}
}

// Without these falls, the other tests would prove nothing.
func TestControls(t *testing.T) {
	t.Parallel()
	side(t, "keep the field", func(t *testing.T) { expect(t, row(1), keepField, "8→2") })
	side(t, "delete the field", func(t *testing.T) { expect(t, row(1), deleteField, "8→1") })
	side(t, "delete it server-side", func(t *testing.T) { expect(t, row(3), deleteField, "5→1") })
}

func TestHookAlone(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios {
		side(t, s.id(), func(t *testing.T) { expectForeseen(t, s, hookAlone, cmp.Or(s.hookAlone, right)) })
	}
}

func TestKeepGuard(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios {
		side(t, s.id(), func(t *testing.T) { expectForeseen(t, s, keepGuard, right) })
	}
}
