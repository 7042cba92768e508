package webhook

import (
	"fmt"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/hpa-handover/hpa-handover/internal/guard"
	"github.com/hpa-handover/hpa-handover/transform"
)

// change is a write that the rule changes.
type change struct {
	*review
	guard.Decision
	asked    int64
	scaledBy []string
}

// reporter tells the operator of each change.
type reporter struct {
	mode         Mode
	events       record.EventRecorder
	writes, pods *prometheus.CounterVec
}

func newReporter(mode Mode, events record.EventRecorder, registry prometheus.Registerer) *reporter {
	counter := func(name, help string) *prometheus.CounterVec {
		vec := promauto.With(registry).NewCounterVec(
			prometheus.CounterOpts{Namespace: "hpa_handover", Name: name, Help: help, ConstLabels: prometheus.Labels{"mode": string(mode)}}, []string{"reason"})
		// increase() misses the first step of a series that did not start at 0.
		for _, reason := range guard.Reasons() {
			vec.WithLabelValues(string(reason))
		}
		return vec
	}
	return &reporter{
		mode:   mode,
		events: events,
		writes: counter("writes_changed_total", "Writes whose replica count the webhook changed, or in report mode would have changed."),
		pods:   counter("pods_kept_total", "Pods that those writes asked for too few."),
	}
}

// message fits in the 256 characters that the API server may cut a warning to, unless the names are very long.
func (r *reporter) message(c change) string {
	verb := "kept"
	if r.mode == ModeReport {
		verb = "in report mode would have kept"
	}
	if c.old == nil || c.Reason == guard.Initial {
		verb = strings.Replace(verb, "kept", "started", 1)
	}
	return fmt.Sprintf("%s %s/%s at %d replicas, not %d: %s", verb, c.ref.Kind, c.ref.Name, c.Count, c.asked, c.why())
}

func (c change) why() string {
	scaledBy := strings.Join(c.scaledBy, " and ")
	switch {
	case c.Reason == guard.HandedOver:
		return "it has the label " + transform.LabelAutoscaled
	case c.Reason == guard.Initial:
		return "that is its " + transform.AnnotationInitialReplicas
	case c.Reason == guard.Recreated:
		return scaledBy + " last reported that many"
	case c.Reason == guard.WorkloadRef:
		return "the Deployment of its workloadRef has that many"
	case c.Reason == guard.FieldRemoved:
		return "the manifest no longer sets spec.replicas; use kubectl scale to lower the count"
	case scaledBy == "":
		return "it is annotated " + transform.AnnotationMode + ": " + transform.ModeEnabled
	}
	return scaledBy + " scales it"
}

// record counts a change, logs it, and queues its Event.
func (r *reporter) record(c change) {
	r.writes.WithLabelValues(string(c.Reason)).Inc()
	r.pods.WithLabelValues(string(c.Reason)).Add(float64(max(c.Count-c.asked, 0)))

	message := r.message(c)
	log.Log.Info(message, "workload", c.ref.String(), "mode", r.mode, "reason", c.Reason, "asked", c.asked, "replicas", c.Count,
		"writer", c.writer(), "user", c.user)

	// A workload that is being created has no UID yet.
	object := &corev1.ObjectReference{APIVersion: c.next.APIVersion, Kind: c.ref.Kind, Namespace: c.ref.Namespace, Name: c.ref.Name, UID: c.next.UID}
	kind, reason := corev1.EventTypeNormal, "ReplicasKept"
	if r.mode == ModeReport {
		kind, reason = corev1.EventTypeWarning, "ReplicasNotKept"
	}
	r.events.Eventf(object, kind, reason, "hpa-handover %s (written by %s)", message, c.writer())
}
