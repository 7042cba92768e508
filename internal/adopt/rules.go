package adopt

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/hpa-handover/hpa-handover/internal/adopt/yamledit"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/transform"
)

// pathLists are the three ways in which a rule names fields.
var pathLists = []struct {
	key string
	of  func(*argocd.IgnoreRule) *[]string
}{
	{"jsonPointers", func(r *argocd.IgnoreRule) *[]string { return &r.JSONPointers }},
	{"jqPathExpressions", func(r *argocd.IgnoreRule) *[]string { return &r.JQPathExpressions }},
	{"managedFieldsManagers", func(r *argocd.IgnoreRule) *[]string { return &r.ManagedFieldsManagers }},
}

func countPaths(rule argocd.IgnoreRule) int {
	return len(rule.JSONPointers) + len(rule.JQPathExpressions) + len(rule.ManagedFieldsManagers)
}

// writeRule returns a rule that ignores paths on one object.
func writeRule(ref transform.Ref, paths argocd.IgnoreRule) yamledit.Mapping {
	rule := writeSelector(ref)
	for _, list := range pathLists {
		if entries := *list.of(&paths); len(entries) > 0 {
			rule = append(rule, yamledit.Entry{Key: list.key, Value: listOf(entries)})
		}
	}
	return rule
}

func writeSelector(ref transform.Ref) yamledit.Mapping {
	return slices.DeleteFunc(yamledit.Mapping{
		{Key: "group", Value: yamledit.String(ref.Group)},
		{Key: "kind", Value: yamledit.String(ref.Kind)},
		{Key: "name", Value: yamledit.String(ref.Name)},
		{Key: "namespace", Value: yamledit.String(ref.Namespace)},
	}, func(e yamledit.Entry) bool { return e.Value == yamledit.String("") })
}

func (c *change) rulePath(r int, path ...string) []string {
	return append(c.spec("ignoreDifferences", strconv.Itoa(r)), path...)
}

// editRules makes the cuts. A list, a rule or ignoreDifferences itself goes when it becomes empty.
func (c *change) editRules(cuts map[int]cut) error {
	list, err := c.node.Find(c.spec("ignoreDifferences")...)
	if err != nil {
		return err
	}
	var want []any
	changes := yamledit.Changes{}
	for r, rule := range c.app.IgnoreDifferences {
		cut, isCut := cuts[r]
		if !isCut {
			want = append(want, at(c.want.Object, c.rulePath(r)...))
			continue
		}
		node, err := c.node.Find(c.rulePath(r)...)
		if err != nil {
			return err
		}
		if anchor := node.SharedAnchor(); anchor != "" {
			return fmt.Errorf("ignoreDifferences[%d] is tied to the rest of the file by the YAML anchor &%s; write it out in place", r, anchor)
		}
		fields := mappingAt(c.want, c.rulePath(r)...)
		stays := countPaths(without(rule, cut.paths)) > 0
		if stays {
			err = c.removePaths(r, node, cut.paths)
		} else if c.narrow(r, node, cut.kept) {
			stays = true
			cut.kept = cut.kept[1:]
		}
		if err != nil {
			return err
		}
		if stays {
			want = append(want, fields)
		}
		var added []yamledit.Entry
		for _, ref := range cut.kept {
			ref.Namespace = cmp.Or(rule.Namespace, ref.Namespace)
			own := writeRule(ref, cut.paths)
			added, want = append(added, yamledit.Entry{Value: own}), append(want, meaning(own))
		}
		if !stays {
			changes[node] = added
		} else if len(added) > 0 {
			c.edits = append(c.edits, node.InsertAfter(added...))
		}
	}
	spec := mappingAt(c.want, c.spec()...)
	spec["ignoreDifferences"] = want
	if len(want) > 0 {
		c.edits = append(c.edits, list.Change(changes)...)
		return nil
	}
	delete(spec, "ignoreDifferences")
	parent, err := c.node.Find(c.spec()...)
	if err == nil {
		c.edits = append(c.edits, parent.Change(yamledit.Changes{list: nil})...)
	}
	return err
}

func without(rule, paths argocd.IgnoreRule) argocd.IgnoreRule {
	for _, list := range pathLists {
		*list.of(&rule) = slices.DeleteFunc(slices.Clone(*list.of(&rule)), func(entry string) bool {
			return slices.Contains(*list.of(&paths), entry)
		})
	}
	return rule
}

// narrow limits a rule to the first kept object by adding its name, if that is all it takes.
func (c *change) narrow(r int, node *yamledit.Node, kept []transform.Ref) bool {
	fields, kind := mappingAt(c.want, c.rulePath(r)...), node.Lookup("kind")
	if len(kept) == 0 || kind == nil || node.Lookup("name") != nil || node.Lookup("namespace") != nil && kept[0].Namespace != "" {
		return false
	}
	if rule := c.app.IgnoreDifferences[r]; rule.Group != kept[0].Group || rule.Kind != kept[0].Kind {
		return false
	}
	selector := writeSelector(transform.Ref{Name: kept[0].Name, Namespace: kept[0].Namespace})
	for _, entry := range selector {
		fields[entry.Key] = meaning(entry.Value)
	}
	c.edits = append(c.edits, kind.InsertAfter(selector...))
	return true
}

// removePaths takes some entries out of a rule that has others.
func (c *change) removePaths(r int, node *yamledit.Node, paths argocd.IgnoreRule) error {
	rule, fields := c.app.IgnoreDifferences[r], mappingAt(c.want, c.rulePath(r)...)
	rest := without(rule, paths)
	emptied := yamledit.Changes{}
	for _, list := range pathLists {
		if len(*list.of(&paths)) == 0 {
			continue
		}
		entries, err := c.node.Find(c.rulePath(r, list.key)...)
		if err != nil {
			return err
		}
		if len(*list.of(&rest)) == 0 {
			emptied[entries] = nil
			delete(fields, list.key)
			continue
		}
		removed := yamledit.Changes{}
		for i, entry := range *list.of(&rule) {
			if slices.Contains(*list.of(&paths), entry) {
				removed[entries.Children[i]] = nil
			}
		}
		c.edits = append(c.edits, entries.Change(removed)...)
		fields[list.key] = meaning(listOf(*list.of(&rest)))
	}
	c.edits = append(c.edits, node.Change(emptied)...)
	return nil
}
