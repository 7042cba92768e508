package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// podAddress is for documentation, and is put on the rig's private loopback. The API server refuses to proxy to 127.0.0.1.
const podAddress = "192.0.2.10"

const podAndService = `
apiVersion: v1
kind: Pod
metadata: {name: replica, labels: {app: webhook}}
spec:
  containers: [{name: webhook, image: webhook, ports: [{name: https, containerPort: 9443}]}]
---
apiVersion: v1
kind: Service
metadata: {name: hpa-handover-webhook}
spec:
  selector: {app: webhook}
  ports: [{port: %d, targetPort: https}]
`

// openPodPort leads the pod's port to a replica, until the listener is closed.
func openPodPort(t *testing.T, r *rig.Replica) net.Listener {
	listener, err := net.Listen("tcp", podAddress+":9443")
	rig.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, r.Port)
		}
	}()
	return listener
}

// relay takes either side's error for the end of the connection.
func relay(client net.Conn, port int) {
	defer client.Close()
	server, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}

func TestWebhookIsReadyOnlyWhileTheAPIServerCanReachIt(t *testing.T) {
	t.Parallel()
	rig.Check(t, rig.AddLoopbackAddress(podAddress))
	i := installApart(t, everyRole)
	config, err := i.configuration(t.Context())
	rig.Check(t, err)
	i.home.Kubectl("", "delete", "service", rig.WebhookName)
	i.home.Kubectl(fmt.Sprintf(podAndService, *config.Webhooks[0].ClientConfig.Service.Port), "create", "-f", "-")
	i.home.Kubectl("", "wait", "--for=condition=Ready", "--timeout=4m", "pod/replica")
	// As a pod is before its first probe.
	i.home.Kubectl("", "patch", "pod/replica", "--subresource=status", "--type=merge", "-p",
		fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":"False"}],"podIP":%q,"podIPs":[{"ip":%[1]q}]}}`, podAddress))

	var busy atomic.Bool
	var refused atomic.Int32
	i.Env = []string{"HPA_HANDOVER_POD=replica"}
	r := i.start(cluster.Proxy(t, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if busy.Load() && strings.Contains(r.URL.Path, "/proxy/") {
			refused.Add(1)
			http.Error(w, "busy", http.StatusTooManyRequests)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	awaitNotReady(t, r, "reachable", "the API server cannot connect to port 9443")

	i.home.Kubectl("", "label", "pod/replica", "app-")
	awaitNotReady(t, r, "reachable", "does not select this pod")
	i.home.Kubectl("", "label", "pod/replica", "app=webhook")
	port := openPodPort(t, r)
	rig.Await(t, "the replica to be ready", r.Ready)

	busy.Store(true)
	// A change of the configuration spares the wait for the next probe.
	cluster.Must(t, "", "kubectl", "annotate", "mutatingwebhookconfiguration", config.Name, "probe=now")
	rig.Await(t, "more probes to be refused than a replica may miss", func(context.Context) error {
		if refused.Load() < 7 {
			return errors.New("too few were")
		}
		return nil
	})
	if err := r.Ready(t.Context()); err != nil {
		t.Errorf("a busy API server took the replica out: %v", err)
	}

	rig.Check(t, port.Close())
	busy.Store(false)
	awaitNotReady(t, r, "reachable", "the API server cannot connect to port 9443")
	openPodPort(t, r)
	rig.Await(t, "the replica to be ready again", r.Ready)
}
