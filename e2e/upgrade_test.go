//go:build long

package e2e

import (
	"os"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/util/cert"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// The webhook of format 2 keeps a count under each deployer that it knew. This one then takes over, and sees a release
// that also renames the HPA, which only the evidence on the object can hold.
func TestUpgradeFromFormat2(t *testing.T) {
	certificate, key, err := cert.GenerateSelfSignedCertKey(webhookHost, nil, nil)
	rig.Check(t, err)
	dir := t.TempDir()
	rig.Check(t, rig.WriteFiles(dir, map[string]string{"tls.crt": string(certificate), "tls.key": string(key)}))
	hook := cluster.NewWebhook(t, func(w *registrationv1.MutatingWebhook) { w.ClientConfig.CABundle = certificate })
	old := hook.StartProgram(os.Getenv("FORMAT_2_WEBHOOK"), 0, "--cert-dir="+dir)
	hook.AwaitAnswer()

	argo := func(release rig.Release) deployer {
		return func(app *rig.App, w workload) string {
			release.Files = repo(w)
			return app.MustSync(release).Message
		}
	}
	type trial struct {
		name   string
		deploy deployer
		app    *rig.App
		stop   func() rig.Trace
	}
	var trials []trial
	for name, deploy := range map[string]deployer{
		"Argo CD": argo(rig.Release{}), "Argo CD server-side": argo(serverSide), "Argo CD with Replace": argo(rig.Release{Replace: true}),
		"kubectl": kubectlApply(), "kubectl server-side": kubectlApply("--server-side", "--force-conflicts"),
		"Helm 3": helmUpgrade("helm"), "Helm 4": helmUpgrade(helm4(t), "--force-conflicts"),
	} {
		app, web := autoscaledApp(t, hook.Guard, deploy, 2)
		trials = append(trials, trial{name, deploy, app, web.Watch()})
		deploy(app, bare(2, newImage))
		if record := recordOf(web); record != "" {
			t.Fatalf("%s: the old webhook did not answer, as there is the record %q", name, record)
		}
	}

	rig.Await(t, "the new replica to be ready", hook.Start(0, "--cert-dir="+dir, "--grace=20s").Ready)
	old.Kill()
	hook.AwaitAnswer()
	for _, tr := range trials {
		tr.app.Kubectl("", "delete", "hpa/web")
		tr.deploy(tr.app, bare(2, "web:3"))
		tr.app.Kubectl("", "autoscale", "deployment/web", "--name=renamed", "--min=1", "--max=20")
	}
	for _, tr := range trials {
		web := git2.in(tr.app)
		awaitSettled(t, web)
		if got := tr.stop().String(); got != "8" || web.Image() != "web:3" {
			t.Errorf("%s: the count went %s, and the image is %s", tr.name, got, web.Image())
		}
	}
}
