// Package budget bounds the bytes of the reviews that are being answered.
//
// A review takes several times its size in memory, and any tenant can send large ones with dry runs. So reviews wait
// their turn, in lanes by size: a flood of large ones delays only other large ones.
package budget

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

const (
	// small is enough for the review of an ordinary workload, which holds the workload twice.
	small = 64 << 10

	// readTimeout is how long a sender may take over the body, so that a slow one cannot keep its turn.
	readTimeout = 2 * time.Second
	// defaultTimeout is the timeoutSeconds of deploy/guard/webhook.
	defaultTimeout = 3 * time.Second
)

var shed = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "hpa_handover_reviews_shed_total",
	Help: "Reviews that got no answer because too many of their size came at once. The failure policy decided them.",
}, []string{"size"})

type limiter struct {
	next  http.Handler
	lanes []*lane
}

// Limit lets next answer only so many bytes of reviews at once. A review that cannot get its turn in time gets the
// status 503, which leaves the write to the failure policy. The server must be set up with [Configure].
func Limit(next http.Handler) http.Handler {
	return &limiter{next: next, lanes: []*lane{
		newLane("small", small, 4<<20, 512),
		newLane("medium", 512<<10, 2<<20, 128),
		newLane("large", unbounded, 5<<20, 128),
	}}
}

// Configure turns HTTP/2 off. There, the unread body of a review that waits uses up the window of the whole
// connection, and stalls every other review. The API server itself asks for HTTP/1.1, but for a URL on localhost:
// https://github.com/kubernetes/apiserver/blob/v0.34.2/pkg/util/webhook/client.go
func Configure(config *tls.Config) { config.NextProtos = []string{"http/1.1"} }

func (l *limiter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	size := r.ContentLength
	if size < 0 {
		size = unbounded
	}
	// A small body costs about as much as its connection. Read first, it holds no turn while it is on its way.
	if size <= small {
		body := make([]byte, size)
		if _, err := io.ReadFull(r.Body, body); err != nil {
			http.Error(w, "the review is shorter than its Content-Length", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	lane := l.lanes[slices.IndexFunc(l.lanes, func(lane *lane) bool { return size <= lane.largest })]
	if !lane.tryEnter(size) && !wait(r, lane, size) {
		lane.shed.Inc()
		// With Retry-After, the API server would send the review again.
		http.Error(w, "hpa-handover is answering too many reviews of this size", http.StatusServiceUnavailable)
		return
	}
	defer lane.leave(size)
	if size > small {
		// The server lifts the deadline at the end of the body. The error is for a writer with no connection.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(max(readTimeout, Timeout(r)/3)))
	}
	l.next.ServeHTTP(w, r)
}

// wait leaves a third of the API server's time for the answer. It needs a limit of its own, because net/http does not
// see a client leave while its body is unread.
func wait(r *http.Request, lane *lane, size int64) bool {
	ctx, cancel := context.WithTimeout(r.Context(), Timeout(r)*2/3)
	defer cancel()
	return lane.enter(ctx, size)
}

// Timeout returns how long the API server waits. A configuration can ask for at most 30 s.
func Timeout(r *http.Request) time.Duration {
	timeout, err := time.ParseDuration(r.URL.Query().Get("timeout"))
	if err != nil {
		return defaultTimeout
	}
	return min(timeout, 30*time.Second)
}
