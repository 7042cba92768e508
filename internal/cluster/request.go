package cluster

import (
	"context"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
)

// get starts a read. It is tried four times, a second apart, while the API server is unavailable.
func (c *Client) get(path ...string) *rest.Request {
	return c.REST.Get().MaxRetries(3).AbsPath(path...)
}

// Ping fails if the API server does not answer, or does not accept the credentials. Every later request would only
// wait as long to say the same.
func (c *Client) Ping(ctx context.Context) error {
	if err := c.get("/version").Do(ctx).Error(); err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		return fmt.Errorf("reading the cluster at %s: %w", c.Host, err)
	}
	return nil
}

// retryUnavailable has client-go retry a read that a load balancer could not pass on. It retries only an answer
// that has Retry-After.
type retryUnavailable struct{ next http.RoundTripper }

func (t retryUnavailable) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(r)
	if err == nil && r.Method == http.MethodGet && response.Header.Get("Retry-After") == "" &&
		response.StatusCode >= http.StatusBadGateway && response.StatusCode <= http.StatusGatewayTimeout {
		response.Header.Set("Retry-After", "1")
	}
	return response, err
}
