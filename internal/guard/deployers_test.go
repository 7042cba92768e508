package guard_test

import (
	"encoding/json"
	"fmt"
	"reflect"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/hpa-handover/hpa-handover/internal/claim"
)

const noCount = -1

func manifest(count int64, image int) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: object{"spec": object{
		"selector": object{"matchLabels": object{"app": "web"}}, "template": object{"image": fmt.Sprint("web:", image)},
	}}}
	obj.SetGroupVersionKind(deploymentKind)
	obj.SetName(web.Name)
	if count != noCount {
		setCount(obj, count)
	}
	return obj
}

// deploy sends a manifest. last is the one that the same deployer stored before, or nil.
type deploy func(s *server, last, next *unstructured.Unstructured) error

var deployers = map[string]deploy{
	"Argo CD":                            clientSide("argocd-controller"),
	"Argo CD server-side":                serverSide("argocd-controller"),
	"Argo CD Replace":                    replace(client{program: "argocd-application-controller"}),
	"kubectl":                            clientSide("kubectl-client-side-apply"),
	"kubectl server-side":                serverSide("kubectl"),
	"kubectl replace":                    replace(client{manager: "kubectl-replace"}),
	"Helm 3":                             helm3("helm"),
	"Helm 4":                             serverSide("helm"),
	"Helm as a library":                  helm3("platform-api"),
	"Pulumi":                             serverSide("pulumi-kubernetes-1f2e3d4c"),
	"a named apply":                      serverSide("pipeline"),
	"an exported manifest":               exported(serverSide("kubectl")),
	"an exported manifest under Argo CD": exported(clientSide("argocd-controller")),
	"Flux":                               flux,
	"Terraform":                          terraform,
	"kapp":                               kapp,
}

// exported deploys a manifest that was copied from a cluster, with our annotation.
func exported(send deploy) deploy {
	const copied = "asked=7,settling=1"
	return func(s *server, last, next *unstructured.Unstructured) error {
		next = next.DeepCopy()
		annotate(next, claim.RecordAnnotation, copied)
		err := send(s, last, next)
		if got := s.live.GetAnnotations()[claim.RecordAnnotation]; err == nil && got != copied {
			s.t.Errorf("the annotation is %q, so the app would never be in sync", got)
		}
		return err
	}
}

func serverSide(manager string) deploy {
	return func(s *server, _, next *unstructured.Unstructured) error {
		_, err := s.apply(client{manager: manager}, next)
		return err
	}
}

func replace(c client) deploy {
	return func(s *server, _, next *unstructured.Unstructured) error {
		_, err := s.update(c, next)
		return err
	}
}

func encode(s *server, obj *unstructured.Unstructured) []byte {
	if obj == nil {
		return []byte("{}")
	}
	text, err := json.Marshal(obj.Object)
	must(s.t, err)
	return text
}

// threeWay sends nothing if the patch is empty, as kubectl and Helm do.
func threeWay(s *server, manager string, last []byte, next *unstructured.Unstructured) error {
	if s.live != nil {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(last, encode(s, next), encode(s, s.live))
		must(s.t, err)
		if string(patch) == "{}" {
			return nil
		}
		merged, err := jsonpatch.MergePatch(encode(s, s.live), patch)
		must(s.t, err)
		next = &unstructured.Unstructured{}
		must(s.t, next.UnmarshalJSON(merged))
	}
	_, err := s.update(client{manager: manager}, next)
	return err
}

func clientSide(manager string) deploy {
	return func(s *server, _, next *unstructured.Unstructured) error {
		next = next.DeepCopy()
		annotate(next, claim.LastApplied, string(encode(s, next)))
		return threeWay(s, manager, []byte(s.liveOrEmpty().GetAnnotations()[claim.LastApplied]), next)
	}
}

func helm3(manager string) deploy {
	return func(s *server, last, next *unstructured.Unstructured) error {
		next = next.DeepCopy()
		annotate(next, "meta.helm.sh/release-name", "web")
		return threeWay(s, manager, encode(s, last), next)
	}
}

// flux applies only if a dry run changes the spec, the labels or the annotations.
func flux(s *server, _, next *unstructured.Unstructured) error {
	after, err := s.apply(client{manager: "kustomize-controller", dryRun: true}, next)
	if err != nil {
		return err
	}
	if s.live != nil && reflect.DeepEqual(after.Object["spec"], s.live.Object["spec"]) && reflect.DeepEqual(after.GetAnnotations(), s.live.GetAnnotations()) {
		return nil
	}
	_, err = s.apply(client{manager: "kustomize-controller"}, next)
	return err
}

// terraform replaces the spec if that differs. With no count of its own, it sends the live one.
func terraform(s *server, _, next *unstructured.Unstructured) error {
	obj := next.DeepCopy()
	if s.live != nil {
		if obj.Object["spec"].(object)["replicas"] == nil {
			setCount(obj, s.count())
		}
		if reflect.DeepEqual(obj.Object["spec"], s.live.Object["spec"]) {
			return nil
		}
		obj.Object["metadata"] = s.live.DeepCopy().Object["metadata"]
	}
	stored, err := s.update(client{program: "HashiCorp"}, obj)
	if err == nil && len(stored.GetAnnotations()) > 0 {
		s.t.Errorf("Terraform's next plan would remove %v", stored.GetAnnotations())
	}
	return err
}

// kapp replaces the workload, and then stores what came back with a note of its own.
func kapp(s *server, _, next *unstructured.Unstructured) error {
	const note = "kapp.k14s.io/original"
	obj := next.DeepCopy()
	if s.live != nil {
		obj.Object["metadata"] = s.live.DeepCopy().Object["metadata"]
	}
	stored, err := s.update(client{program: "kapp"}, obj)
	if err == nil {
		annotate(stored, note, string(encode(s, next)))
		_, err = s.update(client{program: "kapp"}, stored)
	}
	return err
}
