package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/client_golang/prometheus"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/guard"
	"github.com/hpa-handover/hpa-handover/internal/webhook/live"
	"github.com/hpa-handover/hpa-handover/transform"
)

type fakeCluster struct {
	cached     live.Scaling
	referenced int64
}

func (c *fakeCluster) Cached(transform.Ref) live.Scaling          { return c.cached }
func (c *fakeCluster) Count(context.Context, transform.Ref) int64 { return c.referenced }

func underHPA() *fakeCluster {
	hpa := live.Scaling{Names: []string{"HorizontalPodAutoscaler/web"}}
	return &fakeCluster{cached: hpa}
}

func testHandler(mode Mode, c cluster) (*handler, chan string) {
	events := record.NewFakeRecorder(10)
	return newHandler(Options{Mode: mode, Deployers: Deployers{ArgoUsers: defaultArgoUsers}}, c, newReporter(mode, events, prometheus.NewRegistry())), events.Events
}

func encode(t testing.TB, v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func entry(manager string, operation metav1.ManagedFieldsOperationType, subresource, fields string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, Subresource: subresource, FieldsV1: metav1.NewFieldsV1(fields)}
}

const countOnly, countAndMore = `{"f:spec":{"f:replicas":{}}}`, `{"f:spec":{"f:paused":{},"f:replicas":{}}}`

func deployment(count int64, entries ...metav1.ManagedFieldsEntry) *claim.Workload {
	w := &claim.Workload{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}}
	w.Name, w.ResourceVersion, w.ManagedFields, w.Spec.Replicas = "web", "1", entries, &count
	return w
}

func request(t testing.TB, manager string, old, next *claim.Workload) admission.Request {
	var req admission.Request
	req.UID, req.Name, req.Operation, req.Kind = "uid", next.Name, admissionv1.Create, metav1.GroupVersionKind(next.GroupVersionKind())
	req.Object.Raw, req.Options.Raw = encode(t, next), encode(t, metav1.UpdateOptions{FieldManager: manager})
	if old != nil {
		req.Operation, req.OldObject.Raw = admissionv1.Update, encode(t, old)
	}
	return req
}

// lowering is a client-side apply of 2 where the HPA had set 8.
func lowering(t testing.TB) admission.Request {
	return request(t, claim.ArgoManager, deployment(8, entry(claim.HPAManager, "Update", "scale", countOnly)),
		deployment(2, entry(claim.ArgoManager, "Update", "", countAndMore)))
}

