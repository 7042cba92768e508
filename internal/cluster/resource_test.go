package cluster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

func TestOnlyTheAPIServerCanSayThatAKindIsNotServed(t *testing.T) {
	for name, c := range map[string]struct {
		// groups is the answer for /apis. Every other path is a 404 that is no Status, as it is for a missing group.
		groups string
		fails  bool
	}{
		"the CRD is not installed":  {`{"kind": "APIGroupList", "groups": [{"name": "apps"}]}`, false},
		"a proxy hides the group":   {`{"kind": "APIGroupList", "groups": [{"name": "argoproj.io"}]}`, true},
		"a proxy answers every 404": {"", true},
		"a proxy has its own page":  {`{"message": "welcome"}`, true},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/apis" || c.groups == "" {
				http.NotFound(w, r)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, c.groups)
		}))
		t.Cleanup(server.Close)
		client, err := New(&rest.Config{Host: server.URL}, "")
		if err != nil {
			t.Fatal(err)
		}
		if _, served, err := client.Find(t.Context(), schema.GroupKind{Group: "argoproj.io", Kind: "Rollout"}); served || (err != nil) != c.fails {
			t.Errorf("%s: served is %t, and the error %v", name, served, err)
		}
	}
}
