package transform

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// JobPatch is a strategic merge patch for the hook's Job.
type JobPatch struct {
	// Name says where the patch came from, in errors.
	Name string
	// Text is YAML or JSON.
	Text string
}

func (p JobPatch) apply(job *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	const example = "write a patch for a Job, such as {spec: {template: {spec: {priorityClassName: high}}}}"
	patch, err := yaml.YAMLToJSONStrict([]byte(p.Text))
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, example)
	}
	if string(patch) == "null" {
		return job, nil
	}
	before, err := json.Marshal(job.Object)
	if err != nil {
		return nil, err
	}
	after, err := mergeJob(before, patch)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, example)
	}
	var was, is batchv1.Job
	if err := json.Unmarshal(before, &was); err != nil {
		return nil, err
	}
	unknown, err := strictjson.UnmarshalStrict(after, &is)
	if err = errors.Join(append(unknown, err)...); err != nil {
		return nil, fmt.Errorf("%w; %s", err, example)
	}
	if err := checkPatched(&was, &is); err != nil {
		return nil, err
	}
	patched := &unstructured.Unstructured{}
	return patched, utiljson.Unmarshal(after, &patched.Object)
}

// mergeJob turns a panic into an error: strategicpatch compares merge keys with ==, whatever their type.
func mergeJob(job, patch []byte) (merged []byte, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("it cannot be merged: %v", r)
		}
	}()
	return strategicpatch.StrategicMergePatch(job, patch, batchv1.Job{})
}

// checkPatched looks at the result, not at the patch, so that null and $patch directives are covered too.
func checkPatched(was, is *batchv1.Job) error {
	wasPod, isPod := was.Spec.Template.Spec, is.Spec.Template.Spec
	if len(isPod.Containers) != 1 || isPod.Containers[0].Name != containerName || len(isPod.InitContainers) > 0 {
		return fmt.Errorf("it may not add or remove containers; the Job's one container is named %q", containerName)
	}
	wasMain, isMain := wasPod.Containers[0], isPod.Containers[0]
	for _, fixed := range []struct {
		what string
		same bool
	}{
		{"kind or apiVersion", is.TypeMeta == was.TypeMeta},
		{"name or namespace", is.Name == was.Name && is.Namespace == was.Namespace && is.GenerateName == ""},
		{"hook annotations (the wave parameter sets the wave)", reflect.DeepEqual(syncAnnotations(is), syncAnnotations(was))},
		{"label " + LabelHook, is.Labels[LabelHook] == "true" && is.Spec.Template.Labels[LabelHook] == "true"},
		{"image (the operator sets it, in HPA_HANDOVER_IMAGE)", isMain.Image == wasMain.Image},
		{"command or args", reflect.DeepEqual(isMain.Command, wasMain.Command) && reflect.DeepEqual(isMain.Args, wasMain.Args)},
		{"account (the serviceAccount parameter sets it)", isPod.ServiceAccountName == wasPod.ServiceAccountName},
		{"ttlSecondsAfterFinished (a hook that deletes itself hangs the sync)", is.Spec.TTLSecondsAfterFinished == nil},
		{"completions (with none, it would succeed without running)", is.Spec.Completions == nil || *is.Spec.Completions == 1},
		{"suspend (the sync would wait for ever)", is.Spec.Suspend == nil || !*is.Spec.Suspend},
		{"activeDeadlineSeconds to nothing (only that ends a stuck sync)", is.Spec.ActiveDeadlineSeconds != nil},
	} {
		if !fixed.same {
			return fmt.Errorf("it may not change the Job's %s; remove that from the patch", fixed.what)
		}
	}
	return nil
}

// syncAnnotations are those that decide when and how Argo CD runs the Job.
func syncAnnotations(job *batchv1.Job) map[string]string {
	found := map[string]string{}
	for key, value := range job.Annotations {
		if strings.HasPrefix(key, argoHook) || strings.HasPrefix(key, helmHook) || key == argoWave || key == AnnotationSyncOptions {
			found[key] = value
		}
	}
	return found
}
