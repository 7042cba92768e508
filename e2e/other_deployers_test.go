package e2e

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// otherDeployers are tested by the requests that their source sends. Only kubectl is the real program.
var otherDeployers = []struct {
	name string
	writer
	// serverSide is set if leaving the field out gives up a claim, and deletes nothing that the HPA owns.
	serverSide bool
}{
	{"helm-controller", writer{send: request.upgradeServerSide, manager: "helm-controller"}, true},
	{"helm-controller with a release from Helm 3", writer{send: request.upgradeClientSide, manager: "helm-controller"}, false},
	{"Helm 3 as a library", writer{send: request.upgradeClientSide, manager: "shipit"}, false},
	{"Helm 4 as a library", writer{send: request.upgradeServerSide, manager: "shipit"}, true},
	{"kapp", writer{send: request.deployAsKapp, program: "kapp"}, false},
	{"Pulumi", writer{send: request.applyServerSide, manager: "pulumi-kubernetes-5f3a9c1e"}, true},
	{"Pulumi client-side", writer{send: request.applyClientSide, manager: "pulumi-kubernetes"}, false},
	{"Fleet", writer{send: request.upgradeServerSide, manager: "fleetagent"}, true},
	{"Fleet client-side", writer{send: request.upgradeClientSide, manager: "fleetagent"}, false},
	{"Config Sync", writer{send: request.applyServerSide, manager: "configsync.gke.io"}, true},
	{"Crossplane provider-kubernetes", writer{send: request.applyServerSide, manager: "provider-kubernetes/web"}, true},
	{"Crossplane provider-helm", writer{send: request.upgradeServerSide, manager: "provider-helm"}, true},
	{"Terraform kubectl_manifest", writer{send: request.applyClientSide, program: "HashiCorp"}, false},
	{"server-side apply under any name", writer{send: request.applyServerSide, manager: "our-pipeline"}, true},
	{"client-side apply under any name", writer{send: request.applyClientSide, manager: "our-pipeline"}, false},
	{"kubectl replace", writer{send: request.replaceWithKubectl}, false},
}

// Each deployer installs a count of 5, and then makes these releases in order, each of a new image.
func TestOtherDeployers(t *testing.T) {
	t.Parallel()
	for _, d := range otherDeployers {
		dropped := "8→1"
		if d.serverSide {
			dropped = "8"
		}
		releases := []struct {
			name               string
			live               int64
			asked              *int64
			guarded, unguarded string
		}{
			{"a release", 8, new(int64(5)), "8", "8→5"},
			{"a release after the HPA went below Git's count", 3, new(int64(5)), "3", "3→5"},
			{"a release that raises the count", 8, new(int64(12)), "8→12", "8→12"},
			{"a release that parks it", 8, new(int64(0)), "8→0", "8→0"},
			{"a release that ends the parking", 0, new(int64(2)), "0→2", "0→2"},
			{"a release that drops the field", 8, nil, "8", dropped},
		}
		for _, guard := range []rig.Guard{rig.NoGuard, rig.Webhook} {
			side(t, d.name+"/"+cmp.Or(string(guard), "control"), func(t *testing.T) {
				s := subject{app: cluster.NewApp(t, guard), kind: "Deployment", name: "web"}
				s.sendAs(d.writer, step{Replicas: new(int64(5))})
				s.autoscale("HorizontalPodAutoscaler", 0)
				web := s.app.Workload(s.kind, s.name)
				for i, release := range releases {
					if release.live != web.Count() {
						web.Scale(release.live)
					}
					s.image = fmt.Sprint("web:", i+2)
					stop := web.Watch()
					s.sendAs(d.writer, step{Replicas: release.asked})
					want := release.unguarded
					if guard == rig.Webhook {
						want = release.guarded
					}
					if got := stop().String(); got != want || web.Image() != s.image {
						t.Errorf("%s: the count went %s, want %s; the image is %s, want %s", release.name, got, want, web.Image(), s.image)
					}
				}
			})
		}
	}
}

func TestHelmAsALibraryUpgradesTheCommandsRelease(t *testing.T) {
	t.Parallel()
	down := cluster.NewWebhook(t)
	probe, _ := autoscaledApp(t, rig.NoGuard, kubectlApply(), 2)
	probe.Kubectl("", "label", "--overwrite", "namespace/"+probe.Name, "guard="+string(down.Guard))
	wantRefusal(t, awaitRefusal(probe), 8, 2)
	two := step{Replicas: new(int64(2))}
	for guard, want := range map[rig.Guard]int64{rig.NoGuard: 2, rig.Webhook: 8, down.Guard: 8} {
		s := subject{app: cluster.NewApp(t, guard), kind: "Deployment", name: "web"}
		s.sendAs(writer{send: request.upgradeClientSide, manager: "helm"}, two)
		s.autoscale("HorizontalPodAutoscaler", 0)
		web := s.app.Workload(s.kind, s.name)
		web.Scale(8)
		s.image = newImage
		_, err := s.send(writer{send: request.upgradeClientSide, manager: "shipit"}, two)
		if web.Count() != want || (err != nil) != (guard == down.Guard) {
			t.Errorf("under the guard %q the count is %d, want %d: %v", guard, web.Count(), want, err)
		}
	}
}

