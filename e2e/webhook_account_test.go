package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

func TestWebhookAccountHasNoOtherRightToWrite(t *testing.T) {
	t.Parallel()
	config := rest.CopyConfig(cluster.Config)
	config.Impersonate.UserName = "system:serviceaccount:" + rig.WebhookNamespace + ":" + rig.WebhookName
	client, err := kubernetes.NewForConfig(config)
	rig.Check(t, err)
	review, err := client.AuthorizationV1().SelfSubjectRulesReviews().Create(t.Context(),
		&authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: rig.WebhookNamespace}}, metav1.CreateOptions{})
	rig.Check(t, err)
	var writes []string
	for _, rule := range review.Status.ResourceRules {
		verbs := slices.DeleteFunc(rule.Verbs, func(verb string) bool { return verb == "get" || verb == "list" || verb == "watch" })
		// Every user may ask about itself, and the rig grants the same rights to its copies of the configuration.
		ownCopy := slices.ContainsFunc(rule.ResourceNames, func(name string) bool { return strings.HasPrefix(name, string(rig.Webhook)+"-") })
		if len(verbs) > 0 && !ownCopy && !strings.HasPrefix(rule.Resources[0], "selfsubject") {
			writes = append(writes, fmt.Sprint(rule.Resources, rule.ResourceNames, verbs))
		}
	}
	slices.Sort(writes)
	want := []string{
		"[deployments statefulsets replicasets] [] [patch]", "[deployments/scale statefulsets/scale replicasets/scale] [] [patch]",
		"[events] [] [create patch]", "[leases] [] [create update]", "[mutatingwebhookconfigurations] [hpa-handover] [patch]",
		"[replicationcontrollers/scale] [] [patch]", "[replicationcontrollers] [] [patch]", "[rollouts/scale] [] [patch]", "[rollouts] [] [patch]",
		"[secrets] [hpa-handover-webhook] [create patch]",
	}
	if diff := cmp.Diff(want, slices.Compact(writes)); diff != "" {
		t.Error(diff)
	}
}

// A stolen token can change counts and our records, and nothing that decides what runs.
func TestWebhookAccountChangesOnlyCountsAndRecords(t *testing.T) {
	t.Parallel()
	hook := cluster.NewWebhook(t)
	app := cluster.NewApp(t, hook.Guard)
	token := strings.TrimSpace(cluster.Must(t, "", "kubectl", "-n", rig.WebhookNamespace, "create", "token", rig.WebhookName))
	check := func(allowed bool, args ...string) {
		t.Helper()
		out := app.Run(t, "", "kubectl", append([]string{"-n", app.Name, "--token=" + token}, args...)...)
		refused := strings.Contains(strings.ToLower(out.Stderr), "forbidden")
		if allowed && out.Status != 0 || !allowed && !refused {
			t.Errorf("kubectl %s: want it allowed: %t; got %+v", strings.Join(args, " "), allowed, out)
		}
	}
	for _, kind := range []string{"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "Rollout"} {
		name := strings.ToLower(kind)
		subject{app: app, kind: kind, name: name}.must(step{By: "kubectl-apply", Replicas: new(int64(0))})
		for patch, allowed := range map[string]bool{
			`{"metadata":{"annotations":{"hpa-handover/replicas":"asked=2"}}}`:                                           true,
			`{"metadata":{"annotations":{"hpa-handover/mode":"disabled"}}}`:                                              false,
			`{"metadata":{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":null}}}`:                     false,
			`{"metadata":{"labels":{"team":"other"}}}`:                                                                   false,
			`{"metadata":{"finalizers":["example.com/hold"]}}`:                                                           false,
			`{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"gone","uid":"0"}]}}`:          false,
			`{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"another"}]}}}}`:                          false,
			`{"spec":{"minReadySeconds":5},"metadata":{"annotations":{"hpa-handover/replicas":"asked=2,settling=100"}}}`: false,
		} {
			check(allowed, "patch", kind, name, "--type=merge", "-p", patch)
		}
		check(true, "scale", kind, name, "--replicas=1")
		check(false, "delete", kind, name)
	}
	// The hook of an app named webhook has such an account, as may the pipeline that installs the webhook.
	app.Kubectl("", "set", "image", "deploy/deployment", "main=another", "--as-group=system:masters", "--as=system:serviceaccount:ci:"+rig.WebhookName+"-deployer")
	check(false, "create", "deployment", "another", "--image=another")
	check(false, "get", "secrets")

	configuration := "mutatingwebhookconfiguration/" + string(hook.Guard)
	check(true, "annotate", configuration, "hpa-handover/extra-deployers=another")
	check(false, "label", configuration, "hpa-handover/mode=disabled")
	for path, value := range map[string]string{
		"clientConfig/service/name": `"another"`, "rules/0/resources": `["*"]`, "failurePolicy": `"Fail"`, "matchConditions": "null",
	} {
		check(false, "patch", configuration, "--type=json", "-p", fmt.Sprintf(`[{"op": "replace", "path": "/webhooks/0/%s", "value": %s}]`, path, value))
	}
}
