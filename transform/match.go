package transform

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/suggest"
)

// matching is who names each object of the input. Its maps are keyed by the object's index.
type matching struct {
	refs     []Ref
	working  map[int][]Autoscaler
	broken   map[int][]Autoscaler
	targeted map[int]bool
	// scaledDown leads from a Deployment to the Rollout that takes it to zero.
	scaledDown map[Ref]*Ref
	problems   []Problem
}

func match(objs []*unstructured.Unstructured, opts Options) (matching, error) {
	m := matching{
		refs:       make([]Ref, len(objs)),
		working:    map[int][]Autoscaler{},
		broken:     map[int][]Autoscaler{},
		targeted:   map[int]bool{},
		scaledDown: map[Ref]*Ref{},
	}
	alike := map[Ref][]int{}
	for i, obj := range objs {
		m.refs[i] = RefOf(obj, opts.Namespace)
		key := m.refs[i].loose()
		alike[key] = append(alike[key], i)
		if ref, ok := ReadWorkloadRef(obj, opts.Namespace); ok && ref.ScalesDown && !IsHook(obj) {
			m.scaledDown[ref.Deployment] = &m.refs[i]
		}
	}
	for _, a := range autoscalersIn(objs, m.refs, opts.Namespace) {
		m.addAutoscaler(a, alike[a.Target.loose()])
	}
	for _, t := range opts.Targets {
		key := Ref(t).loose()
		key.Namespace = cmp.Or(t.Namespace, opts.Namespace)
		found := false
		for _, i := range alike[key] {
			if t.Matches(m.refs[i], opts.Namespace) {
				m.targeted[i], found = true, true
			}
		}
		if !found {
			return matching{}, m.unmatched(t, opts.Namespace)
		}
	}
	for i, autoscalers := range m.working {
		if len(autoscalers) > 1 {
			m.problems = append(m.problems, Problem{Kind: SharedTarget, Object: m.refs[i], Index: i, Autoscalers: autoscalers, Workload: m.refs[i]})
		}
	}
	slices.SortFunc(m.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Index, b.Index), a.Workload.Compare(b.Workload))
	})
	return m, nil
}

// autoscalersIn returns the autoscalers that will be live, sorted. Of two objects with one name, Argo CD applies the last.
func autoscalersIn(objs []*unstructured.Unstructured, refs []Ref, namespace string) []Autoscaler {
	live := map[Ref]Autoscaler{}
	for i, obj := range objs {
		if IsHook(obj) {
			continue
		}
		delete(live, refs[i])
		if a, ok := ReadAutoscaler(obj, namespace); ok {
			a.Index = i
			live[a.Ref] = a
		}
	}
	return slices.SortedFunc(maps.Values(live), func(a, b Autoscaler) int { return a.Compare(b.Ref) })
}

// addAutoscaler takes the objects that match a's target but for group and letter case.
func (m *matching) addAutoscaler(a Autoscaler, alike []int) {
	works := false
	for _, i := range alike {
		if a.Target.Name != "" && (a.Target == m.refs[i] || a.Target == m.refs[i].Canonical()) {
			m.working[i], works = append(m.working[i], a), true
		}
	}
	if works {
		return
	}
	problem := Problem{Kind: BrokenReference, Object: a.Ref, Index: a.Index, Autoscalers: []Autoscaler{a}}
	if len(alike) == 0 || a.Target.Name == "" {
		problem.Kind, problem.Workload = MissingTarget, m.nearest(a.Target)
		m.problems = append(m.problems, problem)
		return
	}
	for _, i := range alike {
		m.broken[i] = append(m.broken[i], a)
		problem.Workload = m.refs[i]
		m.problems = append(m.problems, problem)
	}
}

// maxSuggestions keeps an input that is full of missing targets from taking quadratic time.
const maxSuggestions = 100

// nearest returns the workload that want most likely means: one of that name, or else of that kind and a like name.
func (m *matching) nearest(want Ref) Ref {
	if len(m.problems) >= maxSuggestions {
		return Ref{}
	}
	var namesakes []Ref
	peers := map[string]Ref{}
	for _, r := range m.refs {
		if _, ok := WorkloadKind(r); !ok {
			continue
		}
		if r.Name == want.Name {
			namesakes = append(namesakes, r)
		} else if r.Namespace == want.Namespace && r.Kind == want.Kind {
			peers[r.Name] = r
		}
	}
	if len(namesakes) > 0 {
		return slices.MinFunc(namesakes, Ref.Compare)
	}
	return peers[suggest.Typo(want.Name, slices.Sorted(maps.Keys(peers)))]
}

func (m *matching) unmatched(t Target, namespace string) error {
	want := Ref(t)
	want.Namespace = cmp.Or(t.Namespace, namespace)
	if near := m.nearest(want); near != (Ref{}) {
		return fmt.Errorf("targets: %q matches nothing in this source; did you mean %q?", t, near)
	}
	return fmt.Errorf("targets: %q matches nothing in this source; correct its namespace, kind and name, or remove it", t)
}
