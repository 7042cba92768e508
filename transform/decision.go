package transform

import (
	"fmt"
	"slices"
	"strings"
)

// Outcome is what happened to a workload.
type Outcome string

// The outcomes.
const (
	// HandedOver workloads lose spec.replicas, and gain the label and annotations.
	HandedOver Outcome = "handed over"
	// LeftAlone workloads are as the user wants them.
	LeftAlone Outcome = "left alone"
	// Skipped workloads are targeted, but keep spec.replicas. AnnotationSkipped says why.
	Skipped Outcome = "skipped"
)

// Reason is the rule that decided a workload.
type Reason string

// The reasons, in the order in which they are tried.
const (
	ReasonHook            Reason = "hook"
	ReasonDisabled        Reason = "disabled"
	ReasonNotAutoscaled   Reason = "not-autoscaled"
	ReasonBrokenReference Reason = "broken-reference"
	ReasonUnsupportedKind Reason = "unsupported-kind"
	ReasonReplace         Reason = "replace"
	ReasonParked          Reason = "parked"
	ReasonAutoscaled      Reason = "autoscaled"
)

// Decision is what Apply did with one workload, and why.
type Decision struct {
	Workload Ref
	// Index is the workload's place in the input of Apply.
	Index   int
	Outcome Outcome
	Reason  Reason
	// Autoscalers are those in the source that scale it, sorted.
	Autoscalers []Autoscaler
	// Broken are those that mean to, through a reference that cannot work.
	Broken []Autoscaler
	// External is set when Options.Targets or ModeEnabled names it.
	External bool
	// ScaledDownBy is a Rollout in the source whose workloadRef takes this Deployment to zero.
	ScaledDownBy *Ref
	// Replicas is the count in the source, if it has one.
	Replicas *int64
	// InitialReplicas is set for a workload that is handed over.
	InitialReplicas int64
}

// Autoscaled reports whether anything scales the workload, whatever the outcome.
func (d Decision) Autoscaled() bool { return d.External || len(d.Autoscalers) > 0 }

// LeavesZero reports whether one of its autoscalers is known to scale up from no pods.
func (d Decision) LeavesZero() bool {
	return slices.ContainsFunc(d.Autoscalers, func(a Autoscaler) bool { return a.LeavesZero })
}

// ScaledBy returns the value of AnnotationAutoscaler.
func (d Decision) ScaledBy() string {
	if len(d.Autoscalers) == 0 {
		return External
	}
	return shortNames(d.Autoscalers, ",")
}

// Why explains the outcome in a clause.
func (d Decision) Why() string {
	switch d.Reason {
	case ReasonHook:
		return "it is a hook"
	case ReasonDisabled:
		return "it is annotated " + AnnotationMode + ": " + ModeDisabled
	case ReasonNotAutoscaled:
		return "no autoscaler names it"
	case ReasonBrokenReference:
		return brokenReference(d.Broken[0], d.Workload)
	case ReasonUnsupportedKind:
		return "only a Deployment, StatefulSet, ReplicaSet, ReplicationController or Argo Rollout is known to be safe without spec.replicas"
	case ReasonReplace:
		return "its sync option Replace=true would reset the count on every sync; remove that option"
	case ReasonParked:
		return "Git parks it at 0, and its autoscaler is not known to leave zero"
	}
	if len(d.Autoscalers) == 0 {
		return "something outside this source scales it"
	}
	return "scaled by " + shortNames(d.Autoscalers, " and ")
}

// String is one line: the workload, the outcome and the reason.
func (d Decision) String() string { return fmt.Sprintf("%s: %s: %s", d.Workload, d.Outcome, d.Why()) }

// ProblemKind is a kind of mistake in the autoscalers.
type ProblemKind string

// The kinds of problem.
const (
	// MissingTarget is an autoscaler whose target is not in the source.
	MissingTarget ProblemKind = "missing-target"
	// BrokenReference is an autoscaler that names a workload with the wrong group or letter case.
	BrokenReference ProblemKind = "broken-reference"
	// SharedTarget is a workload with more than one autoscaler.
	SharedTarget ProblemKind = "shared-target"
)

// Problem is a mistake in the autoscalers that does not stop the render.
type Problem struct {
	Kind ProblemKind
	// Object is the workload for SharedTarget, and otherwise the autoscaler. Index is its place in the input.
	Object Ref
	Index  int
	// Autoscalers are the autoscalers concerned.
	Autoscalers []Autoscaler
	// Workload is the workload concerned. For MissingTarget it is the nearest by name, or zero.
	Workload Ref
}

// String is one line: the object, what is wrong, and what to do.
func (p Problem) String() string {
	switch p.Kind {
	case BrokenReference:
		return fmt.Sprintf("%s: %s", p.Workload, brokenReference(p.Autoscalers[0], p.Workload))
	case SharedTarget:
		return fmt.Sprintf("%s: %s each set its count, and will undo each other; keep one", p.Object, shortNames(p.Autoscalers, " and "))
	}
	s := fmt.Sprintf("%s: its target %s is not in this source", p.Object, p.Autoscalers[0].Target)
	if p.Workload != (Ref{}) {
		return fmt.Sprintf("%s; did you mean %s?", s, p.Workload)
	}
	return s + "; correct the reference, or list the workload in the targets of the app that holds it"
}

func brokenReference(a Autoscaler, workload Ref) string {
	written, right := a.Target, workload.Canonical()
	written.Namespace, right.Namespace = "", ""
	return fmt.Sprintf("%s/%s names it as %s, which cannot work; make the reference's apiVersion, kind and name match %s",
		a.Kind, a.Name, written, right)
}

func shortNames(autoscalers []Autoscaler, separator string) string {
	names := make([]string, len(autoscalers))
	for i, a := range autoscalers {
		names[i] = a.Kind + "/" + a.Name
	}
	slices.Sort(names)
	return strings.Join(names, separator)
}

// ObjectError is a fault in one object of the input.
type ObjectError struct {
	Object Ref
	// Index is the object's place in the input of Apply.
	Index int
	Err   error
}

func (e *ObjectError) Error() string { return fmt.Sprintf("%s: %v", e.Object, e.Err) }
func (e *ObjectError) Unwrap() error { return e.Err }
