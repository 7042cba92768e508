package suggest

import (
	"fmt"
	"testing"
)

func TestNearest(t *testing.T) {
	known := []string{"helm", "hook", "targets", "networkPolicy"}
	for typed, want := range map[string]string{
		"hooks": "hook", "target": "targets", "NETWORKPOLICY": "networkPolicy", "hlem": "helm", "": "helm",
	} {
		if got := Nearest(typed, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", typed, got, want)
		}
	}
	if got := Nearest("helm", nil); got != "" {
		t.Errorf("with nothing known, got %q", got)
	}
}

func TestTypo(t *testing.T) {
	for name, want := range map[string]string{"cart": "carts", "Orders": "orders", "payment": ""} {
		if got := Typo(name, []string{"carts", "orders"}); got != want {
			t.Errorf("Typo(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestIndexFindsASlipAtEitherEnd(t *testing.T) {
	var known []string
	for i := range 1000 {
		known = append(known, fmt.Sprintf("api-%d", i), fmt.Sprintf("web-%d", i))
	}
	ix := NewIndex(append(known, "checkout"))
	for name, want := range map[string]string{"checkuot": "checkout", "Zheckout": "checkout", "veb-512": "web-512", "database": ""} {
		if got := ix.Typo(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
