package adopt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/adopt/yamledit"
	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
	"github.com/hpa-handover/hpa-handover/plugin"
	"github.com/hpa-handover/hpa-handover/transform"
)

// adopt moves the sources that need it to the plugin, and then takes their workloads out of Respect's rules.
func (c *change) adopt(ctx context.Context) error {
	if err := c.validateApp(); err != nil {
		return err
	}
	if err := c.load(ctx); err != nil {
		return err
	}
	for _, in := range c.instances {
		if i := slices.IndexFunc(in.sources, func(s source) bool { return s.notRendered != nil }); i >= 0 && c.opts.onlyRendered {
			c.tell("left alone, because it was not rendered: %s%s%v", c.inInstance(in), c.inSource(i), in.sources[i].notRendered)
			return nil
		}
	}
	chosen, err := c.chooseSources()
	if err != nil {
		return err
	}
	if len(chosen) == 0 && !c.app.UsesPlugin() {
		c.tell("it has no workload to hand over; if one is scaled from outside Git, name it with --targets")
		return c.compare(nil)
	}
	if err := c.validateAdoption(chosen); err != nil {
		return err
	}
	for _, i := range chosen {
		if err := c.addPlugin(i); err != nil {
			return fmt.Errorf("%s%w", c.inSource(i), err)
		}
	}
	if len(chosen) == 0 {
		c.tell("it already uses the plugin")
	} else if c.isSet() {
		c.tellAppsOfSet(chosen)
	}
	if c.app.Sync.RespectIgnoreDifferences && len(c.app.IgnoreDifferences)+len(c.instances[0].GlobalRules) == 0 && len(chosen) > 0 {
		c.warn("RespectIgnoreDifferences is on, with no rule here; if argocd-cm has one for replicas, it undoes the hook")
	}
	if err := c.compare(chosen); err != nil {
		return err
	}
	return c.dropRespect(chosen)
}

// chooseSources returns those that hold a workload to hand over, or may. One that the plugin cannot render stops the
// app if it is known to hold such a workload, or if no other source is.
func (c *change) chooseSources() ([]int, error) {
	var chosen []int
	var obstacle error
	settled := c.app.UsesPlugin() && len(c.app.Sources) > 1
	for i, spec := range c.app.Sources {
		var blocked, notRendered error
		needed := false
		for _, in := range c.instances {
			s := in.sources[i]
			if s.blocked != nil && blocked == nil {
				blocked = fmt.Errorf("%s%s%w", c.inInstance(in), c.inSource(i), s.blocked)
			}
			notRendered, needed = cmp.Or(notRendered, s.notRendered), needed || slices.ContainsFunc(s.workloads, isHandedOver)
		}
		switch {
		case blocked != nil && needed:
			return nil, blocked
		case blocked != nil && notRendered != nil:
			obstacle = cmp.Or(obstacle, blocked)
			c.warn("one source is left as it is: %v", blocked)
		case spec.UsesPlugin():
		case notRendered != nil:
			chosen = append(chosen, i)
			c.warn("%snot rendered, so nothing shows that it has an autoscaled workload, or that the plugin can render it: %v", c.inSource(i), notRendered)
		case needed:
			chosen, settled = append(chosen, i), true
		}
	}
	if obstacle != nil && !settled {
		return nil, obstacle
	}
	return chosen, nil
}

