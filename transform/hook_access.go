package transform

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

const rbacGroup = "rbac.authorization.k8s.io"

func (h *Hook) rbac(s scope) []*unstructured.Unstructured {
	var rules []any
	for _, k := range workloadKinds {
		var names []any
		for _, w := range s.workloads {
			if w.Group == k.Group && w.Kind == k.Kind {
				names = append(names, w.Name)
			}
		}
		if len(names) > 0 {
			rules = append(rules, rule(k.Group, k.Resource, names, "get", "patch"))
		}
	}
	for _, k := range autoscalerKinds {
		var names []any
		for _, w := range s.workloads {
			if a, ok := s.decisions[w].startingAutoscaler(); ok && a.Group == k.Group && a.Kind == k.Kind.Kind {
				names = append(names, a.Name)
			}
		}
		if len(names) > 0 {
			rules = append(rules, rule(k.Group, k.Resource, names, "get"))
		}
	}
	// The Job reads its own object to learn whether the app is synced with Replace.
	rules = append(rules, rule("batch", "jobs", []any{s.name}, "get"))

	subject := map[string]any{"kind": "ServiceAccount", "name": s.name}
	if s.namespace != "" {
		subject["namespace"] = s.namespace
	}
	return []*unstructured.Unstructured{
		h.object("v1", "ServiceAccount", s, map[string]any{}),
		h.object(rbacGroup+"/v1", "Role", s, map[string]any{"rules": rules}),
		h.object(rbacGroup+"/v1", "RoleBinding", s, map[string]any{
			"roleRef":  map[string]any{"apiGroup": rbacGroup, "kind": "Role", "name": s.name},
			"subjects": []any{subject},
		}),
	}
}

func rule(group, resource string, names []any, verbs ...any) map[string]any {
	return map[string]any{"apiGroups": []any{group}, "resources": []any{resource}, "resourceNames": names, "verbs": verbs}
}

// networkPolicy opens ports, as a plugin cannot know the API server's address. Policies see the port behind the
// kubernetes Service, which differs between distributions, and some clouds give pods a host name in place of its IP.
func (h *Hook) networkPolicy(s scope) *unstructured.Unstructured {
	ports := []any{map[string]any{"protocol": "UDP", "port": int64(53)}}
	for _, port := range []int64{53, 443, 6443, 8443, 16443} {
		ports = append(ports, map[string]any{"protocol": "TCP", "port": port})
	}
	return h.object("networking.k8s.io/v1", "NetworkPolicy", s, map[string]any{"spec": map[string]any{
		"podSelector": map[string]any{"matchLabels": map[string]any{LabelHook: "true"}},
		"policyTypes": []any{"Egress"},
		"egress":      []any{map[string]any{"ports": ports}},
	}})
}
