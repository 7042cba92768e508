package claim

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/transform"
)

const (
	countOnly      = `{"f:spec":{"f:replicas":{}}}`
	countAndMore   = `{"f:spec":{"f:paused":{},"f:replicas":{}}}`
	more           = `{"f:spec":{"f:paused":{}}}`
	annotationOnly = `{"f:metadata":{"f:annotations":{"f:` + LastApplied + `":{}}}}`
	clientSide     = `{"f:metadata":{"f:annotations":{"f:` + LastApplied + `":{}}},"f:spec":{"f:replicas":{}}}`
)

func entry(manager, operation, subresource, fields string) string {
	if subresource != "" {
		fields += `,"subresource":"` + subresource + `"`
	}
	if operation == "Apply" {
		fields += `,"apiVersion":"apps/v1","fieldsType":"FieldsV1"`
	}
	return fmt.Sprintf(`{"manager":%q,"operation":%q,"fieldsV1":%s}`, manager, operation, fields)
}

var (
	hpa      = entry(deployer.HPAManager, "Update", "scale", countOnly)
	keda     = entry(deployer.KEDAManager, "Update", "scale", countOnly)
	person   = entry("kubectl", "Update", "scale", countOnly)
	flagger  = entry("flagger", "Update", "", countOnly)
	applied  = entry(deployer.ArgoManager, "Apply", "", countOnly)
	underHPA = Release{Zero: transform.ZeroStart, HandedOver: true}
)

func withOptions(workload, options string) string {
	return strings.Replace(workload, `"annotations":{`, fmt.Sprintf(`"annotations":{%q:%q,`, transform.AnnotationSyncOptions, options), 1)
}

func quote(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}

func live(count int, lastApplied string, entries ...string) string {
	return fmt.Sprintf(`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"resourceVersion":"7","annotations":{%q:%s},"managedFields":[%s]},"spec":{"replicas":%d}}`,
		LastApplied, quote(lastApplied), strings.Join(entries, ","), count)
}

var cases = map[string]struct {
	live string
	next Release
	// after is the workload once patched, or "" for no patch.
	after, manager string
	wakes          bool
}{
	"client-side": {
		live:    live(8, `{"big":9007199254740993,"spec":{"replicas":2,"x":"a\u003cb <é"}}`+"\n", entry("kubectl", "Update", "", annotationOnly), hpa),
		after:   live(8, `{"big":9007199254740993,"spec":{"x":"a\u003cb <é"}}`+"\n", entry("kubectl", "Update", "", annotationOnly), hpa),
		manager: "kubectl",
	},
	"an empty spec is pruned": {
		live:    live(5, `{"spec":{"replicas":5}}`, entry(deployer.ArgoManager, "Update", "", clientSide)),
		after:   live(5, `{"spec":{}}`+"\n", entry(deployer.ArgoManager, "Update", "", annotationOnly)),
		manager: deployer.ArgoManager,
	},
	"null is a claim": {
		live: live(5, `{"spec":{"replicas":null}}`), after: live(5, `{"spec":{}}`+"\n"), manager: "hpa-handover",
	},
	"server-side, and an entry that empties": {
		live:    live(5, "", entry(deployer.ArgoManager, "Apply", "", countAndMore), entry("kubectl-edit", "Update", "", countOnly), hpa),
		after:   live(5, "", entry(deployer.ArgoManager, "Apply", "", more), hpa),
		manager: "hpa-handover",
	},
	"the last entry": {
		live: live(5, "", entry(deployer.ArgoManager, "Apply", "", countOnly)), after: live(5, "", "{}"), manager: "hpa-handover",
	},
	"no claim": {live: live(8, `{"spec":{}}`, entry(deployer.ArgoManager, "Apply", "", more), hpa)},
	"parked client-side": {
		live:    live(0, `{"spec":{"replicas":0}}`, entry(deployer.ArgoManager, "Update", "", clientSide)),
		after:   live(0, `{"spec":{"replicas":0}}`, entry(deployer.ArgoManager, "Update", "", annotationOnly), applied),
		manager: deployer.ArgoManager, wakes: true,
	},
	"parked server-side": {
		live:    live(0, "", applied, entry(deployer.HelmManager, "Update", "", countOnly)),
		after:   live(0, `{"apiVersion":"apps/v1","kind":"Deployment","spec":{"replicas":0}}`+"\n", applied),
		manager: deployer.OwnManager, wakes: true,
	},
	"parked, with Git's claims alone": {live: live(0, `{"spec":{"replicas":0}}`, applied), wakes: true},
	"parked under KEDA": {
		live: live(0, `{"spec":{"replicas":0}}`, applied), next: Release{Zero: transform.ZeroKeep},
		after: live(0, `{"spec":{}}`+"\n", "{}"), manager: deployer.OwnManager,
	},
	"KEDA's zero, under an HPA": {
		live: live(0, `{"spec":{}}`, entry(deployer.ArgoManager, "Apply", "", more), keda), next: underHPA,
		after: live(0, `{"spec":{"replicas":0}}`+"\n", entry(deployer.ArgoManager, "Apply", "", countAndMore)), manager: deployer.OwnManager, wakes: true,
	},
	"KEDA's zero, cleared by hand": {live: live(0, `{"spec":{}}`, keda)},
	"a person's zero, copied by Respect": {
		live: live(0, `{"spec":{"replicas":0}}`, applied, person), next: underHPA, after: live(0, `{"spec":{}}`+"\n", person), manager: deployer.OwnManager,
	},
	"the writer of a zero keeps its entry": {live: live(0, `{"spec":{}}`, flagger), next: underHPA},
	"the hook drops a live Replace": {
		live: withOptions(live(8, ""), "Replace=true"), next: underHPA, after: live(8, ""), manager: deployer.OwnManager,
	},
	"and no other option": {
		live: withOptions(live(8, ""), "Prune=false, Replace=true"), next: underHPA, after: withOptions(live(8, ""), "Prune=false"), manager: deployer.OwnManager,
	},
	"by hand, Git may still want Replace": {live: withOptions(live(8, ""), "Replace=true")},
}

