package adopt_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/hpa-handover/hpa-handover/internal/adopt"
	loader "github.com/hpa-handover/hpa-handover/internal/apps"
)

// The values that a layout prints. A string is printed in any style that keeps its meaning.
type (
	pair struct {
		key   string
		value any
	}
	mapping []pair
	list    []any
	// bare is printed as it is, for YAML 1.1 to interpret.
	bare string
)

// layout prints values in a random one of the ways in which people and programs write them.
type layout struct {
	*rand.Rand
	indent      string
	flush, json bool
	comments    int
}

func (l *layout) oneIn(n int) bool { return l.IntN(n) == 0 }

func pick[T any](l *layout, options ...T) T { return options[l.IntN(len(options))] }

func (l *layout) shuffled(m mapping) mapping {
	l.Shuffle(len(m), func(i, j int) { m[i], m[j] = m[j], m[i] })
	return m
}

func (l *layout) comment(prefix string) string {
	if !l.oneIn(5) {
		return ""
	}
	l.comments++
	return fmt.Sprintf("%s# né%d: 'x", prefix, l.comments)
}

var plainText = regexp.MustCompile(`^[a-zA-Z/.][\w/.=-]*$`)

func (l *layout) scalar(s string) string {
	switch {
	case !l.json && plainText.MatchString(s) && !l.oneIn(4):
		return s
	case !l.json && !strings.Contains(s, "\n") && l.oneIn(2):
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return string(must(json.Marshal(s)))
}

// key leaves the block's own key bare in YAML, as --undo writes it.
func (l *layout) key(s string) string {
	if s == "directory" && !l.json {
		return s
	}
	return l.scalar(s)
}

func (l *layout) flow(value any, margin string, spread bool) string {
	var parts []string
	brackets := "[]"
	switch v := value.(type) {
	case string:
		return l.scalar(v)
	case bare:
		if l.json && !json.Valid([]byte(v)) {
			return l.scalar(string(v))
		}
		return string(v)
	case list:
		for _, item := range v {
			parts = append(parts, l.flow(item, margin+l.indent, spread && !l.oneIn(4)))
		}
	case mapping:
		brackets = "{}"
		for _, p := range v {
			parts = append(parts, l.key(p.key)+": "+l.flow(p.value, margin+l.indent, spread && !l.oneIn(4)))
		}
	}
	if spread && len(parts) > 0 {
		return brackets[:1] + "\n" + margin + l.indent + strings.Join(parts, ",\n"+margin+l.indent) + "\n" + margin + brackets[1:]
	}
	return brackets[:1] + strings.Join(parts, ", ") + brackets[1:]
}

// after prints what follows a key or a dash at the margin.
func (l *layout) after(value any, margin string) string {
	inner := margin + l.indent
	switch v := value.(type) {
	case mapping:
		if len(v) > 0 && !l.oneIn(6) {
			return l.comment(" ") + l.comment("\n"+inner) + "\n" + inner + l.block(v, inner)
		}
	case list:
		if l.flush {
			inner = margin
		}
		if len(v) > 0 && !l.oneIn(4) {
			return l.comment(" ") + l.items(v, inner)
		}
	case string:
		if strings.HasSuffix(v, "\n") && !l.oneIn(4) {
			text := strings.ReplaceAll("\n"+strings.TrimSuffix(v, "\n"), "\n", "\n"+inner)
			return " |" + l.comment(" ") + strings.ReplaceAll(text, "\n"+inner+"\n", "\n\n")
		}
	}
	return " " + l.flow(value, margin, l.oneIn(3)) + l.comment("  ")
}

func (l *layout) items(items list, margin string) (text string) {
	for _, item := range items {
		text += "\n" + margin + "-"
		if m, ok := item.(mapping); ok && !l.oneIn(4) {
			text += " " + l.block(m, margin+"  ")
		} else {
			text += l.after(item, margin)
		}
	}
	return text
}

func (l *layout) block(m mapping, margin string) (text string) {
	for i, p := range m {
		if i > 0 {
			text += pick(l, "", "", "", "\n") + l.comment("\n"+margin) + "\n" + margin
		}
		text += l.key(p.key) + ":" + l.after(p.value, margin)
	}
	return text
}

func (l *layout) application(withRules bool) mapping {
	source := mapping{{"repoURL", repoURL}, {"path", "mixed"}}
	if !l.oneIn(6) {
		variables := list{mapping{{"name", "a"}, {"value", pick(l, "it's \"é\" # 😀", "one\n\n  # two\n", "{a: [b]}", `\`)}}}
		source = append(source, pair{"directory", l.shuffled(mapping{
			{"recurse", pick[bare](l, "true", "false")}, {"include", "{*.yaml,*.yml}"}, {"jsonnet", mapping{{"extVars", variables}}},
		})[:l.IntN(4)]})
	}
	spec := mapping{{"project", "default"}, {"source", l.shuffled(source)}}
	if l.oneIn(3) {
		spec[1] = pair{"sources", list{mapping{{"repoURL", repoURL}, {"ref", "other"}}, source}}
	}
	if withRules {
		var rules list
		for range 1 + l.IntN(3) {
			rule := mapping{{"group", "apps"}, {"kind", pick(l, "Deployment", "Deployment", "*", "StatefulSet")}}
			if l.oneIn(2) {
				rule = append(rule, pair{"name", pick(l, "web", "web", "worker")})
			}
			rules = append(rules, l.shuffled(append(rule, l.shuffled(mapping{
				{"jsonPointers", pick(l, list{"/spec/replicas"}, list{"/a", "/spec/replicas"}, list{"/spec/replicas", "/a"}, list{"/a"})},
				{"jqPathExpressions", pick(l, list{".spec.replicas"}, list{".a", ".spec.replicas", ".b"})},
			})[:1+l.IntN(2)]...)))
		}
		spec = append(spec, pair{"ignoreDifferences", rules}, pair{"syncPolicy", mapping{{"syncOptions", list{"RespectIgnoreDifferences=true"}}}})
	}
	return l.shuffled(mapping{
		{"apiVersion", "argoproj.io/v1alpha1"}, {"kind", "Application"}, {"metadata", mapping{{"name", "shop"}}}, {"spec", l.shuffled(spec)},
	})
}

func randomFile(seed uint64, withRules bool) string {
	l := &layout{Rand: rand.New(rand.NewPCG(seed, 0))}
	l.indent, l.flush, l.json = pick(l, "  ", "  ", "    ", "   "), l.oneIn(2), l.oneIn(5)
	doc := l.application(withRules)
	if l.oneIn(4) {
		doc = mapping{{"apiVersion", "v1"}, {"kind", "List"}, {"items", list{doc, l.application(withRules)}}}
	}
	var text string
	if l.json {
		l.indent = pick(l, l.indent, "\t")
		text = l.flow(doc, "", !l.oneIn(4))
	} else {
		const other = "kind:   Namespace\nmetadata: {name: shop}"
		text = pick(l, "", "---\n", "# top\n", other+"\n---\n") + l.block(doc, "") + pick(l, "", "", "\n--- # next\n"+other, "\n\n# end")
	}
	text = pick(l, "", "", "", "\uFEFF") + text + pick(l, "\n", "\n", "")
	return strings.ReplaceAll(text, "\n", pick(l, "\n", "\n", "\r\n"))
}

func rewrite(t *testing.T, text string, undo bool) string {
	t.Helper()
	opts := adopt.Options{Undo: undo, Loader: &loader.Loader{Repos: must(loader.ParseRepos([]string{repoURL + "=" + repo}))}}
	got, reports, err := adopt.Rewrite(t.Context(), "app.yaml", []byte(text), opts)
	for _, report := range reports {
		if report.Outcome == adopt.Refused {
			t.Fatalf("%s\n%s", report, text)
		}
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return string(got)
}

const layouts = 400

func TestUndoGivesBackEveryByte(t *testing.T) {
	for seed := range uint64(layouts) {
		before := randomFile(seed, false)
		after := rewrite(t, before, false)
		if !apps(t, after, false)[0].UsesPlugin() {
			t.Fatalf("seed %d is not adopted:\n%s", seed, after)
		}
		if got := rewrite(t, after, true); got != before {
			t.Fatalf("seed %d:\n%s\nbecame\n%s\nand then\n%s", seed, before, after, got)
		}
	}
}

func TestEveryLayoutKeepsItsMeaning(t *testing.T) {
	t.Chdir(t.TempDir())
	for seed := range uint64(layouts) {
		before := randomFile(seed, true)
		after := rewrite(t, before, false)
		sameObjects(t, before, after)
		if again := rewrite(t, after, false); again != after {
			t.Errorf("a second run gives\n%s", again)
		}
		if crlf := strings.Count(after, "\r\n"); strings.Contains(before, "\r") && crlf != strings.Count(after, "\n") {
			t.Error("the line ends are mixed")
		}
		if text := strings.TrimPrefix(before, "\uFEFF"); json.Valid([]byte(text)) && !json.Valid([]byte(strings.TrimPrefix(after, "\uFEFF"))) {
			t.Error("it is no longer JSON")
		}
		if seed%4 == 0 {
			write(t, "app.yaml", before)
			writeAndCompare(t, "app.yaml", runWithRepo(t, "app.yaml"), "app.yaml")
		}
		if t.Failed() {
			t.Fatalf("seed %d:\n%s\nbecame\n%s", seed, before, after)
		}
	}
}
