package rig

import (
	"cmp"
	"maps"
	"slices"
)

// Release is a commit, the Application that points at it, and a way of syncing. The zero value is a full sync by
// client-side apply, with pruning and with no plugin.
type Release struct {
	// Files is the whole repo.
	Files map[string]string
	// Paths are the folders of the app's sources. None means the repo's root.
	Paths []string
	// Project is the AppProject, or "default".
	Project string

	Plugin bool
	// Parameters and Targets are the plugin's.
	Parameters map[string]string
	Targets    []string
	// Respect ignores a Deployment's spec.replicas, with RespectIgnoreDifferences.
	Respect bool
	// ByManager makes that rule name the autoscaler's field manager in place of the path.
	ByManager bool
	// DiffWithWebhooks is server-side diff that includes what webhooks change. It needs no diff rule, and gets none.
	DiffWithWebhooks bool
	// NoDiffRule leaves out the rule that an app under the webhook is otherwise given.
	NoDiffRule bool

	ServerSide, ServerSideDiff, Replace, CreateNamespace bool
	// Options are further sync options, such as PruneLast=true.
	Options []string
	// NoPrune leaves in the cluster what Git no longer holds.
	NoPrune bool
	// Force lets Argo CD delete and create what it cannot patch.
	Force bool
	// Automated leaves the sync to Argo CD, with self-heal.
	Automated bool
	// Only makes the sync selective: of the Deployment of this name.
	Only string
	// ApplyStrategy syncs as a rollback does, without hooks.
	ApplyStrategy bool
}

type object = map[string]any

func (r Release) syncOptions() []string {
	options := append([]string{}, r.Options...)
	for option, on := range map[string]bool{
		"ServerSideApply=true": r.ServerSide, "Replace=true": r.Replace,
		"CreateNamespace=true": r.CreateNamespace, "RespectIgnoreDifferences=true": r.Respect,
	} {
		if on {
			options = append(options, option)
		}
	}
	slices.Sort(options)
	return options
}

func (r Release) respectRule() []object {
	switch {
	case !r.Respect:
		return nil
	case r.ByManager:
		return []object{{"group": "apps", "kind": "Deployment", "managedFieldsManagers": []string{"kube-controller-manager"}}}
	}
	return []object{{"group": "apps", "kind": "Deployment", "jsonPointers": []string{"/spec/replicas"}}}
}

func (r Release) plugin() object {
	var parameters []object
	for _, name := range slices.Sorted(maps.Keys(r.Parameters)) {
		parameters = append(parameters, object{"name": name, "string": r.Parameters[name]})
	}
	if r.Targets != nil {
		parameters = append(parameters, object{"name": "targets", "array": r.Targets})
	}
	if parameters == nil {
		return object{"name": "hpa-handover"}
	}
	return object{"name": "hpa-handover", "parameters": parameters}
}

// Application returns the app's Application for a release that was committed as revision.
func (a *App) Application(r Release, revision string) map[string]any {
	paths := r.Paths
	if paths == nil {
		paths = []string{"."}
	}
	var sources []object
	for _, path := range paths {
		source := object{"repoURL": "file://" + a.Repo, "path": path, "targetRevision": revision}
		if r.Plugin {
			source["plugin"] = r.plugin()
		}
		sources = append(sources, source)
	}
	policy := object{"syncOptions": r.syncOptions()}
	if r.Automated {
		policy["automated"] = object{"prune": !r.NoPrune, "selfHeal": true}
	}
	spec := object{
		"project":     cmp.Or(r.Project, "default"),
		"destination": object{"server": "https://kubernetes.default.svc", "namespace": a.Name},
		"syncPolicy":  policy,
	}
	if len(sources) == 1 {
		spec["source"] = sources[0]
	} else {
		spec["sources"] = sources
	}
	if rules := append(a.diffRule(), r.respectRule()...); len(rules) > 0 && !r.DiffWithWebhooks && !r.NoDiffRule {
		spec["ignoreDifferences"] = rules
	}
	annotations := object{}
	const compareOptions = "argocd.argoproj.io/compare-options"
	if r.DiffWithWebhooks {
		annotations[compareOptions] = "ServerSideDiff=true,IncludeMutationWebhook=true"
	} else if r.ServerSideDiff {
		annotations[compareOptions] = "ServerSideDiff=true"
	}
	return object{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
		"metadata": object{"name": a.Name, "namespace": "argocd", "annotations": annotations},
		"spec":     spec,
	}
}

// operation is what Argo CD's API server writes to start a sync. The user's name tells one sync from the next.
func (r Release) operation(user string) object {
	strategy := "hook"
	if r.ApplyStrategy {
		strategy = "apply"
	}
	sync := object{"prune": !r.NoPrune, "syncOptions": r.syncOptions(), "syncStrategy": object{strategy: object{"force": r.Force}}}
	if r.Only != "" {
		sync["resources"] = []object{{"group": "apps", "kind": "Deployment", "name": r.Only}}
	}
	return object{"initiatedBy": object{"username": user}, "sync": sync}
}
