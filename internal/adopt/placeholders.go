package adopt

import (
	"fmt"
	"hash/crc32"
	"reflect"
	"regexp"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

var (
	action = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	// trimmed is the white space that a Go template drops beside {{- and -}}.
	trimmed = regexp.MustCompile(`\s*(\{\{-\s)|(\s-\}\})\s*`)
	// manyLines and inQuotes are the functions whose output is known to have line breaks, or quotes.
	manyLines = regexp.MustCompile(`\b(toYaml|toPrettyJson|n?indent)\b`)
	inQuotes  = regexp.MustCompile(`\b(toJson|toRawJson|quote)\b`)
	// wholeLine is a placeholder that stands for YAML of unknown length.
	wholeLine = regexp.MustCompile(`(?m)^\s*\{\{-?\s*([^\s{}]+)[^{}]*\}\}\s*$`)
	silent    = regexp.MustCompile(`^(if|else|end|range|with|/\*.*|\$\w*)$`)
)

// validatePlaceholders compares two ways of filling in a template's block. The controller fills each string of a block
// on its own, after parsing; it fills a parameter as one string, which the plugin parses afterwards.
func (c *change) validatePlaceholders(name, text string, value any) error {
	if !c.isSet() || !strings.Contains(text, "{{") {
		return nil
	}
	isGo := at(c.obj.Object, "spec", "goTemplate") == true
	actions := 0
	fill := func(s string) string {
		if isGo {
			s = trimmed.ReplaceAllString(s, "$1$2")
		}
		return action.ReplaceAllStringFunc(s, func(code string) string {
			actions++
			return standIn(code, isGo)
		})
	}
	want := mapStrings(value, fill)
	// In a parameter even a comment is template code.
	inComment := isGo && actions != strings.Count(text, "{{")
	if got, err := manifest.ReadValue(fill(text)); err != nil || inComment || !reflect.DeepEqual(got, want) {
		return fmt.Errorf("a placeholder in %s would be filled in differently as a parameter, which is YAML text, than as a block: it is in a "+
			"comment, holds an escaped quote, trims the start or end of a value, or gives quotes or several lines; simplify it, or make the change by hand", name)
	}
	if c.unexpanded == nil || c.opts.Undo {
		return nil
	}
	values, _ := at(value, "values").(string)
	for _, match := range wholeLine.FindAllStringSubmatch(values, -1) {
		if !silent.MatchString(match[1]) {
			return fmt.Errorf("%s in helm.values may give several lines, which a parameter would not indent; "+
				"move the values into a file, or make the change by hand", strings.TrimSpace(match[0]))
		}
	}
	c.warn("the generators' values become part of the YAML text of %s; none may hold a quote, a backslash or a line break", name)
	return nil
}

// standIn is like what a placeholder gives, and differs for each.
func standIn(code string, isGo bool) string {
	word := fmt.Sprintf("x%x", crc32.ChecksumIEEE([]byte(strings.Join(strings.Fields(code), " "))))
	switch {
	case isGo && manyLines.MatchString(code):
		return word + "\n" + word
	case isGo && inQuotes.MatchString(code):
		return `"` + word + `"`
	}
	return word
}

func mapStrings(value any, f func(string) string) any {
	switch v := value.(type) {
	case string:
		return f(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = mapStrings(item, f)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, item := range v {
			fields[f(key)] = mapStrings(item, f)
		}
		return fields
	}
	return value
}
