package deployer

import (
	"regexp"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func entry(manager string, operation metav1.ManagedFieldsOperationType, fields string) []metav1.ManagedFieldsEntry {
	return []metav1.ManagedFieldsEntry{{Manager: manager, Operation: operation, FieldsV1: metav1.NewFieldsV1(fields)}}
}

func TestSender(t *testing.T) {
	const (
		count       = `{"f:spec":{"f:replicas":{}}}`
		pods        = `{"f:spec":{"f:replicas":{},"f:template":{"f:spec":{}}}}`
		whole       = `{"f:spec":{"f:selector":{}}}`
		lastApplied = `{"f:metadata":{"f:annotations":{"f:kubectl.kubernetes.io/last-applied-configuration":{}}}}`
		release     = `{"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{}}}}`
	)
	inRelease := append(entry("helm", "Update", release), entry("portal", "Update", pods)...)
	deployers := Table{Extra: Names{"home-made*"}, ArgoUsers: DefaultArgoUsers}
	for name, c := range map[string]struct {
		Write
		want string
	}{
		"a name with a version":            {Write{Manager: "terraform-provider-helm_v3.1.2"}, "Terraform helm_release"},
		"an extra deployer":                {Write{Manager: "home-made-2"}, "home-made-2"},
		"an apply of a whole workload":     {Write{Manager: "ci", Entries: entry("ci", "Apply", whole)}, "ci"},
		"an apply of the count alone":      {Write{Manager: "ci", Entries: entry("ci", "Apply", count)}, ""},
		"a program that created it":        {Write{Manager: "operator", Entries: entry("operator", "Update", whole)}, ""},
		"a client-side apply":              {Write{Manager: "ci", Entries: entry("ci", "Update", lastApplied)}, "ci"},
		"a restore of a client-side apply": {Write{Manager: "velero-server", Entries: entry("velero-server", "Update", lastApplied)}, ""},
		"Helm as a library":                {Write{Manager: "portal", Sent: true, Entries: inRelease}, "portal"},
		"an editor in a Helm release":      {Write{Manager: "portal", Entries: inRelease}, ""},
		"Argo CD as kubectl":               {Write{Manager: KubectlManager, User: DefaultArgoUsers[0]}, argoCD},
		"the program argocd as controller": {Write{Manager: "argocd", User: DefaultArgoUsers[0]}, argoCD},
		"the program argocd in core mode":  {Write{Manager: "argocd", User: "alice"}, ""},
		"the UI on a remote cluster":       {Write{Manager: "argocd-server", User: DefaultArgoUsers[1]}, ""},
	} {
		if d, found := deployers.Sender(c.Write); d.Name != c.want || found != (c.want != "") {
			t.Errorf("%s is %q, want %q", name, d.Name, c.want)
		}
	}
}

// The CEL has the regular expression, and Go the list.
func TestRegexpMatchesTheSameNames(t *testing.T) {
	names := append(Named(), NeverDeploy()...)
	expression := regexp.MustCompile("^(" + names.Regexp() + ")$")
	for _, name := range names {
		for _, manager := range []string{name, name + "x", "x" + name, name[:len(name)-1], regexp.MustCompile(`\W`).ReplaceAllString(name, "x")} {
			if names.Has(manager) != expression.MatchString(manager) {
				t.Errorf("the list has %q: %t, and the regular expression differs", manager, names.Has(manager))
			}
		}
	}
}

func TestAnExtraDeployerCannotBeABystander(t *testing.T) {
	for name, valid := range map[string]bool{"ci": true, "ci-*": true, "*": false, "": false, "kubectl-edit": false, HPAManager: false} {
		if err := (Table{Extra: Names{name}}).Validate(); (err == nil) != valid {
			t.Errorf("%q: %v", name, err)
		}
	}
}
