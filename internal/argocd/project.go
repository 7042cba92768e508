package argocd

import (
	"fmt"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Project is the part of an AppProject that can forbid the hook.
type Project struct {
	Name string `json:"-"`
	// A nil Whitelist allows every kind, and an empty one none.
	Whitelist []metav1.GroupKind `json:"namespaceResourceWhitelist"`
	Blacklist []metav1.GroupKind `json:"namespaceResourceBlacklist"`
}

// ReadProject reads an AppProject.
func ReadProject(obj *unstructured.Unstructured) (Project, error) {
	p := Project{Name: obj.GetName()}
	if err := Decode(obj.Object["spec"], &p); err != nil {
		return Project{}, fmt.Errorf("AppProject %s: %w", p.Name, err)
	}
	return p, nil
}

// Permits reports whether the project's apps may hold namespaced objects of a kind.
func (p Project) Permits(group, kind string) bool {
	matches := func(entry metav1.GroupKind) bool {
		groupMatches, _ := path.Match(entry.Group, group)
		kindMatches, _ := path.Match(entry.Kind, kind)
		return groupMatches && kindMatches
	}
	return (p.Whitelist == nil || slices.ContainsFunc(p.Whitelist, matches)) && !slices.ContainsFunc(p.Blacklist, matches)
}