// The chart asks for 1, as most do by default.
func TestDriftCorrectionOfHelmController(t *testing.T) {
	t.Parallel()
	const manager = "helm-controller"
	one := step{Replicas: new(int64(1))}
	for _, c := range []struct {
		name, autoscaler, program string
		live                      int64
	}{
		{"under an HPA", "HorizontalPodAutoscaler", "kube-controller-manager", 8},
		{"while KEDA idles", "ScaledObject", "keda", 0},
	} {
		for guard, want := range map[rig.Guard]int64{rig.NoGuard: 1, rig.Webhook: c.live} {
			side(t, c.name+"/"+cmp.Or(string(guard), "control"), func(t *testing.T) {
				s := subject{app: cluster.NewApp(t, guard), kind: "Deployment", name: "web"}
				s.sendAs(writer{send: request.upgradeServerSide, manager: manager}, one)
				s.autoscale(c.autoscaler, 0)
				s.sendAs(writer{send: request.scale, program: c.program}, step{Replicas: &c.live})

				if got := s.sendAs(writer{send: request.detectDrift, manager: manager}, one); got != want {
					t.Errorf("the dry run shows %d, want %d", got, want)
				}
				// The patch comes under the webhook too, if the dry run was answered while the webhook was down.
				if got := s.sendAs(writer{send: request.correctDrift, manager: manager}, one); got != want {
					t.Errorf("the patch left %d, want %d", got, want)
				}
			})
		}
	}
}

// A browser's requests are named after its user agent.
const browser = "Mozilla/5.0 (X11; Linux x86_64)"

// notDeployers are people, and controllers that have a reason of their own to set a count.
var notDeployers = []struct {
	name string
	writer
}{
	{"kubectl edit", kubectlCommand("edit", "deployment/web")},
	{"kubectl patch", kubectlCommand("patch", "deployment/web", `--patch={"spec":{"replicas":%d}}`)},
	{"kubectl scale", kubectlCommand("scale", "deployment/web", "--replicas=%d")},
	{"kubectl edit of the image too", writer{send: request.editCountAndImage, manager: "kubectl-edit"}},
	{"k9s", writer{send: request.scale, program: "k9s"}},
	{"Headlamp's scale button", writer{send: request.scale, program: browser}},
	{"Headlamp's editor", writer{send: request.editCountAndImage, program: browser}},
	{"Headlamp's apply", writer{send: request.editWhole, program: browser}},
	{"the dashboard's scale button", writer{send: request.scale, program: "dashboard"}},
	{"the dashboard's editor", writer{send: request.editCountAndImage, program: "dashboard"}},
	{"Argo CD's UI", writer{send: request.patchCount, program: "argocd-server", user: "system:serviceaccount:argocd:argocd-server"}},
	{"Argo CD's UI in core mode", writer{send: request.patchCount, program: "argocd", user: "alice@example.com"}},
	{"Flagger", writer{send: request.patchCount, program: "flagger"}},
	{"Flagger's write of the primary", writer{send: request.editWhole, program: "flagger"}},
	{"Argo Rollouts", writer{send: request.editWhole, program: "rollouts-controller"}},
	{"GoKubeDownscaler", writer{send: request.editWhole, program: "gokubedownscaler"}},
	{"py-kube-downscaler", writer{send: request.patchCount, program: "pykube-ng/23.6.0"}},
	{"kube-green", writer{send: request.applyCountAlone, manager: "kube-green"}},
}

func TestWritersThatStayUntouched(t *testing.T) {
	t.Parallel()
	two := step{Replicas: new(int64(2))}
	// A deployer's marks on the workload must not make the next writer a deployer.
	deployers := map[string]writer{
		"client-side apply": {send: request.applyClientSide, manager: "kubectl-client-side-apply"},
		"Helm":              {send: request.upgradeServerSide, manager: "helm"},
	}
	for _, w := range notDeployers {
		for name, deployer := range deployers {
			side(t, w.name+"/after "+name, func(t *testing.T) {
				s := subject{app: cluster.NewApp(t, rig.Webhook), kind: "Deployment", name: "web"}
				s.sendAs(deployer, two)
				s.autoscale("ScaledObject", 0)
				web := s.app.Workload(s.kind, s.name)
				for _, count := range []int64{3, 1, 0} {
					web.Scale(8)
					if got := s.sendAs(deployer, two); got != 8 {
						t.Fatalf("a release left %d, so the workload is not guarded, and the test proves nothing", got)
					}
					if got := s.sendAs(w.writer, step{Replicas: &count}); got != count {
						t.Errorf("the write of %d left %d", count, got)
					}
				}
				if got := s.sendAs(w.writer, two); got != 2 {
					t.Errorf("the write of 2 at zero left %d", got)
				}
			})
		}
	}

	for name, operator := range map[string]writer{
		"server-side apply": {send: request.applyServerSide, manager: "shop-operator"},
		"client-side apply": {send: request.applyClientSide, manager: "shop-operator"},
		"update":            {send: request.replace, program: "shop-operator"},
	} {
		side(t, "an operator with an owner reference/"+name, func(t *testing.T) {
			s := subject{app: cluster.NewApp(t, rig.Webhook), kind: "Deployment", name: "web"}
			owned := step{Replicas: new(int64(2)), Controlled: true}
			s.sendAs(operator, owned)
			s.autoscale("HorizontalPodAutoscaler", 0)
			s.app.Workload(s.kind, s.name).Scale(8)
			if got := s.sendAs(operator, owned); got != 2 {
				t.Errorf("the write of 2 left %d", got)
			}
		})
	}
}
