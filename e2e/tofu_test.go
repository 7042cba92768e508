package e2e

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

const tofuHelmRelease = `
resource "helm_release" "web" {
  name      = "web"
  namespace = var.namespace
  chart     = "./chart"
  set       = [{ name = "image", value = var.image }]
  wait      = false
}
`

// tofuDeployment is a format for further arguments.
const tofuDeployment = `
resource "kubernetes_deployment_v1" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  spec {
    replicas = var.replicas
    selector {
      match_labels = { app = "web" }
    }
    template {
      metadata {
        labels = { app = "web" }
      }
      spec {
        container {
          name  = "main"
          image = var.image
        }
      }
    }
  }
  wait_for_rollout = false
  %s
}
`

// tofuManifest is a format for further arguments. Without force, the API server refuses to take the count from the HPA.
const tofuManifest = `
resource "kubernetes_manifest" "web" {
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "web", namespace = var.namespace }
    spec = {
      replicas = var.replicas
      selector = { matchLabels = { app = "web" } }
      template = {
        metadata = { labels = { app = "web" } }
        spec     = { containers = [{ name = "main", image = var.image }] }
      }
    }
  }
  field_manager {
    force_conflicts = true
  }
  %s
}
`

// tofuCase is a release of a new image, with a count of 2 in the configuration.
type tofuCase struct {
	name, provider, resources string
	// manager is the name of the provider's entry in managedFields.
	manager string
	// unscaled leaves out the HPA, which otherwise takes the count to scaled, or to 8.
	unscaled bool
	scaled   int64
	// recount is the count of the release, if it is no longer 2.
	recount int64
	// unguarded is the trace with no product.
	unguarded string
	// complaint is the error of an apply that finds its count kept. The new image is stored all the same.
	complaint string
	// replans is all that the second plan would change, once the count is kept.
	replans []string
}

var tofuCases = []tofuCase{
	{
		name: "helm_release", provider: "helm", resources: tofuHelmRelease,
		manager: "terraform-provider-helm_v3.1.2", unguarded: "8→2",
	},
	{
		name: "kubernetes_deployment_v1", provider: "kubernetes", resources: fmt.Sprintf(tofuDeployment, ""),
		manager: "HashiCorp", unguarded: "8→2", replans: []string{`~ replicas = "8" -> "2"`},
	},
	{
		// Only the record, which is in no annotation here, says that this 2 is no raise.
		name: "kubernetes_deployment_v1 after the HPA went below its count", provider: "kubernetes", resources: fmt.Sprintf(tofuDeployment, ""),
		manager: "HashiCorp", scaled: 1, unguarded: "1→2", replans: []string{`~ replicas = "1" -> "2"`},
	},
	{
		name: "kubernetes_deployment_v1 with ignore_changes", provider: "kubernetes",
		resources: fmt.Sprintf(tofuDeployment, "lifecycle { ignore_changes = [spec[0].replicas] }"),
		manager:   "HashiCorp", unguarded: "8",
	},
	{
		name: "kubernetes_deployment_v1 with no autoscaler", provider: "kubernetes", resources: fmt.Sprintf(tofuDeployment, ""),
		manager: "HashiCorp", unscaled: true, unguarded: "2",
	},
	{
		name: "kubernetes_manifest", provider: "kubernetes", resources: fmt.Sprintf(tofuManifest, ""),
		manager: "Terraform", unguarded: "8→2",
		complaint: "Provider produced inconsistent result after apply", replans: []string{"~ replicas = 8 -> 2"},
	},
	{
		name: "kubernetes_manifest with computed_fields", provider: "kubernetes",
		resources: fmt.Sprintf(tofuManifest, `computed_fields = ["spec.replicas"]`),
		// A computed field's value in the configuration is sent only when it changes.
		manager: "Terraform", unguarded: "8",
	},
	{
		name: "kubernetes_manifest with computed_fields and a new count", provider: "kubernetes",
		resources: fmt.Sprintf(tofuManifest, `computed_fields = ["spec.replicas"]`),
		manager:   "Terraform", recount: 3, unguarded: "8→3",
	},
	{
		name: "kubernetes_manifest with no autoscaler", provider: "kubernetes",
		// With no computed field, the provider checks the annotations too.
		resources: fmt.Sprintf(tofuManifest, "computed_fields = []"),
		manager:   "Terraform", unscaled: true, unguarded: "2",
	},
}

func TestOpenTofu(t *testing.T) {
	t.Parallel()
	for _, c := range tofuCases {
		for _, guard := range []rig.Guard{rig.NoGuard, rig.Webhook} {
			side(t, c.name+"/"+cmp.Or(string(guard), "control"), func(t *testing.T) { c.run(t, guard) })
		}
	}
}

func (c tofuCase) run(t *testing.T, guard rig.Guard) {
	app := cluster.NewApp(t, guard)
	rig.Check(t, rig.WriteFiles(app.Repo, chart(bare(2, ""))))
	tofu := app.Tofu(c.provider, c.resources)
	wantApplied(t, tofu.Apply("web:1", 2), "")
	web := app.Workload("Deployment", "web")
	if owners := web.CountOwners(); !slices.Contains(owners, c.manager) {
		t.Errorf("the count's owners are %q, want %s among them", owners, c.manager)
	}
	if !c.unscaled {
		app.Kubectl("", "autoscale", "deployment/web", "--min=1", "--max=20")
		web.Scale(cmp.Or(c.scaled, 8))
	}

	want := fmt.Sprint(web.Count())
	if guard == rig.NoGuard {
		want = c.unguarded
		c.complaint = ""
		c.replans = nil
	}
	stop := web.Watch()
	wantApplied(t, tofu.Apply(newImage, cmp.Or(c.recount, 2)), c.complaint)
	if got := stop().String(); got != want || web.Image() != newImage {
		t.Errorf("the count went %s, want %s; the image is %s", got, want, web.Image())
	}

	plan := tofu.Plan(newImage, cmp.Or(c.recount, 2))
	wantStatus := 0
	if c.replans != nil {
		wantStatus = 2
	}
	if got := plannedChanges(plan.Stdout); plan.Status != wantStatus || !slices.Equal(got, c.replans) {
		t.Errorf("the second plan has the status %d and changes %q, want %d and %q:\n%s%s", plan.Status, got, wantStatus, c.replans, plan.Stdout, plan.Stderr)
	}
	if strings.Contains(plan.Stdout, "hpa-handover") {
		t.Errorf("the second plan shows the webhook's record:\n%s", plan.Stdout)
	}
}

func wantApplied(t *testing.T, out rig.Output, complaint string) {
	t.Helper()
	if failed := out.Status != 0; failed != (complaint != "") || !strings.Contains(out.Stderr, complaint) {
		t.Errorf("the apply has the status %d, want the error %q:\n%s%s", out.Status, complaint, out.Stdout, out.Stderr)
	}
}

// changedValue matches a plan's line that changes one value, and no line that only opens a block.
var changedValue = regexp.MustCompile(`(?m)^ +[-+~] \S+ += .*[^{\[(\n]$`)

func plannedChanges(plan string) (changes []string) {
	for _, line := range changedValue.FindAllString(plan, -1) {
		changes = append(changes, strings.Join(strings.Fields(line), " "))
	}
	return changes
}
