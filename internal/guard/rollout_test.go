package guard

import (
	"fmt"
	"testing"
	"time"

	"sigs.k8s.io/yaml"
)

func TestWhenARolloutHasEnded(t *testing.T) {
	const done = "replicas: 4, updatedReplicas: 4, availableReplicas: 4"
	const halfway = "replicas: 4, updatedReplicas: 2, availableReplicas: 4"
	for name, c := range map[string]struct {
		kind, spec, status string
		ended              bool
	}{
		"a complete Deployment":            {"Deployment", "", "observedGeneration: 2, " + done, true},
		"a status from before the release": {"Deployment", "", "observedGeneration: 1, " + done, false},
		"an old pod is left":               {"Deployment", "", "observedGeneration: 2, replicas: 5, updatedReplicas: 4, availableReplicas: 4", false},
		"a paused Deployment":              {"Deployment", "paused: true", "observedGeneration: 2, " + halfway, true},
		"a failed Deployment":              {"Deployment", "", "observedGeneration: 2, conditions: [{reason: ProgressDeadlineExceeded}]", true},
		"a StatefulSet on its way":         {"StatefulSet", "", "observedGeneration: 2, " + halfway, false},
		"a StatefulSet at its partition":   {"StatefulSet", "updateStrategy: {rollingUpdate: {partition: 2}}", "observedGeneration: 2, " + halfway, true},
		"a StatefulSet under OnDelete":     {"StatefulSet", "updateStrategy: {type: OnDelete}", "observedGeneration: 2, availableReplicas: 4", true},
		"a ReplicaSet that lacks a pod":    {"ReplicaSet", "", "observedGeneration: 2, availableReplicas: 3", false},
		"a Rollout on its way":             {"Rollout", "", `observedGeneration: "2", phase: Progressing`, false},
		"a healthy Rollout":                {"Rollout", "", `observedGeneration: "2", phase: Healthy`, true},
		"a canary that waits for a person": {"Rollout", "strategy: {canary: {steps: [{pause: {}}]}}", `observedGeneration: "2", phase: Paused`, true},
		"a canary that waits a minute":     {"Rollout", "strategy: {canary: {steps: [{pause: {duration: 1m}}]}}", `observedGeneration: "2", phase: Paused`, false},
		"no controller":                    {"Rollout", "", "", true},
	} {
		text, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{kind: %s, metadata: {generation: 2}, spec: {replicas: 4, %s}, status: {%s}}", c.kind, c.spec, c.status))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := ReadRollout(text); err != nil || got.Ended != c.ended {
			t.Errorf("%s has ended: %t, want %t: %v", name, got.Ended, c.ended, err)
		}
	}
}

func TestARolloutWithNoProgressEndsAtItsDeadline(t *testing.T) {
	var grace Grace
	stored, began := Stored{Object: &Object{}}, time.Now()
	for _, look := range []struct {
		after    time.Duration
		progress int64
		waited   bool
	}{
		{0, 4, false},
		{9 * time.Minute, 5, false},
		{18 * time.Minute, 4, false},
		{19 * time.Minute, 5, false},
		{19*time.Minute + DefaultGrace, 5, true},
	} {
		now := began.Add(look.after)
		grace = grace.Observe(stored, Rollout{Progress: look.progress, Deadline: defaultDeadline}, now)
		if got := grace.Waited(DefaultGrace, now).Both(); got != look.waited {
			t.Errorf("after %s the wait is over: %t", look.after, got)
		}
	}
}