// stored returns the object after the answer's patch.
func stored(t testing.TB, req admission.Request, response admission.Response) []byte {
	if !response.Allowed {
		t.Fatalf("the write was denied: %v", response.Result)
	}
	patch, err := jsonpatch.DecodePatch(encode(t, response.Patches))
	if err != nil {
		t.Fatal(err)
	}
	text, err := patch.Apply(req.Object.Raw)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func decode(t testing.TB, text []byte) *claim.Workload {
	var w claim.Workload
	if err := json.Unmarshal(text, &w); err != nil {
		t.Fatal(err)
	}
	return &w
}

func pick[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

var managers = []string{"", claim.ArgoManager, claim.KubectlManager, kubectlServerSide, claim.HelmManager, "kubectl-edit", claim.HPAManager, claim.OwnManager}

func randomWorkload(r *rand.Rand, kind transform.Kind, manager string) *claim.Workload {
	w := deployment(pick[int64](r, 0, 1, 1, 2, 8, 40))
	w.SetGroupVersionKind(kind.WithVersion("v1"))
	if kind.Kind == "Rollout" && r.IntN(3) == 0 {
		w.Spec.Replicas = nil
	}
	w.Annotations = map[string]string{claim.LastApplied: pick(r, "", `{"spec":{}}`, `{"spec":{"replicas":2}}`, `{"spec":{"replicas":null}}`, "corrupt")}
	if r.IntN(4) == 0 {
		w.Annotations[transform.AnnotationMode] = pick(r, transform.ModeEnabled, transform.ModeDisabled)
	}
	for _, name := range slices.Compact([]string{manager, pick(r, managers...)})[r.IntN(2):] {
		w.ManagedFields = append(w.ManagedFields, entry(name, pick[metav1.ManagedFieldsOperationType](r, "Update", "Apply"), pick(r, "", "", "scale"),
			pick(r, countOnly, countAndMore, `{"f:spec":{"f:paused":{}}}`, `{"f:metadata":{"f:annotations":{"f:`+claim.LastApplied+`":{}}},"f:spec":{"f:replicas":{}}}`)))
	}
	return w
}

func TestPropertiesWithoutOurLabel(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 0))
	// withoutCount is all of an object but the count and its claims.
	withoutCount := func(text []byte) (rest any) {
		w := decode(t, text)
		var err error
		if w.ManagedFields, err = claim.Disown(w.ManagedFields, func(claim.Owner) bool { return true }); err != nil {
			t.Fatal(err)
		}
		w.Spec.Replicas = nil
		if err := json.Unmarshal(encode(t, w), &rest); err != nil {
			t.Fatal(err)
		}
		return rest
	}
	warnings := map[string]int{}
	for range 5000 {
		kind, manager := pick(r, transform.WorkloadKinds()...), pick(r, managers...)
		next := randomWorkload(r, kind, manager)
		req := request(t, manager, pick(r, nil, randomWorkload(r, kind, claim.HPAManager), randomWorkload(r, kind, manager)), next)
		if kind.Kind == "Rollout" && r.IntN(2) == 0 {
			req.Object.Raw, _ = jsonpatch.MergePatch(req.Object.Raw, []byte(`{"spec":{"workloadRef":{"kind":"Deployment","name":"web"}}}`))
		}
		scaling := pick(r, live.Scaling{}, live.Scaling{Names: []string{"ScaledObject/web"}, LeavesZero: r.IntN(2) == 0, Reported: r.Int64N(12)})
		h, _ := testHandler(ModeKeep, &fakeCluster{cached: scaling, referenced: r.Int64N(12)})
		describe := fmt.Sprintf("%q writes %s\nover %s\nunder %+v", manager, req.Object.Raw, req.OldObject.Raw, scaling)

		response := h.Handle(t.Context(), req)
		after := stored(t, req, response)
		if got := decode(t, after).Count(); got < next.Count() {
			t.Fatalf("the count %d is below what was asked: %s", got, describe)
		}
		for _, op := range response.Patches {
			if op.Path != "/spec/replicas" && op.Path != "/metadata/managedFields" {
				t.Fatalf("the patch writes %s: %s", op.Path, describe)
			}
		}
		if diff := cmp.Diff(withoutCount(req.Object.Raw), withoutCount(after), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("the patch changes more than the count and its claim: %s\n%s", describe, diff)
		}
		req.Object.Raw = after
		if again := h.Handle(t.Context(), req); again.Patches != nil {
			t.Fatalf("a second pass patches %v: %s", again.Patches, describe)
		}
		for _, warning := range response.Warnings {
			_, why, _ := strings.Cut(warning, ": ")
			warnings[why]++
		}
	}
	// Each reason but the two that need our label, and mode: enabled.
	if want := len(guard.Reasons()) - 2 + 1; len(warnings) != want {
		t.Errorf("the random writes should be changed in %d ways, and were in these: %v", want, warnings)
	}
}

