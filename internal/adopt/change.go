package adopt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/adopt/yamledit"
	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

// change is the rewrite of one Application or ApplicationSet.
type change struct {
	opts Options
	obj  manifest.Object
	// index is obj's place in the file, and node its text.
	index int
	node  *yamledit.Node
	app   argocd.Application

	// instances are the app itself, or those that the ApplicationSet generates. If unexpanded says why these are
	// not known, the one instance is the template.
	instances  []*instance
	unexpanded error

	edits []yamledit.Edit
	// want is what the edited text must mean.
	want   *unstructured.Unstructured
	report Report
}

func (c *change) plan(ctx context.Context) (err error) {
	if c.app, err = argocd.Read(c.obj.Unstructured); err != nil {
		return err
	}
	if c.opts.rendered != nil && c.opts.rendered(c.obj) == nil {
		c.report.Outcome = Unchanged
		c.tell("a kustomization changes it, or it is a patch; to adopt the text as it stands, name its file")
		return nil
	}
	c.want = c.obj.DeepCopy()
	step, outcome := c.adopt, Adopted
	if c.opts.Undo {
		step, outcome = c.undo, Restored
	}
	err = step(ctx)
	c.report.Outcome = outcome
	if len(c.edits) == 0 {
		c.report.Outcome = Unchanged
	}
	return err
}

// refuse drops all that was planned, if err is a reason to.
func (c *change) refuse(err error) {
	if err != nil {
		c.edits, c.report = nil, Report{Outcome: Refused, Details: []string{err.Error()}}
	}
}

func (c *change) tell(format string, args ...any) {
	c.report.Details = appendNew(c.report.Details, fmt.Sprintf(format, args...))
}

func (c *change) warn(format string, args ...any) {
	c.report.Warnings = appendNew(c.report.Warnings, fmt.Sprintf(format, args...))
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (c *change) isSet() bool { return c.obj.GetKind() == argocd.KindApplicationSet }

// spec returns the path of a field of the Application's spec.
func (c *change) spec(path ...string) []string {
	if c.isSet() {
		return append([]string{"spec", "template", "spec"}, path...)
	}
	return append([]string{"spec"}, path...)
}

// source returns the path of a source, or of a field in it.
func (c *change) source(i int, path ...string) []string {
	if c.app.Hydrated {
		return append(c.spec("sourceHydrator", "drySource"), path...)
	}
	if c.app.MultiSource {
		return append(c.spec("sources", strconv.Itoa(i)), path...)
	}
	return append(c.spec("source"), path...)
}

// inSource opens a message about one source of several.
func (c *change) inSource(i int) string {
	if c.app.MultiSource {
		return fmt.Sprintf("sources[%d]: ", i)
	}
	return ""
}

// at follows keys and list indexes, and returns nil if there is nothing there.
func at(value any, path ...string) any {
	for _, step := range path {
		list, _ := value.([]any)
		fields, _ := value.(map[string]any)
		value = fields[step]
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		}
	}
	return value
}

func mappingAt(obj *unstructured.Unstructured, path ...string) map[string]any {
	fields, _ := at(obj.Object, path...).(map[string]any)
	return fields
}

// meaning returns what a value that is written parses to.
func meaning(value yamledit.Value) any {
	switch v := value.(type) {
	case yamledit.Mapping:
		fields := map[string]any{}
		for _, entry := range v {
			fields[entry.Key] = meaning(entry.Value)
		}
		return fields
	case yamledit.List:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = meaning(item)
		}
		return items
	case yamledit.Literal:
		return v.Text
	}
	return fmt.Sprint(value)
}

var errMisread = errors.New("editing its text would change more than is meant, as when a YAML anchor shares it with another " +
	"place; write it out plainly, or make the change by hand")

// apply makes the edits, and holds the result to what each change wants. Other objects must be as they were.
func apply(ctx context.Context, text []byte, objs []manifest.Object, changes []*change) ([]byte, error) {
	var edits []yamledit.Edit
	edited := map[int]*change{}
	for _, c := range changes {
		if len(c.edits) > 0 {
			edits, edited[c.index] = append(edits, c.edits...), c
		}
	}
	if len(edits) == 0 {
		return text, nil
	}
	text = yamledit.Apply(text, edits)
	got, err := manifest.Read("", bytes.NewReader(text))
	if err != nil || len(got) != len(objs) {
		return nil, errMisread
	}
	for i, obj := range got {
		if c := edited[i]; c != nil {
			err = c.verify(ctx, obj.Unstructured)
		} else if !reflect.DeepEqual(obj.Object, objs[i].Object) {
			err = errMisread
		}
		if err != nil {
			return nil, err
		}
	}
	return text, nil
}

func (c *change) verify(ctx context.Context, got *unstructured.Unstructured) error {
	if !reflect.DeepEqual(c.withBlocksParsed(got), c.withBlocksParsed(c.want)) {
		return errMisread
	}
	return c.verifyGenerated(ctx, got)
}

// withBlocksParsed lets blocks be compared by meaning: blanks on the lines after a | may or may not join its text.
func (c *change) withBlocksParsed(obj *unstructured.Unstructured) map[string]any {
	obj = obj.DeepCopy()
	for i := range c.app.Sources {
		parameters, _ := at(obj.Object, c.source(i, "plugin", "parameters")...).([]any)
		for _, p := range parameters {
			name, _ := at(p, "name").(string)
			text, isText := at(p, "string").(string)
			if value, err := manifest.ReadValue(text); err == nil && isText && slices.Contains(apps.BlockNames, name) {
				p.(map[string]any)["string"] = value
			}
		}
	}
	return obj.Object
}
