package clearing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/transform"
)

const (
	// DefaultPatience outlasts an API server's restart behind a load balancer, and ends well before the Job's
	// deadline, which would delete the pod together with its message.
	DefaultPatience = 20 * time.Second
	// An attempt is cut short so that dropped packets leave time for another.
	attemptTimeout = 10 * time.Second
	// Every write to a workload's status is a conflict too, so a rollout under a busy HPA brings many.
	maxConflicts = 50
)

// retriesExhausted is a retryable fault that lasted for longer than Patience.
type retriesExhausted struct{ error }

func (e retriesExhausted) Unwrap() error { return e.error }

func (c *Clearer) retry(ctx context.Context, attempt func(context.Context) error) error {
	var last error
	pauses := &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: 2 * time.Second}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		last = retry.RetryOnConflict(wait.Backoff{Steps: maxConflicts, Duration: 5 * time.Millisecond, Factor: 1.07, Jitter: 1}, func() error {
			ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
			defer cancel()
			return attempt(ctx)
		})
		if !c.retryable(last) {
			return struct{}{}, backoff.Permanent(last)
		}
		if seconds, ok := apierrors.SuggestsClientDelay(last); ok && seconds > 0 {
			return struct{}{}, backoff.RetryAfter(seconds)
		}
		return struct{}{}, last
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(cmp.Or(c.Patience, DefaultPatience)))
	if err != nil && ctx.Err() == nil && c.retryable(last) {
		return retriesExhausted{last}
	}
	return err
}

func (c *Clearer) retryable(err error) bool {
	code := statusCode(err)
	return code == http.StatusTooManyRequests || code >= http.StatusInternalServerError || unreachable(err) ||
		c.InHook && (code == http.StatusForbidden || code == http.StatusUnauthorized)
}

func statusCode(err error) int {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return int(status.Status().Code)
	}
	return 0
}

func unreachable(err error) bool {
	return errors.As(err, new(*url.Error)) || errors.As(err, new(*net.OpError)) ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, io.ErrUnexpectedEOF)
}

// explain adds what to do. In the hook, this text is all that Argo CD shows.
func (c *Clearer) explain(ref transform.Ref, err error) error {
	var advice string
	switch code := statusCode(err); {
	case errors.Is(err, context.Canceled):
		advice = "run it again: clearing twice does no harm"
	case errors.As(err, new(claim.CorruptError)):
		advice = fmt.Sprintf("remove it, then sync again: kubectl annotate %s %s-", kubectlName(ref), claim.LastApplied)
	case code == http.StatusForbidden && c.InHook:
		advice = "grant the Job's account get and patch on the workloads and get on Jobs, or exempt it from the admission policy that refused it"
	case code == http.StatusForbidden:
		advice = "clearing needs get and patch on the workload"
	case code == http.StatusUnauthorized:
		advice = "the API server does not accept these credentials; renew them"
	case code == http.StatusNotFound:
		advice = fmt.Sprintf("that answer is not the API server's; check for a proxy or a service mesh in the way to %s", c.Client.Host)
	case code == http.StatusConflict:
		advice = fmt.Sprintf("something changed it during each of %d tries; try again, or pause what keeps writing to it", maxConflicts)
	case unreachable(err) && c.InHook:
		advice = fmt.Sprintf(`the API server at %s cannot be reached; if this namespace denies egress, set the plugin parameter networkPolicy to "true"`, c.Client.Host)
	case unreachable(err):
		advice = fmt.Sprintf("the API server at %s cannot be reached; check the context and the network", c.Client.Host)
	case c.retryable(err):
		advice = "the API server, or an admission webhook, is failing or overloaded; try again when it has recovered"
	default:
		advice = "remove the cause, then try again"
	}
	return fmt.Errorf("%s: %w; %s", ref, err, advice)
}
