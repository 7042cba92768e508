package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

var (
	advisedRule  = regexp.MustCompile(`the rule (\{.*?\}) to the Application's spec.ignoreDifferences`)
	advisedAdopt = regexp.MustCompile(`\(hpa-handover (adopt .*?)\)`)
)

func appendToApp(t *testing.T, value any, path ...string) {
	text, err := os.ReadFile("app.yaml")
	must(t, err)
	app := patched(t, string(text))
	list, _, _ := unstructured.NestedSlice(app.Object, path...)
	must(t, unstructured.SetNestedSlice(app.Object, append(list, value), path...))
	must(t, os.WriteFile("app.yaml", []byte(asJSON(t, app)), 0o600))
}

// Each way that the advice offers is taken, as printed, in a checkout of its own.
func TestAdviceEndsInACleanCheck(t *testing.T) {
	ways := map[string]func(t *testing.T, fix string) (offered bool, flags []string){
		"Respect": func(t *testing.T, fix string) (bool, []string) {
			if match := advisedRule.FindStringSubmatch(fix); match != nil {
				var rule map[string]any
				must(t, yaml.Unmarshal([]byte(match[1]), &rule))
				appendToApp(t, rule, "spec", "ignoreDifferences")
			}
			option := strings.Contains(fix, "RespectIgnoreDifferences=true")
			if option {
				appendToApp(t, "RespectIgnoreDifferences=true", "spec", "syncPolicy", "syncOptions")
			}
			return option, nil
		},
		"adopt": func(t *testing.T, fix string) (bool, []string) {
			match := advisedAdopt.FindStringSubmatch(fix)
			if match != nil {
				if o := runCommand(t, append(strings.Fields(match[1]), "--write")...); o.status != exitOK {
					t.Errorf("%s: %+v", match[1], o)
				}
			}
			return match != nil, nil
		},
		"webhook": func(_ *testing.T, fix string) (bool, []string) {
			return strings.Contains(fix, "install the webhook guard"), []string{"--guard=webhook"}
		},
	}
	all := []string{"Respect", "adopt", "webhook"}
	for name, want := range map[string][]string{
		"exposed": all, "null-count": all, "field-deleted": all, "autoscaler-in-second-source": all,
		"override-file": {"Respect", "webhook"}, "rule-without-respect": {"Respect"}, "leaves-plugin": {"Respect"},
		"to-rollout": {"webhook"}, "to-rollout-loses-live-count": {"webhook"},
	} {
		for way, follow := range ways {
			t.Run(name+"/"+way, func(t *testing.T) {
				readSituation(t, name).enter(t)
				check := []string{"check", "--base=HEAD", "-o", "json"}
				fix := readReport(t, runCommand(t, check...)).Findings[0].Fix
				offered, flags := follow(t, fix)
				if offered != slices.Contains(want, way) {
					t.Fatalf("offered is %t in %q", offered, fix)
				}
				if o := runCommand(t, append(check, flags...)...); offered && o.status != exitOK {
					t.Errorf("after following %q: %+v", fix, o)
				}
			})
		}
	}
}

func TestAdviceWarnsOfWhatRespectWouldFreeze(t *testing.T) {
	s := readSituation(t, "rule-without-respect")
	s.Synced.App = []byte(`{"spec": {"ignoreDifferences": [{"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas", "/spec/template"]}]}}`)
	s.Synced.Files = map[string]string{"web/mail.yaml": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: mail}, spec: {replicas: 1}}"}
	s.enter(t)
	if o := runCommand(t, "check"); !strings.Contains(o.stdout, "from changing the replicas of Deployment/mail and /spec/template of Deployment") {
		t.Errorf("got %+v", o)
	}
}

func TestAdoptIsNotAdvisedForAnApplicationThatIsBuilt(t *testing.T) {
	const listed = "resources: [app.yaml]\n"
	for kustomization, advised := range map[string]bool{
		listed: true,
		listed + "patches: [{target: {kind: Application}, patch: '- {op: add, path: /spec/source/directory, value: {recurse: true}}'}]": false,
	} {
		s := readSituation(t, "exposed")
		s.Synced.Files = map[string]string{"kustomization.yaml": kustomization}
		s.enter(t)
		if o := runCommand(t, "check"); o.status != exitFindings || strings.Contains(o.stdout, "hpa-handover adopt") != advised {
			t.Errorf("with %q: %+v", kustomization, o)
		}
	}
}
