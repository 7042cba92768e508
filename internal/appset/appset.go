// Package appset expands ApplicationSets as Argo CD's controller does, for the generators that need no cluster.
package appset

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

// Repo is what a Git generator reads.
type Repo interface {
	// Files returns the sorted, slash-separated paths from the repo's root.
	Files() ([]string, error)
	ReadFile(name string) ([]byte, error)
}

// NeedsClusterError is a generator that asks a cluster or a service.
type NeedsClusterError struct{ Generator string }

func (e *NeedsClusterError) Error() string {
	return fmt.Sprintf("its %s generator needs a cluster", e.Generator)
}

// maxApps stops matrices of matrices from taking all memory.
const maxApps = 50_000

var errTooMany = fmt.Errorf("%w of %d apps in one ApplicationSet: split it", manifest.ErrLimit, maxApps)

type fields = map[string]any

type expander struct {
	templates
	open func(repoURL string) (Repo, error)
}

// Expand returns the set's Applications, and an error for each generator that failed; the others still yield theirs.
// An error from open is passed on.
func Expand(set *unstructured.Unstructured, open func(repoURL string) (Repo, error)) ([]*unstructured.Unstructured, []error) {
	var spec struct {
		GoTemplate        bool     `json:"goTemplate"`
		GoTemplateOptions []string `json:"goTemplateOptions"`
		Generators        []fields `json:"generators"`
		Template          fields   `json:"template"`
		TemplatePatch     string   `json:"templatePatch"`
	}
	if err := argocd.Decode(set.Object["spec"], &spec); err != nil {
		return nil, []error{err}
	}
	if len(spec.Generators) == 0 {
		return nil, []error{errors.New("it has no spec.generators; add one")}
	}
	t, err := newTemplates(spec.GoTemplate, spec.GoTemplateOptions)
	if err != nil {
		return nil, []error{err}
	}
	e := expander{t, open}
	var apps []*unstructured.Unstructured
	var errs []error
	for i, generator := range spec.Generators {
		sets, err := e.generate(generator)
		template := argocd.MergeIf(spec.Template, ownTemplate(generator), isSet)
		for _, params := range sets {
			a, failure := e.application(template, spec.TemplatePatch, params)
			if failure != nil {
				err = failure
				continue
			}
			a.SetNamespace(set.GetNamespace())
			apps = append(apps, a)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("generators[%d]: %w", i, err))
		}
	}
	return apps, errs
}

func ownTemplate(generator fields) fields {
	name, _ := generatorName(generator)
	settings, _ := generator[name].(fields)
	template, _ := settings["template"].(fields)
	return template
}

func (e expander) application(template fields, patch string, params fields) (*unstructured.Unstructured, error) {
	obj, err := e.fill(template, params)
	if err != nil {
		return nil, err
	}
	if patch != "" {
		if obj, err = e.patch(obj, patch, params); err != nil {
			return nil, fmt.Errorf("templatePatch: %w", err)
		}
	}
	a := &unstructured.Unstructured{Object: obj}
	a.SetAPIVersion(argocd.Group + "/v1alpha1")
	a.SetKind(argocd.KindApplication)
	return a, nil
}

// patch is a strategic merge to Argo CD, but no list in an Application's spec has a merge key, so each is replaced.
func (e expander) patch(obj fields, patch string, params fields) (fields, error) {
	text, err := e.expand(patch, params)
	if err != nil {
		return nil, err
	}
	value, err := manifest.ReadValue(text)
	if err != nil {
		return nil, err
	}
	changes, ok := value.(fields)
	if !ok && value != nil {
		return nil, errors.New("it is not a mapping; write it as a part of an Application")
	}
	unstructured.RemoveNestedField(changes, "spec", "project")
	return argocd.Merge(obj, changes), nil
}