// addPlugin puts a plugin block in the place of a source's own.
func (c *change) addPlugin(i int) error {
	node, err := c.node.Find(c.source(i)...)
	if err != nil {
		return err
	}
	want := mappingAt(c.want, c.source(i)...)
	if _, has := want["plugin"]; has {
		return errors.New("its plugin key is empty; remove it")
	}
	var parameters yamledit.List
	var first *yamledit.Node
	changes := yamledit.Changes{}
	for _, name := range apps.BlockNames {
		value, has := want[name]
		if !has {
			continue
		}
		block, err := c.node.Find(c.source(i, name)...)
		if err == nil {
			err = c.validateBlock(block, value)
		}
		if err != nil {
			return err
		}
		parameters = append(parameters, parameter(name, "string", yamledit.Literal{Text: block.Text(), Remark: block.Remark()}))
		first, changes[block] = cmp.Or(first, block), nil
		delete(want, name)
		c.tell("%smoves %s into the plugin's parameter", c.inSource(i), name)
	}
	more, err := c.moreParameters(i)
	if err != nil {
		return err
	}
	block := yamledit.Mapping{{Key: "name", Value: yamledit.String(plugin.Name)}}
	parameters = append(parameters, more...)
	if len(parameters) > 0 {
		block = append(block, yamledit.Entry{Key: "parameters", Value: parameters})
	}
	want["plugin"] = meaning(block)
	if err := fitsInVariable(meaning(parameters)); err != nil {
		return err
	}
	entry := yamledit.Entry{Key: "plugin", Value: block}
	if first == nil {
		c.tell("%snames the plugin", c.inSource(i))
		c.edits = append(c.edits, node.Children[len(node.Children)-1].InsertAfter(entry))
		return nil
	}
	changes[first] = []yamledit.Entry{entry}
	c.edits = append(c.edits, node.Change(changes)...)
	return nil
}

func parameter(name, key string, value yamledit.Value) yamledit.Mapping {
	return yamledit.Mapping{{Key: "name", Value: yamledit.String(name)}, {Key: key, Value: value}}
}

func (c *change) moreParameters(i int) (yamledit.List, error) {
	var parameters yamledit.List
	targets := c.instances[0].sources[i].targets
	if slices.ContainsFunc(c.instances, func(in *instance) bool { return !slices.Equal(in.sources[i].targets, targets) }) {
		return nil, fmt.Errorf("its apps need different targets; annotate the workloads that are scaled from another source %s: %s",
			transform.AnnotationMode, transform.ModeEnabled)
	}
	if len(targets) > 0 {
		names := make([]string, len(targets))
		for j, target := range targets {
			names[j] = target.String()
		}
		parameters = append(parameters, parameter("targets", "array", listOf(names)))
	}
	if c.app.Sync.Replace {
		parameters = append(parameters, parameter("hook", "string", yamledit.String("false")))
		c.tell("emits no hook, because Replace=true would make it fail every sync; the guard keeps the count")
	}
	return parameters, nil
}

func listOf(words []string) yamledit.List {
	list := make(yamledit.List, len(words))
	for i, word := range words {
		list[i] = yamledit.String(word)
	}
	return list
}

// validateBlock makes sure that a block's text, on its own, means what it meant in place.
func (c *change) validateBlock(block *yamledit.Node, value any) error {
	if anchor := block.SharedAnchor(); anchor != "" {
		return fmt.Errorf("%s is tied to the rest of the file by the YAML anchor &%s, which cannot reach into a string; write it out in place", block.Key, anchor)
	}
	if moved, err := manifest.ReadValue(block.Text()); err != nil || !reflect.DeepEqual(moved, value) {
		return errMisread
	}
	if i := slices.IndexFunc(block.Unquoted(), yamledit.IsOldBoolean); i >= 0 {
		c.warn("%s has an unquoted %s, which the plugin reads as a boolean, as kubectl does; if Kustomize builds this file, "+
			"it was a string until now, so put it in quotes", block.Key, block.Unquoted()[i])
	}
	if values := at(value, "valuesObject"); values != nil && hasNull(values) {
		c.warn("helm.valuesObject has a null, which now always reaches Helm and deletes the chart's default; " +
			"an apply may have dropped it from the live Application, so read Argo CD's diff before the sync")
	}
	return c.validatePlaceholders(block.Key, block.Text(), value)
}

func hasNull(value any) bool {
	fields, _ := value.(map[string]any)
	for _, field := range fields {
		if hasNull(field) {
			return true
		}
	}
	return value == nil
}

// fitsInVariable applies Linux's MAX_ARG_STRLEN, past which the plugin cannot be started.
func fitsInVariable(parameters any) error {
	const limit = 128 << 10
	encoded, err := json.Marshal(parameters)
	if size := len("ARGOCD_APP_PARAMETERS=") + len(encoded); size >= limit {
		return fmt.Errorf("its settings take %d KiB, and Argo CD passes them to a plugin in one variable, which holds under %d KiB; "+
			"move values or patches into files in the repo", size>>10, limit>>10)
	}
	return err
}
