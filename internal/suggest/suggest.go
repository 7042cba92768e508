// Package suggest finds the name that a user probably meant.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the entry of known that the fewest edits turn name into,
// ignoring letter case. The earlier entry wins a tie; no entries give "".
func Nearest(name string, known []string) string {
	// A name comes from the user, and no typo needs more than its start compared.
	typed := name[:min(len(name), 512)]
	nearest, least := "", -1
	for _, candidate := range known {
		if d := distance(typed, candidate); least < 0 || d < least {
			nearest, least = candidate, d
		}
	}
	return nearest
}

// Typo is Nearest, but gives "" unless name is so like that entry that it may be a slip of the hand.
func Typo(name string, known []string) string {
	nearest := Nearest(name, known)
	if len(name) > 512 || distance(name, nearest) > max(2, len(name)/4) {
		return ""
	}
	return nearest
}

func distance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
}
