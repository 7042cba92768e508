package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/hpa-handover/hpa-handover/internal/guard"
	"github.com/hpa-handover/hpa-handover/internal/webhook/budget"
)

// maxReview holds two objects of the API server's own limit, 3 MiB.
const maxReview = 7 << 20

// ServeHTTP stands in for controller-runtime's, which reads a review four times over, while a release waits.
// It recovers no panic: an error would deny the write, and a dropped connection leaves it to the backstop.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Our own requests get a third of the API server's time, which leaves time to answer without them.
	ctx, cancel := context.WithTimeout(r.Context(), budget.Timeout(r)/3)
	defer cancel()

	var req admission.Request
	var response admission.Response
	err := decodeReview(w, r, &req.AdmissionRequest)
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		response = admission.Errored(http.StatusRequestEntityTooLarge, err)
	case err != nil:
		response = admission.Errored(http.StatusBadRequest, err)
	default:
		response = h.Handle(ctx, req)
	}

	review := admissionv1.AdmissionReview{Response: &response.AdmissionResponse}
	review.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind("AdmissionReview"))
	w.Header().Set("Content-Type", "application/json")
	err = response.Complete(req)
	if err == nil {
		err = json.MarshalWrite(w, review)
	}
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot send the answer to a review")
	}
}

func decodeReview(w http.ResponseWriter, r *http.Request, into *admissionv1.AdmissionRequest) error {
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), maxReview)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxReview)); err != nil {
		return fmt.Errorf("reading the AdmissionReview: %w", err)
	}
	if err := json.Unmarshal(body.Bytes(), &admissionv1.AdmissionReview{Request: into}, guard.FromAPIServer); err != nil {
		return fmt.Errorf("decoding the AdmissionReview: %w", err)
	}
	return nil
}
