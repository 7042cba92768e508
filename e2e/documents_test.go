package e2e

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// podSet is the manifest of a workload that real controllers can run. An update loses none of its pods, but for
// the one at a time of a StatefulSet.
type podSet struct {
	kind, name string
	replicas   int64
	// version is the image's tag.
	version int
	// strategy is a Rollout's.
	strategy string
	// scaleDown makes a Rollout take its template from the Deployment of its name, by workloadRef.
	scaleDown string
}

const surge = "maxUnavailable: 0, maxSurge: 100%"

func (p podSet) ref() string {
	apiVersion := "apps/v1"
	if p.kind == "Rollout" {
		apiVersion = "argoproj.io/v1alpha1"
	}
	return fmt.Sprintf("apiVersion: %s, kind: %s", apiVersion, p.kind)
}

func (p podSet) String() string {
	spec := []string{fmt.Sprintf("selector: {matchLabels: {app: %s}}", p.name)}
	if p.replicas != noCount {
		spec = append(spec, fmt.Sprint("replicas: ", p.replicas))
	}
	if p.scaleDown != "" {
		spec = append(spec, fmt.Sprintf("workloadRef: {apiVersion: apps/v1, kind: Deployment, name: %s, scaleDown: %s}", p.name, p.scaleDown))
	} else {
		spec = append(spec, fmt.Sprintf(`template: {metadata: {labels: {app: %s}}, spec: {containers: [{name: main, image: "web:%d"}]}}`, p.name, p.version))
	}
	switch p.kind {
	case "Deployment":
		spec = append(spec, "strategy: {rollingUpdate: {"+surge+"}}")
	case "Rollout":
		spec = append(spec, "strategy: {"+cmp.Or(p.strategy, "canary: {"+surge+"}")+"}")
	case "StatefulSet":
		spec = append(spec, "podManagementPolicy: Parallel", "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}",
			"volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]")
	}
	return flowDocument(p.ref(), "name: "+p.name, spec...)
}

// at is the workload on another image.
func (p podSet) at(version int) podSet {
	p.version = version
	return p
}

// asking is the workload with another count in Git.
func (p podSet) asking(replicas int64) podSet {
	p.replicas = replicas
	return p
}

// rollout is the Rollout that takes a Deployment's pods over.
func (p podSet) rollout(replicas int64, scaleDown string) podSet {
	return podSet{kind: "Rollout", name: p.name, replicas: replicas, scaleDown: scaleDown}
}

// scaleUpAtOnce saves the minute that the default policy takes to go from 1 pod to 8.
const scaleUpAtOnce = "behavior: {scaleUp: {policies: [{type: Pods, value: 20, periodSeconds: 1}]}}"

func (p podSet) target() string {
	return fmt.Sprintf("scaleTargetRef: {%s, name: %s}", p.ref(), p.name)
}

// withHPA is the workload, and an HPA from 2 to 20 that follows the CPU of rig.App.SetLoad.
func (p podSet) withHPA() string {
	return p.String() + flowDocument("apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler", "name: "+p.name,
		p.target(), "minReplicas: 2, maxReplicas: 20", scaleUpAtOnce,
		fmt.Sprintf("metrics: [{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: %dm}}}]", rig.MillicoresPerPod))
}

// kedaSettings are those of a ScaledObject.
type kedaSettings struct {
	min                    int64
	pausedAtZero, restores bool
}

const (
	pausedReplicas = "autoscaling.keda.sh/paused-replicas"
	// loadURL stands for rig.App.LoadURL in a manifest.
	loadURL = "@LOAD_URL@"
)

// withKEDA is the workload, and a ScaledObject up to 20 that follows rig.App.SetLoad.
func (p podSet) withKEDA(s kedaSettings) string {
	metadata := "name: " + p.name
	if s.pausedAtZero {
		metadata += ", annotations: {" + pausedReplicas + `: "0"}`
	}
	return p.String() + flowDocument("apiVersion: keda.sh/v1alpha1, kind: ScaledObject", metadata,
		p.target(), fmt.Sprintf("minReplicaCount: %d, maxReplicaCount: 20, pollingInterval: 2, cooldownPeriod: 1", s.min),
		fmt.Sprintf("advanced: {restoreToOriginalReplicaCount: %t, horizontalPodAutoscalerConfig: {%s}}", s.restores, scaleUpAtOnce),
		`triggers: [{type: metrics-api, metadata: {url: "`+loadURL+`", valueLocation: load, targetValue: "1"}}]`)
}

func flowDocument(typeMeta, metadata string, spec ...string) string {
	return fmt.Sprintf("---\n%s\nmetadata: {%s}\nspec: {\n  %s}\n", strings.ReplaceAll(typeMeta, ", ", "\n"), metadata, strings.Join(spec, ",\n  "))
}

// appFiles is a repo with the manifests in the folder "app".
func appFiles(app *rig.App, manifests string) map[string]string {
	return map[string]string{"app/app.yaml": strings.ReplaceAll(manifests, loadURL, app.LoadURL())}
}
