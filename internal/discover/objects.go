package discover

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/transform"
)

// This file turns the Argo CD objects that files and apps hold into apps, projects and settings.

// MaxDepth ends an app of apps whose children go on making new ones.
const MaxDepth = 12

// readFiles takes Argo CD's objects from plain files. A file that a chart or a kustomization uses is not yet
// what Argo CD will see, so it counts only through that build's output.
func (s *search) readFiles(t *apps.Tree) {
	ix := s.indexes[t]
	for _, f := range ix.files {
		at := apps.Place{Tree: t, Name: f.name}
		// The options may be in the values of Argo CD's own chart, or in its operator's resource.
		s.addBuildOptions(f.buildOptions, at)
		switch {
		case len(ix.usedBy[f.name]) > 0:
			// A patch for Argo CD's own ConfigMap holds whole keys, and its remote base may be out of reach.
			for _, obj := range f.objects {
				if argocd.IsSettings(obj.Unstructured) || argocd.IsClusterSecret(obj.Unstructured) {
					s.add(apps.Located{Object: obj.Unstructured, At: at}, nil)
				}
			}
		case f.err != nil && f.foreign:
			// It is listed at the end, unless an app renders it.
		case f.err != nil:
			s.skipFile(at, finding.Failed, f.err.Error(), "")
		default:
			for _, obj := range f.objects {
				if at.Line = obj.Line; isPatch(obj.Unstructured) {
					s.skipFile(at, finding.Template, "it looks like a patch for the "+obj.GetKind()+" "+obj.GetName()+", and no kustomization uses it", "Remove it, or add --exclude")
				} else {
					s.add(apps.Located{Object: obj.Unstructured, At: at}, nil)
				}
			}
		}
	}
}

func (s *search) skipFile(at apps.Place, reason finding.Reason, message, fix string) {
	if at.Tree == nil || len(s.lookup.holding(at)) > 0 {
		s.Skipped = append(s.Skipped, finding.Skipped{File: at.File(), Line: at.Line, Reason: reason, Message: message, Fix: fix})
	}
}

// add takes one of Argo CD's objects, and skips any other.
func (s *search) add(o apps.Located, parent *apps.App) {
	var err error
	switch {
	case o.At.Tree != nil && s.layout.excluded(o.At.Name):
	case argocd.IsClusterSecret(o.Object):
		s.addCluster(o)
	case argocd.IsSettings(o.Object):
		options, _, _ := unstructured.NestedString(o.Object.Object, "data", argocd.BuildOptionsKey)
		s.addBuildOptions(options, o.At)
		var rules []argocd.IgnoreRule
		if rules, err = argocd.GlobalIgnoreRules(o.Object); len(rules) > 0 {
			s.Settings = append(s.Settings, apps.Settings{Rules: rules, At: o.At})
		}
	case argocd.Is(o.Object, argocd.KindProject):
		var p argocd.Project
		if p, err = argocd.ReadProject(o.Object); err == nil {
			s.Projects[p.Name] = append(s.Projects[p.Name], apps.Project{Project: p, At: o.At})
		}
	case argocd.IsOwn(o.Object):
		s.addApp(o, parent)
	}
	if err != nil {
		s.skipFile(o.At, finding.Failed, err.Error(), "")
	}
}

// addApp makes one app of an object that is met twice, as a file and as a child. Two with one name and different
// specs are two, because they may belong to different Argo CD instances.
func (s *search) addApp(o apps.Located, parent *apps.App) {
	// The object was decoded from JSON or YAML, so it encodes.
	identity, _ := json.Marshal([]any{o.Object.GetKind(), o.Object.GetName(), o.Object.Object["spec"], apps.Annotations(o.Object)[transform.AnnotationIgnore]})
	key := sha256.Sum256(identity)
	// Each environment is another Argo CD instance, with a cluster of its own. A file is one app in them all.
	env := environmentOf(parent)
	if written := s.seen[key]; env != nil && (written == nil || s.isBuilt(written.At)) {
		key = sha256.Sum256(append(identity, env.Name...))
	}
	a := s.seen[key]
	if a == nil {
		var err error
		if a, err = apps.New(o, parent); err == nil && depth(a) > MaxDepth {
			err = fmt.Errorf("it is more than %d apps deep; check that its parents do not generate each other", MaxDepth)
		}
		if env != nil {
			if a.Name = inEnvironment(a.Name, env); a.Cluster == argocd.InCluster {
				a.Cluster = env.Cluster
			}
		}
		a.Selected, a.Clusters = s.named[a.Name], &s.clusters
		if s.seen[key], s.Apps = a, append(s.Apps, a); err != nil {
			s.done[a] = true
			a.Skip(finding.Failed, err.Error(), "")
		}
	}
	if parent != nil {
		if parent.Children = append(parent.Children, a); a.Parent == nil && !descendsFrom(parent, a) {
			a.Parent = parent
		}
	}
}

func depth(a *apps.App) (n int) {
	for ; a.Parent != nil; a = a.Parent {
		n++
	}
	return n
}

func descendsFrom(a, ancestor *apps.App) bool {
	for a != nil && a != ancestor {
		a = a.Parent
	}
	return a != nil
}

// isBuilt reports whether an object that came from a place may differ from the text there.
func (s *search) isBuilt(at apps.Place) bool {
	ix := s.indexes[at.Tree]
	return ix == nil || at.Line == 0 || path.Ext(at.Name) == ".jsonnet" || len(ix.usedBy[at.Name]) > 0
}

func (s *search) addFolder(at apps.Place) *apps.App {
	a := &apps.App{Name: at.File(), At: at, Cluster: filepath.Join(string(at.Tree.Home), at.Name)}
	s.Apps = append(s.Apps, a)
	return a
}
