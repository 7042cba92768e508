package finding

import "slices"

// ID names a kind of finding. Users write it in annotations and scripts, so it never changes.
type ID string

// The ids. [Catalogue] describes them.
const (
	ReplicasSet          ID = "replicas-set"
	IgnoreWithoutRespect ID = "ignore-without-respect"
	IgnoreMismatch       ID = "ignore-mismatch"
	ModeDisabled         ID = "mode-disabled"
	CountFalls           ID = "count-falls"
	CountUnknown         ID = "count-unknown"
	ApplyFails           ID = "apply-fails"
	ReplicasDeleted      ID = "replicas-deleted"
	StaleClaim           ID = "stale-claim"
	LeavesPlugin         ID = "leaves-plugin"
	Replace              ID = "replace"
	RespectWithPlugin    ID = "respect-with-plugin"
	RespectFreezes       ID = "respect-freezes"
	StartsAtOne          ID = "starts-at-one"
	StaysAtZero          ID = "stays-at-zero"
	RolloutStartsLow     ID = "rollout-starts-low"
	WorkloadRefRevived   ID = "workloadref-revived"
	KEDARestoresCount    ID = "keda-restores-count"
	AutoscalerNotPruned  ID = "autoscaler-not-pruned"
	StrandedLabel        ID = "stranded-label"
	MissingTarget        ID = "missing-target"
	BrokenReference      ID = "broken-reference"
	SharedTarget         ID = "shared-target"
	ProjectBlocksHook    ID = "project-blocks-hook"
)

// Command is one that reports findings.
type Command string

// The commands.
const (
	Check Command = "check"
	Plan  Command = "plan"
	Audit Command = "audit"
)

// Kind describes a kind of finding.
type Kind struct {
	ID    ID
	Title string
	// Effect says what happens, for the manual.
	Effect string
	// Commands are those that report it by this id.
	Commands []Command
}

var catalogue = []Kind{
	{ReplicasSet, "Git sets the count of an autoscaled workload", "Every sync resets it", []Command{Check, Audit}},
	{IgnoreWithoutRespect, "ignoreDifferences without RespectIgnoreDifferences", "The diff is hidden, and every sync still resets the count", []Command{Check}},
	{IgnoreMismatch, "An ignoreDifferences rule misses its workload", "Every sync resets the count", []Command{Check}},
	{ModeDisabled, "An autoscaled workload is opted out", "Every sync resets the count", []Command{Check, Plan, Audit}},
	{CountFalls, "The next sync takes pods away", "This is how plan names a fall, whatever its cause", []Command{Plan}},
	{CountUnknown, "The next count is unknown", "The message says which evidence is missing", []Command{Check, Plan, Audit}},
	{ApplyFails, "A server-side apply may fail on the autoscaler's claim", "Helm 4, kubectl and Terraform force conflicts only when told to", []Command{Audit}},
	{ReplicasDeleted, "This change cuts a workload to 1 pod", "It takes replicas out of the manifest, and nothing clears the claim", []Command{Check}},
	{StaleClaim, "An earlier apply still claims the count", "A sync with no replicas and no hook cuts it to 1 pod", []Command{Audit}},
	{LeavesPlugin, "This change takes a workload back from its autoscaler", "Git's count applies again", []Command{Check}},
	{Replace, "Replace=true on an autoscaled workload", "Every sync resets the count, or fails", []Command{Check, Plan, Audit}},
	{RespectWithPlugin, "RespectIgnoreDifferences beside the plugin", "Each sync puts the claim back", []Command{Check, Audit}},
	{RespectFreezes, "A respected rule covers a workload with no autoscaler", "Git can no longer change its count", []Command{Check, Plan}},
	{StartsAtOne, "A workload starts with 1 pod", "It has 1 pod until its autoscaler acts", []Command{Check, Plan}},
	{StaysAtZero, "A workload stays at 0", "Its autoscaler cannot leave zero", []Command{Check, Plan, Audit}},
	{RolloutStartsLow, "A new Rollout starts below the Deployment that it replaces", "It then takes the Deployment to 0", []Command{Check, Plan}},
	{WorkloadRefRevived, "Git starts a Deployment that a Rollout has replaced", "Both run pods after every sync", []Command{Check, Plan}},
	{KEDARestoresCount, "Removing a ScaledObject restores an old count", "KEDA sets the count that it first saw", []Command{Check, Plan}},
	{AutoscalerNotPruned, "An autoscaler has left Git, but is not pruned", "It and the sync undo each other", []Command{Check, Plan, Audit}},
	{StrandedLabel, "A workload has left the plugin, but kept its label", "The guards still act on it", []Command{Audit}},
	{MissingTarget, "An autoscaler's target is missing", "It may scale nothing", []Command{Check}},
	{BrokenReference, "An autoscaler's reference cannot work", "It scales nothing", []Command{Check}},
	{SharedTarget, "Several autoscalers scale one workload", "They undo each other", []Command{Check}},
	{ProjectBlocksHook, "The AppProject forbids the hook", "No sync runs", []Command{Check}},
}

// Catalogue returns every kind of finding.
func Catalogue() []Kind { return slices.Clone(catalogue) }

// Kind returns the entry of the catalogue.
func (id ID) Kind() Kind {
	return catalogue[slices.IndexFunc(catalogue, func(k Kind) bool { return k.ID == id })]
}
