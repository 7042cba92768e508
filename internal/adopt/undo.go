package adopt

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/adopt/yamledit"
	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/evidence"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/transform"
)

// undo needs no render to succeed: an app that the plugin fails on must be able to leave it.
func (c *change) undo(ctx context.Context) error {
	if !c.app.UsesPlugin() {
		c.tell("it does not use the plugin")
		return nil
	}
	if err := c.validateOverrides("plugin", "sources"); err != nil {
		return err
	}
	for i, source := range c.app.Sources {
		if !source.UsesPlugin() {
			continue
		}
		if err := c.removePlugin(i); err != nil {
			return fmt.Errorf("%s%w", c.inSource(i), err)
		}
	}
	if err := c.load(ctx); err != nil {
		return err
	}
	c.warnOfGitCount()
	return nil
}

// removePlugin puts a source's own blocks in the place of the plugin's.
func (c *change) removePlugin(i int) error {
	source, err := c.node.Find(c.source(i)...)
	if err != nil {
		return err
	}
	node, err := c.node.Find(c.source(i, "plugin")...)
	if err != nil {
		return err
	}
	if len(source.Children) == 1 {
		return errIncomplete
	}
	want := mappingAt(c.want, c.source(i)...)
	if at(want, "plugin", "env") != nil {
		c.tell("%sdrops plugin.env", c.inSource(i))
	}
	delete(want, "plugin")
	c.tell("%sremoves the plugin", c.inSource(i))
	var blocks []yamledit.Entry
	for j, p := range c.app.Sources[i].Plugin.Parameters {
		if !slices.Contains(apps.BlockNames, p.Name) || p.String == nil {
			c.tell("%sdrops the parameter %s", c.inSource(i), p.Name)
			continue
		}
		if _, has := want[p.Name]; has {
			return fmt.Errorf("%s is set twice; keep one", p.Name)
		}
		if want[p.Name], err = manifest.ReadValue(*p.String); err != nil {
			return fmt.Errorf("the parameter %s is not YAML as it stands, so it cannot become a block; move it by hand: %w", p.Name, err)
		}
		if _, isMapping := want[p.Name].(map[string]any); !isMapping && want[p.Name] != nil {
			return fmt.Errorf("the parameter %s is not a mapping, so it cannot become a block; move it by hand", p.Name)
		}
		if err := c.validatePlaceholders(p.Name, *p.String, want[p.Name]); err != nil {
			return err
		}
		encoded, err := json.Marshal(want[p.Name])
		if err != nil {
			return err
		}
		block := yamledit.Verbatim{Text: strings.TrimPrefix(*p.String, "---\n"), JSON: string(encoded)}
		if text, err := node.Find("parameters", strconv.Itoa(j), "string"); err == nil {
			block.Remark = text.Remark()
		}
		blocks = append(blocks, yamledit.Entry{Key: p.Name, Value: block})
		c.tell("%srestores %s", c.inSource(i), p.Name)
	}
	c.edits = append(c.edits, source.Change(yamledit.Changes{node: blocks})...)
	return nil
}

// warnOfGitCount names the workloads that the next sync resets, and gives the rules that would prevent it.
func (c *change) warnOfGitCount() {
	var resets []string
	var exposed []transform.Ref
	for _, in := range c.instances {
		for i, s := range in.sources {
			if in.Sources[i].UsesPlugin() && s.notRendered != nil {
				resets = appendNew(resets, "each autoscaled workload (not rendered, so fit the rule's kind and name to yours)")
				exposed = appendNew(exposed, transform.Ref{Group: "apps", Kind: "Deployment"})
			}
			for _, w := range s.workloads {
				last := evidence.Input(w, c.opts.Guards)
				_, after := last.WithoutPlugin().AssumeWorst(last)
				if last.Plugin.HandedOver && (after.Effect == predict.Falls || after.Effect == predict.Rises && !last.UnderWebhook()) {
					resets = appendNew(resets, fmt.Sprintf("%s to %d", w.Ref(), after.Count))
					exposed = appendNew(exposed, inApp(w.Ref(), in.Application))
				}
			}
		}
	}
	if len(exposed) == 0 {
		return
	}
	rules := make(yamledit.List, len(exposed))
	for i, ref := range exposed {
		rules[i] = writeRule(ref, argocd.IgnoreRule{JSONPointers: []string{argocd.ReplicasPointer}})
	}
	fix := []yamledit.Entry{{Key: "ignoreDifferences", Value: rules}}
	if !c.app.Sync.RespectIgnoreDifferences {
		options := yamledit.Mapping{{Key: "syncOptions", Value: listOf([]string{"RespectIgnoreDifferences=true"})}}
		fix = append(fix, yamledit.Entry{Key: "syncPolicy", Value: options})
	}
	c.warn("Git's count applies again: the next sync sets %s. To prevent that, add this to %s in the same commit:\n%s",
		strings.Join(resets, ", "), strings.Join(c.spec(), "."), strings.TrimSpace(yamledit.Format(fix...)))
}
