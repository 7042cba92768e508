package transform

import (
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	containerName = "clear"
	// Nothing else ends a sync that is stuck on an image pull, and an automated sync tries six times. This leaves
	// a minute and a half for scheduling and the pull, beside the half minute for which clear retries.
	deadlineSeconds = 120
)

func (h *Hook) job(s scope) (*unstructured.Unstructured, error) {
	jobSpec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(h.jobSpec(s))
	if err != nil {
		return nil, fmt.Errorf("building the hook's Job: %w", err)
	}
	job := h.object("batch/v1", "Job", s, map[string]any{"spec": jobSpec})
	for _, p := range h.Patches {
		if job, err = p.apply(job); err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		if err := checkSize(job); err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
	}
	return job, nil
}

// checkSize leaves room for the annotations that Argo CD adds.
func checkSize(job *unstructured.Unstructured) error {
	const limit = validation.TotalAnnotationSizeLimitB - 4<<10
	text, err := job.MarshalJSON()
	size := len(text)
	for key, value := range job.GetAnnotations() {
		size += len(key) + len(value)
	}
	if size > limit {
		return fmt.Errorf("it makes the hook's Job %d KiB, and client-side apply takes at most %d KiB; shorten the patch", size>>10, limit>>10)
	}
	return err
}

// jobSpec sets no ttlSecondsAfterFinished: Argo CD 2.14 waits for ever on a hook that deletes itself.
func (h *Hook) jobSpec(s scope) *batchv1.JobSpec {
	return &batchv1.JobSpec{
		ActiveDeadlineSeconds: new(int64(deadlineSeconds)),
		// Further pods are for one that was killed or evicted. Exit status 2 comes after clear's own retries, so
		// it ends the Job, and puts the pod's name into the condition, which is all that a sync's message quotes.
		BackoffLimit: new(int32(2)),
		PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
			Action: batchv1.PodFailurePolicyActionFailJob,
			OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{
				ContainerName: new(containerName),
				Operator:      batchv1.PodFailurePolicyOnExitCodesOpIn,
				Values:        []int32{2},
			},
		}}},
		Template: corev1.PodTemplateSpec{
			// A mesh's sidecar would keep the pod running. No common label is set, lest a Service select the pod.
			ObjectMeta: metav1.ObjectMeta{
				Labels:      map[string]string{LabelHook: "true", "sidecar.istio.io/inject": "false"},
				Annotations: map[string]string{"sidecar.istio.io/inject": "false", "linkerd.io/inject": "disabled"},
			},
			Spec: corev1.PodSpec{
				RestartPolicy:                corev1.RestartPolicyNever,
				ServiceAccountName:           h.account(s),
				AutomountServiceAccountToken: new(true),
				EnableServiceLinks:           new(false),
				NodeSelector:                 map[string]string{corev1.LabelOSStable: "linux"},
				// No runAsUser: OpenShift assigns one, and elsewhere the image's own is used.
				SecurityContext: &corev1.PodSecurityContext{
					RunAsNonRoot:   new(true),
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				},
				Containers: []corev1.Container{h.container(s)},
			},
		},
	}
}

func (h *Hook) container(s scope) corev1.Container {
	args := []string{"clear", "--job=" + s.name}
	if s.namespace != "" {
		args = append(args, "--namespace="+s.namespace)
	}
	var names []string
	for _, w := range s.workloads {
		name := Ref{Group: w.Group, Kind: w.Kind, Name: w.Name}.String()
		names = append(names, name)
		d := s.decisions[w]
		if autoscaler, ok := d.startingAutoscaler(); ok {
			autoscaler.Namespace = ""
			args = append(args, "--scaled-by="+name+"="+autoscaler.String())
		} else if rule := d.ZeroRule(); rule == ZeroKeep {
			args = append(args, "--leaves-zero="+name)
		} else if rule != ZeroStart {
			args = append(args, "--at-zero="+name+"="+string(rule))
		}
	}
	memory := resource.MustParse("64Mi")
	return corev1.Container{
		Name:                     containerName,
		Image:                    h.Image,
		Command:                  []string{"hpa-handover"},
		Args:                     append(args, names...),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		// A ResourceQuota refuses a pod that lacks any of these four.
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: memory},
			Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("200m"), corev1.ResourceMemory: memory},
		},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
}
