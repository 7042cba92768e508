package rig

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Operation is a sync, as Argo CD reports it.
type Operation struct {
	Phase     string `json:"phase"`
	Message   string `json:"message"`
	StartedAt string `json:"startedAt"`
	Operation struct {
		InitiatedBy struct {
			Username  string `json:"username"`
			Automated bool   `json:"automated"`
		} `json:"initiatedBy"`
	} `json:"operation"`
	SyncResult struct {
		Revision  string `json:"revision"`
		Resources []struct {
			Kind      string `json:"kind"`
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
			Message   string `json:"message"`
		} `json:"resources"`
	} `json:"syncResult"`
}

// Succeeded reports whether the sync went through.
func (o Operation) Succeeded() bool { return o.Phase == "Succeeded" }

// String is all that Argo CD says about the sync and its resources.
func (o Operation) String() string {
	lines := []string{o.Phase + ": " + o.Message}
	for _, r := range o.SyncResult.Resources {
		lines = append(lines, fmt.Sprintf("  %s/%s: %s", r.Kind, r.Name, r.Message))
	}
	return strings.Join(lines, "\n")
}

type application struct {
	Metadata  metav1.ObjectMeta `json:"metadata"`
	Operation map[string]any    `json:"operation"`
	Status    struct {
		OperationState Operation `json:"operationState"`
		Sync           struct {
			Status   string `json:"status"`
			Revision string `json:"revision"`
		} `json:"sync"`
		Conditions []struct {
			Message string `json:"message"`
		} `json:"conditions"`
	} `json:"status"`
}

func (a *App) read(ctx context.Context) (application, error) {
	var app application
	live, err := a.applications().Get(ctx, a.Name, metav1.GetOptions{})
	if err != nil {
		return app, err
	}
	return app, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &app)
}

