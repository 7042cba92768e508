package webhook

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/client_golang/prometheus"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/internal/guard"
	"github.com/hpa-handover/hpa-handover/transform"
)

type fakeCluster struct {
	scaling    guard.Scaling
	referenced int64
}

func (c fakeCluster) Cached(transform.Ref) guard.Scaling                { return c.scaling }
func (c fakeCluster) Lately(transform.Ref, time.Duration) guard.Scaling { return guard.Scaling{} }
func (c fakeCluster) Count(context.Context, transform.Ref) int64        { return c.referenced }

var underHPA = fakeCluster{scaling: guard.Scaling{Names: []string{"HorizontalPodAutoscaler/web"}}}

func testHandler(mode Mode, c cluster) (*handler, chan string) {
	events := record.NewFakeRecorder(10)
	scope := guard.Scope{Reports: mode == ModeReport, Deployers: deployer.Table{ArgoUsers: deployer.DefaultArgoUsers}}
	return &handler{
		scope: func() guard.Scope { return scope }, cluster: c, reapplied: func(transform.Ref) {},
		reporter: newReporter(mode, events, prometheus.NewRegistry()),
	}, events.Events
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode(t testing.TB, v any) []byte {
	text, err := json.Marshal(v)
	must(t, err)
	return text
}

func decode(t testing.TB, text []byte) *claim.Workload {
	var w claim.Workload
	must(t, json.Unmarshal(text, &w))
	return &w
}

func entry(manager string, operation metav1.ManagedFieldsOperationType, subresource, fields string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, Subresource: subresource, FieldsV1: metav1.NewFieldsV1(fields)}
}

const countOnly, countAndMore = `{"f:spec":{"f:replicas":{}}}`, `{"f:spec":{"f:paused":{},"f:replicas":{}}}`

var (
	hpaEntry  = entry(deployer.HPAManager, "Update", "scale", countOnly)
	argoEntry = entry(deployer.ArgoManager, "Update", "", countAndMore)
)

func deployment(count int64, entries ...metav1.ManagedFieldsEntry) *claim.Workload {
	w := &claim.Workload{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}}
	w.Name, w.ResourceVersion, w.Generation, w.ManagedFields, w.Spec.Replicas = "web", "1", 1, entries, &count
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
	return request(t, deployer.ArgoManager, deployment(8, hpaEntry), deployment(2, argoEntry))
}

// stored returns the object after the answer's patch.
func stored(t testing.TB, req admission.Request, response admission.Response) *claim.Workload {
	if !response.Allowed {
		t.Fatalf("the write was denied: %v", response.Result)
	}
	patch, err := jsonpatch.DecodePatch(encode(t, response.Patches))
	must(t, err)
	text, err := patch.Apply(req.Object.Raw)
	must(t, err)
	return decode(t, text)
}

