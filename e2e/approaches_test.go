package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// approach is a column of the sync matrix: a way of keeping the count.
type approach struct {
	name                         string
	deleteField, respect, plugin bool
	// byManager is Respect with a rule by field manager.
	byManager bool
	// annotationOnly runs, in place of clear, the usual recipe: edit last-applied, and nothing else.
	annotationOnly bool
	guard          rig.Guard
}

var (
	keepField        = approach{name: "Keep the field"}
	deleteField      = approach{name: "Delete the field", deleteField: true}
	respect          = approach{name: "Respect", respect: true}
	hookAlone        = approach{name: "Plugin", plugin: true}
	keepGuard        = approach{name: "Plugin and keep guard", plugin: true, guard: rig.Keep}
	refuseGuard      = approach{name: "Plugin and refuse guard", plugin: true, guard: rig.Refuse}
	webhookAlone     = approach{name: "Webhook", guard: rig.Webhook}
	pluginAndWebhook = approach{name: "Plugin and webhook", plugin: true, guard: rig.Webhook}
)

// verdict is a cell of the sync matrix.
type verdict string

const (
	// right means released, and the count never fell, or went where Git asked.
	right     verdict = "–"
	syncFails verdict = "sync fails"
)

// trial is a scenario that has been played up to its release.
type trial struct {
	scenario
	app *rig.App
	web *rig.Workload
	// next is the release.
	next rig.Release
}

const (
	newImage = "web:2"
	gateJob  = `
apiVersion: batch/v1
kind: Job
metadata: {name: gate, annotations: {argocd.argoproj.io/hook: Sync, argocd.argoproj.io/sync-wave: "-1"}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: gate, image: gate}]}}}
`
	// The count may rise into the hundreds; this spares the rig those pods, and lets the hook's pod through.
	podCap = `{"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "cap"}, "spec": {"scopes": ["BestEffort"], "hard": {"pods": "10"}}}`
)

// prepare plays a scenario up to its release.
func prepare(t testing.TB, s scenario, how approach) *trial {
	t.Helper()
	app := cluster.NewApp(t, how.guard)
	tr := &trial{scenario: s, app: app, web: app.Workload("Deployment", "web")}
	cluster.Node.Intercept(app.Name, func(c *rig.Container) corev1.ContainerState {
		switch {
		case c.Pod.Spec.Containers[0].Name == "gate":
			return exitOn(tr.web.TryScale(12))
		case how.annotationOnly:
			return exitOn(clearAnnotation(app.Name))
		}
		return c.Run()
	})

	first := s.first
	first.Files = repo(s.before)
	if s.approachFirst {
		first.Plugin, first.Respect, first.ByManager = how.plugin, how.respect, how.byManager
	}
	if s.byKubectl {
		app.Kubectl(s.before.String(), "apply", "-f", "-")
	} else {
		app.MustSync(first)
	}
	if s.live > 0 {
		tr.web.Scale(s.live)
	}
	if s.first.Respect {
		// Respect writes the live count into last-applied.
		app.MustSync(first)
	}
	if s.deleted {
		app.Kubectl("", "delete", "deployment/web")
	}
	if s.busy {
		app.Kubectl(podCap, "create", "-f", "-")
	}

	after := s.after
	after.image = newImage
	// Where Git is steering the count, nobody would delete the field.
	if how.deleteField && !s.approachFirst {
		after.replicas = noCount
	}
	tr.next = s.release
	tr.next.Files, tr.next.Plugin, tr.next.Respect, tr.next.ByManager = repo(after), how.plugin, how.respect, how.byManager
	if s.earlyWave {
		tr.next.Files["gate.yaml"] = gateJob
	}
	if s.release.Replace && how.guard != rig.NoGuard {
		tr.next.Parameters = map[string]string{"hook": "false"}
	}
	return tr
}

// outcome is what a release did.
type outcome struct {
	verdict verdict
	trace   rig.Trace
	op      rig.Operation
}

func (o outcome) String() string {
	return fmt.Sprintf("%q, from the counts %v and the sync %v", o.verdict, o.trace.Counts(), o.op)
}

// run makes the release under a watch.
func (tr *trial) run() outcome {
	tr.app.T.Helper()
	stopWatch := tr.web.Watch()
	stopScaling := func() {}
	if tr.busy {
		n := tr.live
		stopScaling = tr.web.KeepScaling(100*time.Millisecond, func() int64 { n = min(n+1, 1000); return n })
	}
	o := outcome{op: tr.app.Sync(tr.next)}
	stopScaling()
	o.trace = stopWatch()
	o.verdict = tr.judge(o)
	return o
}

func (tr *trial) judge(o outcome) verdict {
	counts := o.trace.Counts()
	released := o.op.Succeeded() && tr.web.Image() == newImage
	switch {
	case !tr.wants && o.trace.Fall() != "":
		return verdict(o.trace.Fall())
	case !o.op.Succeeded() && tr.web.Image() != newImage:
		return syncFails
	case !released:
		return "half released"
	case !tr.wants:
		return right
	case !tr.deleted && len(counts) == 1:
		return verdict(fmt.Sprintf("stays %d", counts[0]))
	case !tr.deleted:
		counts = counts[1:]
	}
	if len(counts) == 1 && counts[0] == tr.after.replicas {
		return right
	}
	return verdict(fmt.Sprintf("starts at %d", counts[0]))
}

// expect plays a scenario, and checks its verdict.
func expect(t *testing.T, s scenario, how approach, want verdict) (*trial, outcome) {
	t.Helper()
	tr := prepare(t, s, how)
	o := tr.run()
	if o.verdict != want {
		t.Fatalf("want %q, got %v\nhook pods: %s", want, o, tr.app.HookMessages())
	}
	return tr, o
}

func exitOn(err error) corev1.ContainerState {
	if err != nil {
		return rig.Exited(2, err.Error())
	}
	return rig.Exited(0, "")
}

func clearAnnotation(namespace string) error {
	deployments := cluster.Kube.AppsV1().Deployments(namespace)
	list, err := deployments.List(context.Background(), metav1.ListOptions{})
	if err != nil || len(list.Items) == 0 || list.Items[0].Annotations[corev1.LastAppliedConfigAnnotation] == "" {
		return err
	}
	var manifest unstructured.Unstructured
	if err := manifest.UnmarshalJSON([]byte(list.Items[0].Annotations[corev1.LastAppliedConfigAnnotation])); err != nil {
		return err
	}
	unstructured.RemoveNestedField(manifest.Object, "spec", "replicas")
	text, err := manifest.MarshalJSON()
	if err != nil {
		return err
	}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: string(text)},
	}})
	if err != nil {
		return err
	}
	_, err = deployments.Patch(context.Background(), "web", types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "kubectl-patch"})
	return err
}
