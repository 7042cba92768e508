package finding

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Situation is a command's evidence on one workload: what the model takes, and what the advice needs.
type Situation struct {
	predict.Input
	Command Command
	AppName string
	// Manifest is the workload's, or a stand-in with its metadata.
	Manifest *unstructured.Unstructured
	// Annotated are the annotations of the autoscalers and the ApplicationSet, which can suppress a finding too.
	Annotated []map[string]string
	// DryRun is the count that the API server gave for the next sync. It outranks the model.
	DryRun *int64
	// EarlySync is set if the app would fall when it syncs the commit before its Application is updated.
	EarlySync *predict.Prediction
	// UnknownReason says why Git's count is unknown, where that is worth a finding.
	UnknownReason string

	// OtherDeployer is set if something other than Argo CD applies it.
	OtherDeployer bool
	// DeployerEntry is then that deployer's entry in managedFields, if it is known.
	DeployerEntry claim.Owner
	// Incomplete is set if a source of its app was not rendered, and so may hold its autoscaler.
	Incomplete bool
	// Target is its entry for the targets parameter, if its source does not hold its autoscaler.
	Target string
	// Replaces is the Deployment that this Rollout takes to zero. ReplacedBy is a Rollout that has done so to this one.
	Replaces, ReplacedBy *transform.Ref

	// AdoptCommand returns the command that moves its app to the plugin, or "" if adopt would refuse. It may be nil.
	AdoptCommand func() string
	// Frozen returns the app's workloads with no autoscaler whose replicas a rule covers. It is nil if that is unknown.
	Frozen func() []transform.Ref
}

// Evaluation is the answer for one workload.
type Evaluation struct {
	Prediction           predict.Prediction
	State                State
	Findings, Suppressed []Finding
	// Exposed is set if a finding, suppressed or not, says that a sync overrides the autoscaler.
	Exposed bool
}

type evaluation struct {
	Situation
	Evaluation
	// next is the next sync. usual is the worst of all later ones, if nothing changes.
	next, usual predict.Prediction
}

// Evaluate predicts the next sync, and names what is wrong with it.
func Evaluate(s Situation) (Evaluation, error) {
	next, err := predict.Next(s.Input)
	if err != nil {
		return Evaluation{}, err
	}
	if s.DryRun != nil {
		next = s.Observed(next, *s.DryRun)
	}
	e := &evaluation{Situation: s, next: next}
	if s.Git.Present() || s.Policy().RespectIgnoreDifferences || next.Method.Replaces() {
		_, e.usual = s.AssumeWorst(s.Input)
	}
	if e.Prediction, e.State = next, e.state(); e.State != NotSynced {
		for _, rule := range []func(){
			e.gitSetsCount, e.claimIsDropped, e.commitArrivesFirst, e.replaceResets, e.admissionResets, e.countIsUnknown, e.applyFails, e.startsLow, e.staysAtZero,
			e.zeroComesBack, e.autoscalerLeaves, e.deploymentIsRevived, e.respectMisfires, e.labelIsStranded, e.targetIsShared,
		} {
			rule()
		}
	}
	return e.Evaluation, nil
}

// names gives a fault's id in each command. An empty one is a command that does not report it.
type names struct{ check, plan, audit ID }

// everywhere is for a fault with one id. The catalogue says who reports it.
func everywhere(id ID) names {
	in := func(command Command) ID {
		if slices.Contains(id.Kind().Commands, command) {
			return id
		}
		return ""
	}
	return names{in(Check), in(Plan), in(Audit)}
}

// report takes the fix as a function, because advice can be costly.
func (e *evaluation) report(ids names, f Finding, fix func() string) {
	_, f.fallsFrom = e.Range()
	f.ID = map[Command]ID{Check: ids.check, Plan: ids.plan, Audit: ids.audit}[e.Command]
	if f.ID == "" {
		return
	}
	f.aliases = slices.DeleteFunc([]ID{ids.check, ids.plan, ids.audit}, func(id ID) bool { return id == "" })
	f.App, f.Object, f.Severity, f.Fix = e.AppName, e.Workload, cmp.Or(f.Severity, Warning), fix()
	annotated := append([]map[string]string{e.Annotations}, e.Annotated...)
	if e.App != nil {
		annotated = append(annotated, e.App.Annotations)
	}
	if f.SuppressedBy(annotated...) {
		e.Suppressed = append(e.Suppressed, f)
	} else {
		e.Findings = append(e.Findings, f)
	}
}

func says(text string) func() string { return func() string { return text } }

// harm gives a finding the severity and the cost of a prediction.
func harm(p predict.Prediction, f Finding) Finding {
	if p.Effect == predict.Falls || p.Effect == predict.Fails {
		f.Severity, f.fallsTo = Error, p.Count
	}
	return f
}