func pick[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

var managers = []string{
	"", deployer.ArgoManager, deployer.KubectlManager, "kubectl", deployer.HelmManager, "HashiCorp", "kubectl-edit", deployer.HPAManager, deployer.OwnManager,
}

func randomWorkload(r *rand.Rand, kind transform.Kind, manager string) *claim.Workload {
	w := deployment(pick[int64](r, 0, 1, 1, 2, 8, 40))
	w.SetGroupVersionKind(kind.WithVersion("v1"))
	if kind.Kind == "Rollout" && r.IntN(3) == 0 {
		w.Spec.Replicas = nil
	}
	w.Annotations = map[string]string{}
	maybe := func(key string, values ...string) {
		if r.IntN(2) == 0 {
			w.Annotations[key] = pick(r, values...)
		}
	}
	maybe(claim.LastApplied, `{"spec":{}}`, `{"spec":{"replicas":2}}`, `{"spec":{"replicas":null}}`, "corrupt")
	maybe(claim.RecordAnnotation, "asked=2", "asked=none", "asked=2,kept=8,settling=0", "asked=-1,,=,kept=x", "\"\n")
	maybe(transform.AnnotationMode, transform.ModeEnabled, transform.ModeEnabled, transform.ModeDisabled)
	for _, name := range slices.Compact([]string{manager, pick(r, managers...)})[r.IntN(2):] {
		w.ManagedFields = append(w.ManagedFields, entry(name, pick[metav1.ManagedFieldsOperationType](r, "Update", "Apply"), pick(r, "", "", "scale"),
			pick(r, countOnly, countAndMore, `{"f:spec":{"f:paused":{}}}`, `{"f:metadata":{"f:annotations":{"f:`+claim.LastApplied+`":{}}},"f:spec":{"f:replicas":{}}}`)))
	}
	return w
}

// withoutOurs is all of an object but the count, its claims and our record.
func withoutOurs(t *testing.T, w *claim.Workload) (rest any) {
	var err error
	w.ManagedFields, err = claim.Disown(w.Marks().WithRecord(claim.Record{}, false, "", nil).ManagedFields, func(claim.Owner) bool { return true })
	must(t, err)
	slices.SortFunc(w.ManagedFields, func(a, b metav1.ManagedFieldsEntry) int { return slices.Compare(encode(t, a), encode(t, b)) })
	w.Spec.Replicas = nil
	delete(w.Annotations, claim.RecordAnnotation)
	must(t, json.Unmarshal(encode(t, w), &rest))
	return rest
}

// Whatever the review, the patch applies, and changes only what is ours. In report mode there is none.
func TestAPatchChangesOnlyTheCountAndOurMarks(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 0))
	paths := map[string]bool{}
	for range 5000 {
		kind, manager := pick(r, transform.WorkloadKinds()...), pick(r, managers...)
		next := randomWorkload(r, kind, manager)
		req := request(t, manager, pick(r, nil, randomWorkload(r, kind, deployer.HPAManager), randomWorkload(r, kind, manager)), next)
		c := fakeCluster{scaling: pick(r, guard.Scaling{}, guard.Scaling{Names: []string{"ScaledObject/web"}, LeavesZero: r.IntN(2) == 0, Reported: r.Int64N(12)})}

		h, _ := testHandler(ModeKeep, c)
		response := h.Handle(t.Context(), req)
		for _, operation := range response.Patches {
			paths[operation.Operation+" "+operation.Path] = true
		}
		if diff := cmp.Diff(withoutOurs(t, next), withoutOurs(t, stored(t, req, response)), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("%q writes %s\nover %s\n%s", manager, req.Object.Raw, req.OldObject.Raw, diff)
		}
		h, _ = testHandler(ModeReport, c)
		if reported := h.Handle(t.Context(), req); reported.Patches != nil || len(reported.Warnings) != len(response.Warnings) {
			t.Fatalf("in report mode the answer is %+v, and otherwise %+v", reported, response)
		}
	}
	if len(paths) != 5 {
		t.Errorf("the random writes should be patched in 5 ways, and were in these: %v", paths)
	}
}

