package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/ignore"
	"github.com/hpa-handover/hpa-handover/transform"
)

// onlyReplicas matches the jq expressions that ignore the count and nothing else.
var onlyReplicas = regexp.MustCompile(`^\s*(select\(.*\)\s*\|\s*)?\.spec\??(\.replicas|\."replicas"|\.?\["replicas"\])\??\s*$`)

// cut is what to take out of one rule of ignoreDifferences.
type cut struct {
	// paths holds the pointers, expressions and managers that go.
	paths argocd.IgnoreRule
	// kept are the objects that these protect, and that the plugin does not hand over. Each gets a rule of its own.
	kept []transform.Ref
}

// dropRespect takes the handed-over workloads out of the rules, and no other object. Under RespectIgnoreDifferences
// a rule writes the live count back into last-applied, which undoes the hook. Without the option it only hides a
// difference, so it stays.
func (c *change) dropRespect(chosen []int) error {
	if !c.app.Sync.RespectIgnoreDifferences {
		return nil
	}
	cuts := map[int]cut{}
	for r := range c.app.IgnoreDifferences {
		cut, err := c.planCut(r, chosen)
		if err != nil {
			return fmt.Errorf("ignoreDifferences[%d] %w", r, err)
		}
		if countPaths(cut.paths) == 0 {
			continue
		}
		cuts[r] = cut
		c.tell("drops replicas from ignoreDifferences[%d], which would undo the hook", r)
		for _, ref := range cut.kept {
			c.tell("keeps that rule for %s, which is not handed over", ref)
		}
	}
	if len(cuts) == 0 {
		return nil
	}
	for i, source := range c.app.Sources {
		if !source.RefOnly() && !slices.Contains([]string{"", "HEAD", "main", "master"}, source.TargetRevision) {
			c.warn("%sthe rules were fitted to the work tree, but the app follows %s; make sure that it has the same workloads and autoscalers",
				c.inSource(i), source.TargetRevision)
		}
	}
	return c.editRules(cuts)
}

const byHand = "take replicas out of the rule by hand, for the autoscaled workloads, and run adopt again before you commit"

func (c *change) planCut(r int, chosen []int) (cut, error) {
	var result cut
	for _, in := range c.instances {
		for _, w := range in.workloads() {
			if w.handedOver {
				if err := addPaths(&result.paths, in.IgnoreDifferences[r], w); err != nil {
					return cut{}, err
				}
			}
		}
	}
	for n, in := range c.instances {
		rule := in.IgnoreDifferences[r]
		for i, s := range in.sources {
			// What an unrendered source holds is unknown: the rule may undo the hook there, or be all that protects it.
			atStake := slices.Contains(chosen, i) || countPaths(result.paths) > 0
			if s.notRendered == nil || in.Sources[i].RefOnly() || !mayCoverAnother(rule, in) {
				continue
			}
			if atStake {
				return cut{}, fmt.Errorf("ignores replicas: beside the plugin it undoes the hook, and without it a workload that is not "+
					"handed over falls to Git's count. Only a render tells them apart, and %s%w. Or %s", c.inSource(i), s.notRendered, byHand)
			}
			if in.Sources[i].UsesPlugin() {
				c.warn("ignoreDifferences[%d] undoes the hook if it covers a workload that is handed over: %v", r, s.notRendered)
			}
		}
		kept := keptBy(rule, result.paths, in)
		if n > 0 && !slices.Equal(kept, result.kept) {
			return cut{}, fmt.Errorf("protects different workloads that are not handed over in %s (%s) and in %s (%s), and a template has one "+
				"list of rules; %s", c.instances[0].Name, names(result.kept), in.Name, names(kept), byHand)
		}
		result.kept = kept
	}
	return result, nil
}

func names(refs []transform.Ref) string {
	words := make([]string, len(refs))
	for i, ref := range refs {
		words[i] = ref.String()
	}
	return cmp.Or(strings.Join(words, ", "), "none")
}

// addPaths adds to paths each entry of the rule that covers the workload's count.
func addPaths(paths *argocd.IgnoreRule, rule argocd.IgnoreRule, w workload) error {
	if !rule.Matches(w.ref) {
		return nil
	}
	for _, list := range pathLists {
		for _, entry := range *list.of(&rule) {
			var alone argocd.IgnoreRule
			*list.of(&alone) = []string{entry}
			switch ignored := ignore.Covers(alone, w.ref, w.obj); {
			case !ignored.Any():
				continue
			case !ignored.ByPath && isGlob(rule.Kind):
				return errors.New("trusts " + entry + " for many kinds, which undoes the hook and may protect other fields too; " +
					"limit it to the kinds that need it, and run adopt again")
			case ignored.ByPath && entry != argocd.ReplicasPointer && !onlyReplicas.MatchString(entry):
				return fmt.Errorf("ignores the replicas of %s through %q, which may cover other fields too; list those alone, and run adopt again", w.ref, entry)
			}
			*list.of(paths) = appendNew(*list.of(paths), entry)
		}
	}
	return nil
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[{") }

// keptBy returns the objects that paths protect under the rule's selector, each named no more closely than it must be.
func keptBy(rule, paths argocd.IgnoreRule, in *instance) []transform.Ref {
	var kept []transform.Ref
	workloads := in.workloads()
	for _, w := range workloads {
		if w.handedOver || !rule.Matches(w.ref) || !ignore.Covers(paths, w.ref, w.obj).Any() {
			continue
		}
		ref := w.ref
		if !slices.ContainsFunc(workloads, func(o workload) bool { return o.ref != ref && o.ref.Kind == ref.Kind && o.ref.Name == ref.Name }) {
			ref.Namespace = ""
		}
		kept = appendNew(kept, ref)
	}
	slices.SortFunc(kept, transform.Ref.Compare)
	return kept
}

// mayCoverAnother reports whether the rule may cover the count of a workload that was not rendered.
func mayCoverAnother(rule argocd.IgnoreRule, in *instance) bool {
	if rule.Name != "" && !isGlob(rule.Kind) && slices.ContainsFunc(in.workloads(), func(w workload) bool { return rule.Matches(w.ref) }) {
		return false
	}
	// An expression may select by what only the object holds, and a placeholder may stand for anything.
	vague := slices.ContainsFunc(slices.Concat(rule.JQPathExpressions, rule.JSONPointers), func(path string) bool {
		return strings.Contains(path, "{{") || strings.Contains(path, "replicas") && !strings.HasPrefix(path, "/")
	})
	return slices.ContainsFunc(transform.WorkloadKinds(), func(kind transform.Kind) bool {
		ref := transform.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: rule.Namespace, Name: rule.Name}
		selected := strings.Contains(rule.Group+rule.Kind, "{{") || rule.Matches(ref)
		return selected && (vague || ignore.Covers(rule, ref, nil).Any())
	})
}

// workload is a rendered object that has a count, or may.
type workload struct {
	ref        transform.Ref
	obj        *unstructured.Unstructured
	handedOver bool
}

// workloads includes those with no replicas in Git: Respect has put their live count into last-applied, so that
// losing the rule takes them to 1. Any custom resource may be one.
func (in *instance) workloads() []workload {
	var all []workload
	for _, s := range in.sources {
		for _, w := range s.workloads {
			all = append(all, workload{w.Ref(), w.Object, s.blocked == nil && isHandedOver(w)})
		}
	}
	for _, custom := range in.customs {
		all = append(all, workload{ref: transform.RefOf(custom.Object, in.Destination.Namespace), obj: custom.Object})
	}
	return all
}