func decode(t *testing.T, text []byte) *Workload {
	t.Helper()
	var w Workload
	if err := json.Unmarshal(text, &w); err != nil {
		t.Fatal(err)
	}
	return &w
}

func patched(t *testing.T, w *Workload, p Patch) *Workload {
	t.Helper()
	text, err := json.Marshal(w)
	if err == nil {
		text, err = jsonpatch.MergePatch(text, p.Body)
	}
	if err != nil {
		t.Fatal(err)
	}
	return decode(t, text)
}

func TestClear(t *testing.T) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			w := decode(t, []byte(c.live))
			p, err := Clear(w, c.next)
			if err != nil || p.Wakes != c.wakes || (p.Body == nil) != (c.after == "") {
				t.Fatalf("got the patch %s, wakes %t, error %v", p.Body, p.Wakes, err)
			}
			if p.Body == nil {
				return
			}
			if !strings.HasPrefix(string(p.Body), `{"metadata":{"resourceVersion":"7"`) || p.FieldManager != c.manager {
				t.Errorf("the patch %s is sent as %q, want %q and a precondition", p.Body, p.FieldManager, c.manager)
			}
			if diff := cmp.Diff(decode(t, []byte(c.after)), patched(t, w, p), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
			if diff := cmp.Diff(patched(t, w, p).Annotations, p.Apply(w).Annotations); diff != "" {
				t.Errorf("Apply differs from the patch: %s", diff)
			}
		})
	}
}

func TestCorruptAnnotationIsNotQuoted(t *testing.T) {
	for _, text := range []string{`{"spec":"hunter2`, `["hunter2"]`, `{"spec":"hunter2"}`} {
		_, err := Clear(decode(t, []byte(live(8, text))), Release{})
		if !errors.As(err, new(CorruptError)) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

// Whatever the object, the patch leaves the count, drops no claim but on replicas, and is not needed twice.
func FuzzClear(f *testing.F) {
	for _, c := range cases {
		f.Add(c.live, string(c.next.Zero))
	}
	f.Fuzz(func(t *testing.T, text, rule string) {
		next := Release{Zero: transform.ZeroRule(rule)}
		var w Workload
		if json.Unmarshal([]byte(text), &w) != nil {
			return
		}
		p, err := Clear(&w, next)
		if err != nil || p.Body == nil {
			return
		}
		var body object
		if err := json.Unmarshal(p.Body, &body); err != nil || len(body) != 1 || body["metadata"] == nil {
			t.Fatalf("the patch %s is not of metadata alone: %v", p.Body, err)
		}
		after := patched(t, &w, p)
		again, err := Clear(after, next)
		if err != nil || again.Body != nil || again.Wakes != p.Wakes || !p.Wakes && again.Claims.Stale() {
			t.Fatalf("after %s came %+v, %v", p.Body, again, err)
		}
		for _, owner := range p.Claims.Owners {
			if !p.Wakes && owner.Subresource != "" && !slices.Contains(again.Claims.Owners, owner) {
				t.Fatalf("%s dropped %v", p.Body, owner)
			}
		}
		if again.Claims.LastAppliedManager != p.Claims.LastAppliedManager {
			t.Fatalf("%s changed the annotation's owner", p.Body)
		}
	})
}