func TestWhoOwnsAKeptCount(t *testing.T) {
	applied, givenUp := entry(deployer.ArgoManager, "Apply", "", countAndMore), entry(deployer.ArgoManager, "Apply", "", `{"f:spec":{"f:paused":{}}}`)
	kubectl, flux := entry("kubectl", "Apply", "", countAndMore), entry("kustomize-controller", "Apply", "", countAndMore)
	scaler := entry("cluster-proportional-autoscaler", "Update", "scale", countOnly)
	for name, c := range map[string]struct {
		before, written metav1.ManagedFieldsEntry
		count           int64
		handedOver      bool
		want            []claim.Owner
	}{
		"autoscaled":                    {before: hpaEntry, written: argoEntry, count: 2, want: []claim.Owner{claim.Ours}},
		"autoscaled, server-side":       {before: hpaEntry, written: applied, count: 2, want: []claim.Owner{claim.Ours}},
		"Flux":                          {before: hpaEntry, written: flux, count: 2, want: []claim.Owner{claim.Ours}},
		"kubectl, which may not force":  {before: hpaEntry, written: kubectl, count: 2, want: []claim.Owner{claim.OwnerOf(kubectl)}},
		"a scaler with no object":       {before: scaler, written: argoEntry, count: 2, want: []claim.Owner{claim.Ours, claim.OwnerOf(scaler)}},
		"field removed":                 {before: applied, written: givenUp, count: 1},
		"handed over":                   {before: hpaEntry, written: argoEntry, count: 1, handedOver: true, want: []claim.Owner{claim.OwnerOf(hpaEntry)}},
		"handed over, a claim given up": {before: applied, written: givenUp, count: 1, handedOver: true},
	} {
		next := deployment(c.count, c.written)
		if c.handedOver {
			next.Labels = map[string]string{transform.LabelAutoscaled: "true"}
		}
		req := request(t, c.written.Manager, deployment(8, c.before), next)
		h, _ := testHandler(ModeKeep, fakeCluster{})
		after := stored(t, req, h.Handle(t.Context(), req))
		claims, err := claim.Read(after)
		if err != nil || *claims.Live != 8 || !slices.Equal(claims.Owners, c.want) {
			t.Errorf("%s: the count is %d and its owners are %v, want 8 and %v: %v", name, *claims.Live, claims.Owners, c.want, err)
		}
		if slices.ContainsFunc(after.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == deployer.OwnManager && e.Time == nil }) {
			t.Errorf("%s: our entry has no time, so the API server would merge it first", name)
		}
	}
}

func TestWritesThatAreLeftAlone(t *testing.T) {
	noManager := func(program, user string) func(*admission.Request) {
		return func(r *admission.Request) {
			*r = request(t, "", deployment(8, hpaEntry), deployment(2, entry(program, "Update", "", countOnly)))
			r.UserInfo.Username = user
		}
	}
	for name, change := range map[string]func(*admission.Request){
		"the scale subresource":            func(r *admission.Request) { r.SubResource = "scale" },
		"another kind":                     func(r *admission.Request) { r.Kind.Kind = "DaemonSet" },
		"a deletion":                       func(r *admission.Request) { r.Operation = admissionv1.Delete },
		"no live object":                   func(r *admission.Request) { r.OldObject.Raw = nil },
		"no spec":                          func(r *admission.Request) { r.Object.Raw = []byte(`{"metadata":{}}`) },
		"a null spec":                      func(r *admission.Request) { r.Object.Raw = []byte(`{"metadata":{},"spec":null}`) },
		"a count that is no number":        func(r *admission.Request) { r.Object.Raw = []byte(`{"spec":{"replicas":"2"}}`) },
		"Argo CD's UI on a remote cluster": noManager("argocd-server", "system:serviceaccount:kube-system:argocd-manager"),
		"Argo CD's UI in core mode":        noManager("argocd", "alice"),
	} {
		req := lowering(t)
		change(&req)
		h, _ := testHandler(ModeKeep, underHPA)
		if got := h.Handle(t.Context(), req); !got.Allowed || got.Patches != nil || got.Warnings != nil {
			t.Errorf("%s: the answer is %+v", name, got)
		}
	}
}

func TestTheWarningSaysWhy(t *testing.T) {
	for want, scaling := range map[string]guard.Scaling{
		"HorizontalPodAutoscaler/web scales it":            underHPA.scaling,
		"ScaledObject/web is paused, and holds that count": {Names: []string{"ScaledObject/web"}, Paused: true},
		"it was autoscaled until now; if no autoscaler comes, the workload gets the count that was asked for soon after its rollout": {},
	} {
		h, _ := testHandler(ModeKeep, fakeCluster{scaling: scaling})
		want = "hpa-handover kept Deployment/web at 8 replicas, not 2: " + want
		if got := h.Handle(t.Context(), lowering(t)).Warnings; !slices.Equal(got, []string{want}) {
			t.Errorf("the warnings are %q, want %q", got, want)
		}
	}
}
