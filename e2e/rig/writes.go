package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Only the audit log shows a write that changes nothing. It has no other user's, so it slows no benchmark.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    users: [%q, %q]
    verbs: [create, update, patch, delete]
    resources: [{group: apps, resources: [deployments]}]
`

func (c *Cluster) auditLog() string { return filepath.Join(c.logs, "writes.log") }

func (c *Cluster) auditFlags() ([]string, error) {
	flags := []string{"--audit-policy-file=" + c.file("audit.yaml"), "--audit-log-path=" + c.auditLog()}
	return flags, WriteFiles(c.state, map[string]string{"audit.yaml": fmt.Sprintf(auditPolicy, ArgoUser, FluxUser)})
}

// WritesSince lists the writes that Argo CD and Flux have sent to the app's Deployments, but for dry runs.
func (a *App) WritesSince(since time.Time) []string {
	a.T.Helper()
	log, err := os.ReadFile(a.auditLog())
	Check(a.T, err)
	namespace := []byte("/namespaces/" + a.Name + "/")
	var writes []string
	for line := range bytes.Lines(log) {
		// The API server may be in the middle of the last line.
		if !bytes.Contains(line, namespace) || !bytes.HasSuffix(line, []byte("\n")) {
			continue
		}
		var event struct {
			Verb, RequestURI         string
			RequestReceivedTimestamp time.Time
		}
		Check(a.T, json.Unmarshal(line, &event))
		at := event.RequestReceivedTimestamp
		if at.After(since) && !strings.Contains(event.RequestURI, "dryRun=") {
			writes = append(writes, fmt.Sprintf("%s %s %s", at.Format(time.TimeOnly), event.Verb, event.RequestURI))
		}
	}
	return writes
}
