package transform

import (
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	argoHook         = "argocd.argoproj.io/hook"
	argoDeletePolicy = "argocd.argoproj.io/hook-delete-policy"
	argoWave         = "argocd.argoproj.io/sync-wave"
	helmHook         = "helm.sh/hook"
)

// AnnotationSyncOptions is Argo CD's: an object's own sync options, joined by commas.
const AnnotationSyncOptions = "argocd.argoproj.io/sync-options"

// field returns the value at path, or nil.
func field(obj map[string]any, path ...string) any {
	v, _, _ := unstructured.NestedFieldNoCopy(obj, path...)
	return v
}

func text(obj map[string]any, path ...string) string {
	s, _ := field(obj, path...).(string)
	return s
}

// annotation reads one key. GetAnnotations drops them all when one value is not a string.
func annotation(obj *unstructured.Unstructured, key string) string {
	return text(obj.Object, "metadata", "annotations", key)
}

func label(obj *unstructured.Unstructured, key string) string {
	return text(obj.Object, "metadata", "labels", key)
}

// count reads a number of pods, as any decoder may have typed it.
func count(v any) (int64, bool) {
	var n float64
	switch v := v.(type) {
	case int64:
		n = float64(v)
	case int:
		n = float64(v)
	case float64:
		n = v
	default:
		return 0, false
	}
	return int64(n), n >= 0 && n <= math.MaxInt32 && n == math.Trunc(n)
}

// IsHook reports whether Argo CD keeps obj out of the app's ordinary resources: it is an Argo CD hook, a Helm
// hook, or marked Skip, which is never applied.
func IsHook(obj *unstructured.Unstructured) bool {
	annotations, _ := field(obj.Object, "metadata", "annotations").(map[string]any)
	if _, ok := annotations[argoHook]; ok {
		return true
	}
	value, ok := annotations[helmHook]
	return ok && value != "crd-install"
}

// HasSyncOption reports whether obj's own annotation sets an Argo CD sync option, such as "Replace=true".
func HasSyncOption(obj *unstructured.Unstructured, option string) bool {
	return slices.Contains(SyncOptions(annotation(obj, AnnotationSyncOptions)), option)
}

// SyncOptions splits a value of AnnotationSyncOptions.
func SyncOptions(value string) []string {
	var options []string
	for option := range strings.SplitSeq(value, ",") {
		if option = strings.TrimSpace(option); option != "" {
			options = append(options, option)
		}
	}
	return options
}
