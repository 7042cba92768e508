package release3

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// scaledWorkload sets a count under an autoscaler, so that check reports a state for each app that renders it.
const scaledWorkload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}}
spec: {replicas: 3, paused: false}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {minReplicas: 2, maxReplicas: 10, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
`

// checkReport is the JSON of check. The tests read it because this module, which pins Argo CD's dependencies, cannot
// import ours.
type checkReport struct {
	Workloads []struct {
		App, State string
		Object     struct{ Namespace string }
	}
	Unrendered []struct{ App, Reason, Message string }
}

// runCheck gives check the objects on standard input, in the checkout dir.
func runCheck(t *testing.T, dir string, objects ...string) (report checkReport) {
	t.Helper()
	cmd := exec.Command(program, "check", "-", "--output=json")
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(strings.Join(objects, "\n---\n")), &stderr
	// Findings give an exit status other than 0.
	out, _ := cmd.Output()
	if err := json.Unmarshal(out, &report); err != nil {
		t.Fatalf("check gave no report: %v\n%s", err, &stderr)
	}
	return report
}

// newCheckout commits the files. Its URL is file:// and its path.
func newCheckout(t *testing.T, files map[string]string) (dir, url string) {
	t.Helper()
	dir = t.TempDir()
	writeFiles(t, dir, files)
	for _, args := range []string{"init", "remote add origin file://" + dir, "add --all", "-c user.name=test -c user.email=test@example.com commit --message=first"} {
		output(t, dir, "git", strings.Fields(args)...)
	}
	return dir, "file://" + dir
}

// decode goes through JSON, as the API server stores an object.
func decode[T any](t *testing.T, text string) (obj T) {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = json.Unmarshal(data, &obj)
	}
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return obj
}
