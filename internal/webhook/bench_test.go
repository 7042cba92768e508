package webhook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
)

// BenchmarkReview answers a review of about 20 KiB, beside one pass of encoding/json over the same bytes.
func BenchmarkReview(b *testing.B) {
	var env, fields []string
	for i := range 30 {
		env = append(env, fmt.Sprintf(`{"name":"VARIABLE_%d","value":"a value of usual length"}`, i))
		fields = append(fields, fmt.Sprintf(`"k:{\"name\":\"VARIABLE_%d\"}":{".":{},"f:name":{},"f:value":{}}`, i))
	}
	object := func(count int64) []byte {
		spec := fmt.Sprintf(`{"replicas":%d,"template":{"spec":{"containers":[{"env":[%s]}]}}}`, count, strings.Join(env, ","))
		w := deployment(count, entry(deployer.ArgoManager, "Update", "", `{"f:spec":{"f:replicas":{},"f:template":{`+strings.Join(fields, ",")+`}}}`))
		w.Annotations = map[string]string{claim.LastApplied: `{"spec":` + spec + `}`}
		return encode(b, map[string]any{"apiVersion": w.APIVersion, "kind": w.Kind, "metadata": w.ObjectMeta, "spec": json.RawMessage(spec)})
	}
	req := lowering(b).AdmissionRequest
	req.Object.Raw, req.OldObject.Raw, req.DryRun = object(2), object(8), new(true)
	body := encode(b, admissionv1.AdmissionReview{Request: &req})

	h, _ := testHandler(ModeKeep, underHPA)
	b.Run("answer", func(b *testing.B) {
		for b.Loop() {
			r, w := httptest.NewRequest(http.MethodPost, Path, bytes.NewReader(body)), httptest.NewRecorder()
			r.Header.Set("Content-Type", "application/json")
			h.ServeHTTP(w, r)
			if !bytes.Contains(w.Body.Bytes(), []byte("JSONPatch")) {
				b.Fatal(w.Body)
			}
		}
	})
	b.Run("decode", func(b *testing.B) {
		for b.Loop() {
			if err := json.Unmarshal(body, new(any)); err != nil {
				b.Fatal(err)
			}
		}
	})
}
