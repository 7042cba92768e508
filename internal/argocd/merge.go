package argocd

import "maps"

// Merge lays top over base: mappings merge in depth, and any other value replaces. It changes neither. Helm treats
// value files so, and Argo CD its overrides and an ApplicationSet's parameters.
func Merge(base, top map[string]any) map[string]any {
	return MergeIf(base, top, func(any) bool { return true })
}

// MergeIf is Merge, but a value of top replaces only if wins says so.
func MergeIf(base, top map[string]any, wins func(any) bool) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	for key, value := range top {
		inner, isMapping := value.(map[string]any)
		under, overMapping := merged[key].(map[string]any)
		if isMapping && overMapping {
			merged[key] = MergeIf(under, inner, wins)
		} else if wins(value) {
			merged[key] = value
		}
	}
	return merged
}
