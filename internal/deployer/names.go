package deployer

import (
	"regexp"
	"slices"
	"strings"
)

// Names are field managers. One that ends in * stands for all that begin with the rest.
type Names []string

// Has reports whether one of them is the manager.
func (n Names) Has(manager string) bool {
	return slices.ContainsFunc(n, func(name string) bool {
		prefix, open := strings.CutSuffix(name, "*")
		return manager == name || open && strings.HasPrefix(manager, prefix)
	})
}

// Regexp returns the same test as RE2 alternatives, to be anchored by the caller.
func (n Names) Regexp() string {
	// A backslash would need escaping again in a CEL string.
	unquote := strings.NewReplacer(`\*`, `.*`, `\.`, `[.]`)
	alternatives := make([]string, len(n))
	for i, name := range n {
		alternatives[i] = unquote.Replace(regexp.QuoteMeta(name))
	}
	return strings.Join(alternatives, "|")
}

// Named returns the field managers of every row of the table.
func Named() Names {
	var names Names
	for _, d := range table {
		names = append(names, d.Managers...)
	}
	return names
}

// NeverDeploy returns the field managers that are no deployer's, whatever they write.
func NeverDeploy() Names { return slices.Concat(Autoscalers, Scalers, Bystanders) }

// NeverScale returns the field managers whose writes to the scale subresource are a person's, or a script's.
func NeverScale() Names { return slices.Concat(Bystanders, Named()) }

// SetAutoscaledCounts returns the field managers whose counts are autoscaled, however they were written.
func SetAutoscaledCounts() Names { return slices.Concat(Autoscalers, Scalers, Names{OwnManager}) }
