// Package suggest finds the name that a user probably meant.
package suggest

import (
	"slices"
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

// Index finds typos among many names. It compares a name only with those that sort next to it, by their starts and
// by their ends, because one slip leaves one of the two alone.
type Index struct{ forward, backward []string }

// neighbours is how many names an Index takes on each side.
const neighbours = 16

// NewIndex keeps no reference to known.
func NewIndex(known []string) *Index {
	sorted := func(compare func(a, b string) int) []string {
		return slices.Compact(slices.SortedFunc(slices.Values(known), compare))
	}
	return &Index{sorted(byStart), sorted(byEnd)}
}

// Typo is the function of that name, for the index's names.
func (ix *Index) Typo(name string) string {
	around := func(names []string, compare func(a, b string) int) []string {
		i, _ := slices.BinarySearchFunc(names, name, compare)
		return names[max(i-neighbours, 0):min(i+neighbours, len(names))]
	}
	return Typo(name, slices.Concat(around(ix.forward, byStart), around(ix.backward, byEnd)))
}

func byStart(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }

func byEnd(a, b string) int {
	x, y := []byte(strings.ToLower(a)), []byte(strings.ToLower(b))
	slices.Reverse(x)
	slices.Reverse(y)
	return slices.Compare(x, y)
}

func distance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
}
