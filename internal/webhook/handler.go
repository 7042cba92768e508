package webhook

import (
	"context"
	"errors"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/hpa-handover/hpa-handover/internal/guard"
	"github.com/hpa-handover/hpa-handover/internal/webhook/live"
	"github.com/hpa-handover/hpa-handover/transform"
)

// cluster is what the rule needs to know beside the review. [live.Cluster] describes the methods.
type cluster interface {
	Cached(workload transform.Ref) live.Scaling
	Count(ctx context.Context, deployment transform.Ref) int64
}

type handler struct {
	mode      Mode
	deployers Deployers
	cluster   cluster
	reporter  *reporter
	attempts  *attempts
}

func newHandler(o Options, c cluster, r *reporter) *handler {
	return &handler{mode: o.Mode, deployers: o.Deployers, cluster: c, reporter: r, attempts: newAttempts()}
}

func (h *handler) webhook() http.Handler {
	// A recovered panic would deny the write. A dropped connection leaves it to the failure policy.
	hook := &admission.Webhook{Handler: h, RecoverPanic: new(false)}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The API server says how long it waits. Our own requests get a third, which leaves time to answer without them.
		timeout, err := time.ParseDuration(r.URL.Query().Get("timeout"))
		if err != nil {
			timeout = 3 * time.Second
		}
		ctx, cancel := context.WithTimeout(r.Context(), timeout/3)
		defer cancel()
		hook.ServeHTTP(w, r.WithContext(ctx))
	})
}

// Handle answers one review.
func (h *handler) Handle(ctx context.Context, req admission.Request) admission.Response {
	if req.UID == "" {
		return admission.Errored(http.StatusBadRequest, errors.New("the AdmissionReview has no request.uid"))
	}
	_, isWorkload := transform.WorkloadKind(transform.Ref{Group: req.Kind.Group, Kind: req.Kind.Kind})
	if !isWorkload || req.SubResource != "" || req.Operation != admissionv1.Create && req.Operation != admissionv1.Update {
		return admission.Allowed("")
	}
	response, err := h.answer(ctx, &req.AdmissionRequest)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot read the write, so it goes through unchanged")
		return admission.Allowed("")
	}
	return response
}

func (h *handler) answer(ctx context.Context, req *admissionv1.AdmissionRequest) (admission.Response, error) {
	response := admission.Allowed("")
	r, err := readReview(req)
	if err != nil {
		return response, err
	}
	deployer, byArgo := h.deployers.identify(r)
	if !deployer || !r.releases() {
		return response, nil
	}
	asked := r.write(byArgo)
	if ref, ok := transform.ReadWorkloadRef(r.next.manifest(), r.ref.Namespace); ok && asked.Creates {
		asked.Referenced = h.cluster.Count(ctx, ref.Deployment)
	}
	scaling := h.cluster.Cached(r.ref)
	d := guard.Webhook(scaled(asked, scaling))
	if d.Reason == "" {
		return response, nil
	}

	earlier, isRetry := h.attempts.earlier(r)
	if isRetry {
		scaling = earlier
	}
	h.attempts.add(r, scaling)
	w := scaled(asked, scaling)
	if d = guard.Webhook(w); d.Reason == "" {
		return response, nil
	}

	if h.mode == ModeKeep {
		if response.Patches, err = r.patch(w, d, byArgo); err != nil {
			return response, err
		}
	}
	c := change{review: r, asked: w.Asked, Decision: d, scaledBy: scaling.Names}
	if !r.dryRun && !isRetry {
		h.reporter.record(c)
	}
	return response.WithWarnings("hpa-handover " + h.reporter.message(c)), nil
}

func scaled(w guard.Write, s live.Scaling) guard.Write {
	w.Autoscaled = w.Autoscaled || len(s.Names) > 0
	w.LeavesZero, w.Reported = s.LeavesZero, s.Reported
	return w
}
