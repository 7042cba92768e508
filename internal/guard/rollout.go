package guard

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// Rollout is how far a workload's pods have followed its template.
type Rollout struct {
	// Ended is set if the rollout is complete, has failed, or waits for a person.
	Ended bool
	// Progress grows as the rollout goes on. One that makes none for Deadline is stuck.
	Progress int64
	Deadline time.Duration
}

// defaultDeadline is that of a Deployment, for the kinds that have none.
const defaultDeadline = 10 * time.Minute

// rolloutFields are the fields of all kinds of workload that tell of a rollout.
type rolloutFields struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Generation int64 `json:"generation"`
	} `json:"metadata"`
	Spec struct {
		Replicas                *int64                           `json:"replicas"`
		Paused                  bool                             `json:"paused"`
		ProgressDeadlineSeconds int64                            `json:"progressDeadlineSeconds"`
		UpdateStrategy          appsv1.StatefulSetUpdateStrategy `json:"updateStrategy"`
		Strategy                struct {
			Canary struct {
				Steps []struct {
					Pause struct {
						Duration *intstr.IntOrString `json:"duration"`
					} `json:"pause"`
				} `json:"steps"`
			} `json:"canary"`
		} `json:"strategy"`
	} `json:"spec"`
	Status struct {
		// An Argo Rollout has a string here.
		ObservedGeneration intstr.IntOrString `json:"observedGeneration"`
		Replicas           int64              `json:"replicas"`
		UpdatedReplicas    int64              `json:"updatedReplicas"`
		AvailableReplicas  int64              `json:"availableReplicas"`
		Conditions         []condition        `json:"conditions"`
		Phase              string             `json:"phase"`
		CurrentStepIndex   int                `json:"currentStepIndex"`
	} `json:"status"`
}

type condition struct {
	Reason string `json:"reason"`
}

// ReadRollout reads a workload's status as the health checks do that a sync wave waits for.
// https://github.com/argoproj/gitops-engine/tree/5baed5604d2d/pkg/health
func ReadRollout(text []byte) (Rollout, error) {
	var f rolloutFields
	if err := json.Unmarshal(text, &f); err != nil {
		return Rollout{}, err
	}
	r := Rollout{
		Ended:    f.ended(),
		Progress: f.Status.UpdatedReplicas + f.Status.AvailableReplicas + int64(f.Status.CurrentStepIndex),
		Deadline: defaultDeadline,
	}
	// The largest int32 stands for no deadline.
	if seconds := f.Spec.ProgressDeadlineSeconds; seconds < math.MaxInt32 {
		r.Deadline = max(r.Deadline, time.Duration(seconds)*time.Second)
	}
	return r, nil
}

func (f rolloutFields) ended() bool {
	status, wanted := f.Status, ptr.Deref(f.Spec.Replicas, 1)
	observed, _ := strconv.ParseInt(status.ObservedGeneration.String(), 10, 64)
	switch {
	case f.Spec.Paused, observed == 0:
		// With no observed generation, no controller rolls the workload out.
		return true
	case observed < f.Metadata.Generation:
		return false
	}
	switch f.Kind {
	case "Rollout":
		return status.Phase != "Progressing" && !f.pausedForAWhile()
	case "Deployment":
		failed := slices.Contains(status.Conditions, condition{Reason: "ProgressDeadlineExceeded"})
		return failed || status.Replicas <= status.UpdatedReplicas && min(status.UpdatedReplicas, status.AvailableReplicas) >= wanted
	case "StatefulSet":
		return status.UpdatedReplicas >= f.podsToUpdate(wanted) && status.AvailableReplicas >= wanted
	}
	return status.AvailableReplicas >= wanted
}

// pausedForAWhile reports whether a canary is at a pause that ends by itself.
func (f rolloutFields) pausedForAWhile() bool {
	steps, i := f.Spec.Strategy.Canary.Steps, f.Status.CurrentStepIndex
	return f.Status.Phase == "Paused" && i >= 0 && i < len(steps) && steps[i].Pause.Duration != nil
}

func (f rolloutFields) podsToUpdate(wanted int64) int64 {
	switch strategy := f.Spec.UpdateStrategy; {
	case strategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		return 0
	case strategy.RollingUpdate != nil:
		return wanted - int64(ptr.Deref(strategy.RollingUpdate.Partition, 0))
	}
	return wanted
}
