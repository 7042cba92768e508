package configuration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"
)

func TestAConfigurationComesChangesAndGoes(t *testing.T) {
	events := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// RBAC can limit a list to one name only with this selector.
		if got := r.FormValue("fieldSelector"); got != "metadata.name=guard" {
			t.Errorf("the field selector is %q", got)
		}
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.FormValue("sendInitialEvents") != "":
			w.WriteHeader(http.StatusUnprocessableEntity)
			return
		case r.FormValue("watch") == "":
			fmt.Fprint(w, `{"apiVersion":"admissionregistration.k8s.io/v1","kind":"MutatingWebhookConfigurationList","metadata":{"resourceVersion":"1"}}`)
			return
		}
		for http.NewResponseController(w).Flush() == nil {
			select {
			case event := <-events:
				fmt.Fprintln(w, event)
			case <-r.Context().Done():
				return
			}
		}
	}))
	t.Cleanup(server.Close)
	w, err := Watch(&rest.Config{Host: server.URL}, "guard")
	if err != nil {
		t.Fatal(err)
	}
	seen := make(chan string, 1)
	w.OnChange(func() {
		version := "absent"
		if config := w.Get(); config != nil {
			version = config.ResourceVersion
		}
		seen <- version
	})
	w.Start(t.Context())
	w.Start(t.Context())
	if w.Get() != nil {
		t.Fatal("there is a configuration before it is created")
	}
	for i, step := range []struct{ event, want string }{{"ADDED", "2"}, {"MODIFIED", "3"}, {"DELETED", "absent"}} {
		events <- fmt.Sprintf(`{"type":%q,"object":{"apiVersion":"admissionregistration.k8s.io/v1","kind":"MutatingWebhookConfiguration",
			"metadata":{"name":"guard","resourceVersion":"%d"}}}`, step.event, i+2)
		if got := <-seen; got != step.want {
			t.Errorf("after %s the listener sees %s, want %s", step.event, got, step.want)
		}
	}
}
