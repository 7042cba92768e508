package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/yaml"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// guardCase is a row of internal/guard/testdata/cases.yaml, which explains the fields.
type guardCase struct {
	Name, Kind, Autoscaler  string
	Before                  []step
	Write                   step
	Facts                   struct{ Live, Asked, Reported, Referenced int64 }
	Keep, Webhook           *int64
	Refuses, PassesBackstop bool

	// anyAsked is set where Facts.Asked is not known, but is 0 or 1.
	anyAsked bool
}

func guardCases(t *testing.T) []guardCase {
	text, err := os.ReadFile(filepath.Join(cluster.Root, "internal", "guard", "testdata", "cases.yaml"))
	rig.Check(t, err)
	var table struct {
		Cases []guardCase
		Zeros []struct {
			Name      string
			Before    []step
			EndsUnder []string
		}
	}
	rig.Check(t, yaml.Unmarshal(text, &table))
	for _, zero := range table.Zeros {
		for _, rule := range []string{"keep", "paused", "external", "start"} {
			for _, by := range []string{"argo", "argo-server-side"} {
				var want int64
				if slices.Contains(zero.EndsUnder, rule) {
					want = initialReplicas
				}
				table.Cases = append(table.Cases, guardCase{
					Name: fmt.Sprintf("the zero of %s, under the rule %s, by %s", zero.Name, rule, by), Before: zero.Before,
					Write: step{By: by, ScaledBy: "external", Annotations: map[string]string{"hpa-handover/at-zero": rule}},
					Keep:  &want, Webhook: &want, anyAsked: true,
				})
			}
		}
	}
	return table.Cases
}

func TestGuardTable(t *testing.T) {
	t.Parallel()
	cases := guardCases(t)
	for _, guard := range []rig.Guard{rig.NoGuard, rig.Keep, rig.Refuse, rig.Webhook, rig.WebhookAndKeep, rig.WebhookAndRefuse} {
		side(t, cmp.Or(string(guard), "control"), func(t *testing.T) {
			app := cluster.NewApp(t, rig.NoGuard)
			subjects := map[int]subject{}
			for i, c := range cases {
				// The refuse guard has no rule for a zero.
				if !c.anyAsked || !strings.HasSuffix(string(guard), string(rig.Refuse)) {
					subjects[i] = c.prepare(app, fmt.Sprintf("case-%d", i))
				}
			}
			putUnder(app, guard)
			for i, c := range cases {
				if s, ok := subjects[i]; ok {
					c.check(t, s, guard)
				}
			}
		})
	}
}

func (c guardCase) prepare(app *rig.App, name string) subject {
	s := subject{app: app, kind: cmp.Or(c.Kind, "Deployment"), name: name}
	if c.Facts.Referenced > 0 {
		subject{app: app, kind: "Deployment", name: name}.must(step{By: "argo", Replicas: &c.Facts.Referenced})
		s.workloadRef = name
	}
	for _, step := range c.Before {
		s.must(step)
	}
	if c.Autoscaler != "" {
		s.autoscale(c.Autoscaler, c.Facts.Reported)
	}
	return s
}

func (c guardCase) check(t *testing.T, s subject, guard rig.Guard) {
	s.image = newImage
	got, err := s.write(c.Write)
	want := map[rig.Guard]*int64{rig.Keep: c.Keep, rig.Webhook: c.Webhook, rig.WebhookAndKeep: c.Webhook, rig.WebhookAndRefuse: c.Webhook}[guard]
	switch {
	case guard == rig.Refuse && c.Refuses:
		if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), fmt.Sprintf("from %d pods to 1", c.Facts.Live)) {
			t.Errorf("%s: want a refusal, got the count %d and the error %v", c.Name, got, err)
		}
	case err != nil:
		t.Errorf("%s: %v", c.Name, err)
	case want == nil && c.anyAsked:
		if got > 1 {
			t.Errorf("%s: the count is %d, want 0 or 1", c.Name, got)
		}
	case got != *cmp.Or(want, &c.Facts.Asked):
		t.Errorf("%s: the count is %d, want %d", c.Name, got, *cmp.Or(want, &c.Facts.Asked))
	}
}

// putUnder labels the app's namespace, and waits until the guard acts there and knows every autoscaler so far.
func putUnder(app *rig.App, guard rig.Guard) {
	if guard == rig.NoGuard {
		return
	}
	app.Kubectl("", "label", "--overwrite", "namespace/"+app.Name, "guard="+string(guard))
	probe := subject{app: app, kind: "Deployment", name: "probe"}
	rig.Await(app.T, "the guard to act", func(context.Context) error {
		probe.must(step{By: "argo", Replicas: new(int64(3))})
		got, err := probe.write(step{By: "argo", ScaledBy: "external"})
		if got != 3 && !apierrors.IsForbidden(err) {
			return errors.Join(err, fmt.Errorf("the count fell to %d", got))
		}
		return nil
	})
	if strings.HasPrefix(string(guard), string(rig.Webhook)) {
		// A watch keeps the order of the writes to its kind.
		for _, kind := range []string{"HorizontalPodAutoscaler", "ScaledObject"} {
			last := subject{app: app, kind: "Deployment", name: "last-" + strings.ToLower(kind)}
			last.must(step{By: "argo", Replicas: new(int64(3))})
			last.autoscale(kind, 0)
			awaitKnown(app, "deployment/"+last.name)
		}
	}
}

// awaitKnown waits until the webhook knows that something scales a workload, which has more than 1 pod.
func awaitKnown(app *rig.App, workload string) {
	app.T.Helper()
	rig.Await(app.T, "the webhook to know the autoscaler of "+workload, func(context.Context) error {
		out, err := app.Try("", "kubectl", "-n", app.Name, "patch", workload, "--dry-run=server", "--field-manager=helm", "--type=merge", "-p", `{"spec":{"replicas":1}}`)
		if err == nil && !strings.Contains(out.Stderr, "scales it") {
			return errors.New("it would let the count fall")
		}
		return err
	})
}