func TestWhoOwnsAKeptCount(t *testing.T) {
	hpa, applied := entry(claim.HPAManager, "Update", "scale", countOnly), entry(claim.ArgoManager, "Apply", "", countAndMore)
	argo := entry(claim.ArgoManager, "Update", "", countAndMore)
	kubectl, givenUp := entry(kubectlServerSide, "Apply", "", countAndMore), entry(claim.ArgoManager, "Apply", "", `{"f:spec":{"f:paused":{}}}`)
	labelled := func(w *claim.Workload) *claim.Workload {
		w.Labels = map[string]string{transform.LabelAutoscaled: "true"}
		return w
	}
	for name, c := range map[string]struct {
		req     admission.Request
		cluster *fakeCluster
		want    []claim.Owner
	}{
		"autoscaled":                    {lowering(t), underHPA(), []claim.Owner{ours}},
		"autoscaled, server-side":       {request(t, claim.ArgoManager, deployment(8, hpa), deployment(2, applied)), underHPA(), []claim.Owner{ours}},
		"kubectl, server-side":          {request(t, kubectlServerSide, deployment(8, hpa), deployment(2, kubectl)), underHPA(), []claim.Owner{claim.OwnerOf(kubectl)}},
		"field removed":                 {request(t, claim.ArgoManager, deployment(8, applied), deployment(1, givenUp)), &fakeCluster{}, nil},
		"handed over":                   {request(t, claim.ArgoManager, deployment(8, hpa), labelled(deployment(1, argo))), underHPA(), []claim.Owner{claim.OwnerOf(hpa)}},
		"handed over, a claim given up": {request(t, claim.ArgoManager, deployment(8, applied), labelled(deployment(1, givenUp))), underHPA(), nil},
	} {
		h, _ := testHandler(ModeKeep, c.cluster)
		claims, err := claim.Read(decode(t, stored(t, c.req, h.Handle(t.Context(), c.req))))
		if err != nil || *claims.Live != 8 || !slices.Equal(claims.Owners, c.want) {
			t.Errorf("%s: the count is %d and its owners are %v, want 8 and %v: %v", name, *claims.Live, claims.Owners, c.want, err)
		}
	}
}

type frozenClock struct{}

func (frozenClock) Now() time.Time { return time.Time{} }

func TestARetryIsAnsweredFromMemoryAndReportedOnce(t *testing.T) {
	c := underHPA()
	h, events := testHandler(ModeKeep, c)
	h.attempts.recent = cache.NewLRUExpireCacheWithClock(maxAttempts, frozenClock{})
	send := func(version string, owner metav1.ManagedFieldsEntry, want int64) {
		t.Helper()
		req, old := lowering(t), deployment(9, owner)
		old.ResourceVersion = version
		req.OldObject.Raw = encode(t, old)
		if got := decode(t, stored(t, req, h.Handle(t.Context(), req))).Count(); got != want {
			t.Errorf("over version %s the count is %d, want %d", version, got, want)
		}
	}
	hpa := entry(claim.HPAManager, "Update", "scale", countOnly)
	send("1", hpa, 9)
	send("2", hpa, 9)
	if len(events) != 1 {
		t.Errorf("two attempts at one write cost %d Events", len(events))
	}
	// Neither of these is a retry: the first follows an attempt that was stored, and the second has the same version.
	c.cached = live.Scaling{}
	send("3", entry(claim.OwnManager, "Update", "", countOnly), 2)
	send("2", hpa, 2)
}

func TestWritesThatAreLeftAlone(t *testing.T) {
	for name, change := range map[string]func(*admission.Request){
		"the scale subresource":     func(r *admission.Request) { r.SubResource = "scale" },
		"another kind":              func(r *admission.Request) { r.Kind.Kind = "DaemonSet" },
		"a deletion":                func(r *admission.Request) { r.Operation = admissionv1.Delete },
		"no live object":            func(r *admission.Request) { r.OldObject.Raw = nil },
		"no spec":                   func(r *admission.Request) { r.Object.Raw = []byte(`{"metadata":{}}`) },
		"a null spec":               func(r *admission.Request) { r.Object.Raw = []byte(`{"metadata":{},"spec":null}`) },
		"a count that is no number": func(r *admission.Request) { r.Object.Raw = []byte(`{"spec":{"replicas":"2"}}`) },
		"Argo CD's UI on a remote cluster": func(r *admission.Request) {
			*r = request(t, "", deployment(8), deployment(2, entry("argocd-server", "Update", "", countOnly)))
			r.UserInfo.Username = "system:serviceaccount:kube-system:argocd-manager"
		},
	} {
		req := lowering(t)
		change(&req)
		h, events := testHandler(ModeKeep, underHPA())
		if got := h.Handle(t.Context(), req); !got.Allowed || got.Patches != nil || got.Warnings != nil || len(events) > 0 {
			t.Errorf("%s: the answer is %+v", name, got)
		}
	}
}
