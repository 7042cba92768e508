// Package transform hands the replica count of autoscaled workloads over to their autoscalers.
//
// [Apply] matches autoscalers to workloads, removes spec.replicas from the workloads that it is safe to remove it
// from, and adds the PreSync hook that clears the live objects' stale claims. It does no I/O, leaves its input
// unchanged, and returns each decision as data.
package transform

// The label and annotations that are read from, or written to, a workload.
const (
	// AnnotationMode is the user's: ModeEnabled or ModeDisabled.
	AnnotationMode = "hpa-handover/mode"
	// AnnotationIgnore is the user's: ids of findings to suppress, joined by commas.
	AnnotationIgnore = "hpa-handover/ignore"

	// LabelAutoscaled is "true" on every workload that is handed over. The guards select by it. It also turns the
	// app OutOfSync, so that the hook runs: a removed field alone often leaves the app Synced.
	LabelAutoscaled = "hpa-handover/autoscaled"
	// AnnotationAutoscaler lists what scales the workload, as sorted Kind/name joined by commas, or is External.
	AnnotationAutoscaler = "hpa-handover/autoscaler"
	// AnnotationInitialReplicas is the count that the keep guard gives a new workload.
	AnnotationInitialReplicas = "hpa-handover/initial-replicas"
	// AnnotationAtZero is the workload's [ZeroRule], for the guards, where AnnotationAutoscaler does not imply it.
	AnnotationAtZero = "hpa-handover/at-zero"
	// AnnotationSkipped says why a targeted workload kept its count. Argo CD shows nobody a plugin's stderr.
	AnnotationSkipped = "hpa-handover/skipped"

	// LabelHook is "true" on the hook's objects and on its pod.
	LabelHook = "hpa-handover/hook"
)

// Values of the annotations.
const (
	// ModeEnabled says that something outside this source scales the workload.
	ModeEnabled = "enabled"
	// ModeDisabled leaves the workload alone.
	ModeDisabled = "disabled"
	// External stands in AnnotationAutoscaler for an autoscaler outside this source.
	External = "external"
)