func (a *App) annotate(key, value string) {
	a.T.Helper()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
	_, err := a.applications().Patch(a.T.Context(), a.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	Check(a.T, err)
}

// awaitArgo waits until the Application is as wanted.
//
// Argo CD's controller puts the result of its own patch into its cache, and so can overwrite a newer edit of ours.
// It then sees that edit only with the next event, so a long wait causes one.
func (a *App) awaitArgo(what string, wanted func(application) error) {
	a.T.Helper()
	nudge := time.NewTicker(20 * time.Second)
	defer nudge.Stop()
	Await(a.T, what, func(ctx context.Context) error {
		select {
		case now := <-nudge.C:
			a.annotate("e2e/nudged", now.Format(time.RFC3339))
		default:
		}
		app, err := a.read(ctx)
		if err != nil {
			return err
		}
		return wanted(app)
	})
}

// Start commits a release and starts its sync. The function that it returns waits for the end.
func (a *App) Start(r Release) func() Operation {
	a.T.Helper()
	revision := a.Commit(r.Files)
	return a.StartAs(a.Application(r, revision), r, revision)
}

// StartAs is Start for an Application of the caller's own, which has the app's name, and a commit that is made.
func (a *App) StartAs(manifest map[string]any, r Release, revision string) func() Operation {
	a.T.Helper()
	a.syncs++
	user := fmt.Sprintf("release-%d", a.syncs)
	a.edit(func(app *unstructured.Unstructured) {
		wanted := unstructured.Unstructured{Object: manifest}
		app.Object["spec"] = manifest["spec"]
		app.SetAnnotations(wanted.GetAnnotations())
		if !r.Automated {
			// As Argo CD's API server does. The last sync's results would otherwise be taken for this one's.
			unstructured.RemoveNestedField(app.Object, "status", "operationState")
			app.Object["operation"] = r.operation(user)
		}
	})

	return func() Operation {
		a.T.Helper()
		var op Operation
		a.awaitArgo("the sync of "+a.Name+" to end", func(app application) error {
			op = app.Status.OperationState
			by := op.Operation.InitiatedBy
			ours := by.Username == user || r.Automated && by.Automated && op.SyncResult.Revision == revision
			if !ours || app.Operation != nil || !slices.Contains([]string{"Succeeded", "Failed", "Error"}, op.Phase) {
				return fmt.Errorf("%v\nconditions: %v", op, app.Status.Conditions)
			}
			return nil
		})
		return op
	}
}

// Push commits a release and leaves the rest to automated sync. The function that it returns waits until Argo CD has
// synced the commit, or has found nothing in it to sync. A sync that fails ends the test.
func (a *App) Push(r Release) (await func()) {
	a.T.Helper()
	r.Automated = true
	revision := a.Commit(r.Files)
	a.StartAs(a.Application(r, revision), r, revision)
	return func() {
		a.T.Helper()
		a.awaitArgo("Argo CD to take up the commit of "+a.Name, func(app application) error {
			op, status := app.Status.OperationState, app.Status.Sync
			tried := op.SyncResult.Revision == revision
			if tried && (op.Phase == "Failed" || op.Phase == "Error") {
				a.T.Fatalf("the sync did not succeed: %v", op)
			}
			needless := !tried && app.Operation == nil && status.Revision == revision && status.Status == "Synced"
			if needless || tried && op.Succeeded() {
				return nil
			}
			return fmt.Errorf("it is %s; %v\nconditions: %v", status.Status, op, app.Status.Conditions)
		})
	}
}

// Sync makes a release, whatever comes of it.
//
// Replace sends the resourceVersion that Argo CD last saw, and so loses to any write of a status in between. That
// has nothing to do with what is tested, and is tried again as a retry policy would.
func (a *App) Sync(r Release) Operation {
	a.T.Helper()
	op := a.Start(r)()
	for tries := 0; r.Replace && tries < 20 && strings.Contains(op.Message, "the object has been modified"); tries++ {
		op = a.Start(r)()
	}
	return op
}

// MustSync makes a release that has to succeed.
func (a *App) MustSync(r Release) Operation {
	a.T.Helper()
	op := a.Sync(r)
	if !op.Succeeded() {
		a.T.Fatalf("the sync did not succeed: %v\nhook pods: %s", op, a.HookMessages())
	}
	return op
}

// Terminate stops the running sync, as Argo CD's API server does.
func (a *App) Terminate() {
	a.T.Helper()
	a.edit(func(app *unstructured.Unstructured) {
		Check(a.T, unstructured.SetNestedField(app.Object, "Terminating", "status", "operationState", "phase"))
	})
}

// Automate turns on automated sync with self-heal, and changes nothing else.
func (a *App) Automate() {
	a.T.Helper()
	a.edit(func(app *unstructured.Unstructured) {
		Check(a.T, unstructured.SetNestedField(app.Object, object{"prune": true, "selfHeal": true}, "spec", "syncPolicy", "automated"))
	})
}

// LastSync tells one sync from the next. It changes as soon as Argo CD asks for another.
func (a *App) LastSync() string {
	a.T.Helper()
	app, err := a.read(a.T.Context())
	Check(a.T, err)
	return fmt.Sprint(app.Operation, app.Status.OperationState.Operation, app.Status.OperationState.StartedAt)
}

// AwaitStatus has Argo CD compare again, until it reports Synced or OutOfSync as wanted.
func (a *App) AwaitStatus(want string) {
	a.T.Helper()
	const refresh = "argocd.argoproj.io/refresh"
	a.annotate(refresh, "normal")
	a.awaitArgo(a.Name+" to be "+want, func(app application) error {
		if app.Metadata.Annotations[refresh] != "" || app.Status.Sync.Status != want {
			return fmt.Errorf("it is %s; conditions: %v", app.Status.Sync.Status, app.Status.Conditions)
		}
		return nil
	})
}

// HookMessages returns the termination messages of the hook's pods, which Argo CD shows on them.
func (a *App) HookMessages() string {
	a.T.Helper()
	return a.Kubectl("", "get", "pods", "--selector=hpa-handover/hook", "-o",
		`jsonpath={range .items[*]}{.status.containerStatuses[0].state.terminated.message}{"\n"}{end}`)
}

// HookObjects lists what is left of the hook.
func (a *App) HookObjects() []string {
	a.T.Helper()
	return strings.Fields(a.Kubectl("", "get", "jobs,pods,serviceaccounts,roles,rolebindings,networkpolicies", "--selector=hpa-handover/hook", "-o", "name"))
}

// AwaitNoHook waits until nothing is left of the hook.
func (a *App) AwaitNoHook() {
	a.T.Helper()
	Await(a.T, "the hook to be deleted", func(context.Context) error {
		if left := a.HookObjects(); len(left) > 0 {
			return fmt.Errorf("left: %v", left)
		}
		return nil
	})
}
