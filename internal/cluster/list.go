package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// DefaultPageSize is kubectl's.
const DefaultPageSize = 500

// Query selects the objects of a list.
type Query struct {
	// Namespace is empty for all of them.
	Namespace string
	// Selector is a label selector.
	Selector string
	// PageSize is how many objects one request asks for. Zero asks for all at once.
	PageSize int64
}

// List hands each page of a list to visit, in order, while it fetches the next. So memory holds two pages, however
// large the cluster is.
//
// The API server leaves apiVersion and kind off the items of a built-in kind.
func List[T any](ctx context.Context, c *Client, resource Resource, q Query, visit func(page []T) error) error {
	var visiting errgroup.Group
	for token := ""; ; {
		request := c.get(resource.Path(q.Namespace))
		for name, value := range map[string]string{"labelSelector": q.Selector, "continue": token, "limit": strconv.FormatInt(q.PageSize, 10)} {
			if value != "" {
				request.Param(name, value)
			}
		}
		var page struct {
			Metadata metav1.ListMeta `json:"metadata"`
			Items    []T             `json:"items"`
		}
		err := Into(ctx, request, &page)
		// Once etcd has compacted the list's snapshot, the server offers a token for the rest as it is now.
		if fresh := continuation(err); fresh != "" && fresh != token {
			token = fresh
			continue
		}
		if err := cmp.Or(visiting.Wait(), err); err != nil {
			return err
		}
		token = page.Metadata.Continue
		if token == "" {
			return visit(page.Items)
		}
		visiting.Go(func() error { return visit(page.Items) })
	}
}

func continuation(err error) string {
	var status apierrors.APIStatus
	if apierrors.IsResourceExpired(err) && errors.As(err, &status) {
		return status.Status().Continue
	}
	return ""
}

// IgnoreAbsent drops the API server's own answer that there is no such object. A 404 from a proxy in the way says
// nothing of the object, and stays an error.
func IgnoreAbsent(err error) error {
	if apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) {
		return nil
	}
	return err
}

// Get returns an object's JSON, or nil if the API server says that there is none.
func (c *Client) Get(ctx context.Context, resource Resource, namespace, name string) (json.RawMessage, error) {
	var obj json.RawMessage
	err := Into(ctx, c.get(resource.Path(namespace), name), &obj)
	return obj, IgnoreAbsent(err)
}

// Read decodes an object. It returns false if the API server says that there is no such object, or no such kind.
func (c *Client) Read(ctx context.Context, kind schema.GroupKind, namespace, name string, into any) (found bool, err error) {
	resource, served, err := c.Find(ctx, kind)
	if err != nil || !served {
		return false, err
	}
	text, err := c.Get(ctx, resource, namespace, name)
	if err != nil || text == nil {
		return false, err
	}
	return true, json.Unmarshal(text, into)
}
