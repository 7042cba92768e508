package cli

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
)

// claimedDeployment answers the first patches with the given statuses, and records the query of each.
type claimedDeployment struct {
	mu       sync.Mutex
	statuses []int
	patches  []string
}

func (d *claimedDeployment) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if r.Method == http.MethodPatch {
		d.patches = append(d.patches, r.URL.RawQuery)
		if len(d.patches) <= len(d.statuses) {
			w.WriteHeader(d.statuses[len(d.patches)-1])
			return
		}
	}
	fmt.Fprint(w, `{"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{\"spec\":{\"replicas\":2}}"}}, "spec": {"replicas": 8}}`)
}

func runClear(t *testing.T, server http.Handler, args ...string) outcome {
	return runCommand(t, slices.Concat([]string{"clear"}, connectTo(t, server), args)...)
}

func TestClearDryRunStoresNothing(t *testing.T) {
	for flag, stores := range map[string]bool{"--dry-run": false, "--dry-run=false": true} {
		server := &claimedDeployment{}
		o := runClear(t, server, "deploy/web", flag)
		if o.status != exitOK || len(server.patches) != 1 || strings.Contains(server.patches[0], "dryRun=All") == stores {
			t.Errorf("%s: sent the patches %q: %+v", flag, server.patches, o)
		}
	}
}

func TestClearRetries(t *testing.T) {
	for name, c := range map[string]struct {
		statuses        []int
		patches, status int
	}{
		"a conflict":                {[]int{409, 409}, 3, exitOK},
		"an overloaded API server":  {[]int{503, 429}, 3, exitOK},
		"but not a refusal by hand": {[]int{403}, 1, ExitFailed},
	} {
		server := &claimedDeployment{statuses: c.statuses}
		if o := runClear(t, server, "deploy/web"); o.status != c.status || len(server.patches) != c.patches {
			t.Errorf("%s: sent %d patches, want %d: %+v", name, len(server.patches), c.patches, o)
		}
	}
	o := runClear(t, &claimedDeployment{statuses: slices.Repeat([]int{503}, 100)}, "deploy/web", "--patience=200ms")
	if o.status != ExitFailed || !strings.Contains(o.stderr, "failing or overloaded") {
		t.Errorf("a fault that lasts: %+v", o)
	}
}

func TestClearFailsOnAProxysNotFound(t *testing.T) {
	proxy := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprint(w, "<html>Not Found</html>")
	})
	for _, workload := range []string{"Rollout/web", "Deployment/web", "Pool.example.com/web"} {
		if o := runClear(t, proxy, workload); o.status != ExitFailed || o.stdout != "" || !strings.Contains(o.stderr, "check for a proxy") {
			t.Errorf("%s: %+v", workload, o)
		}
	}
}
