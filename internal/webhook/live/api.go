package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	kjson "sigs.k8s.io/json"
)

// api reads JSON from the API server, and holds one object at a time.
type api struct{ client rest.Interface }

const (
	wholeObjects = "application/json"
	metadataOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

	// pageSize bounds what the API server holds. We hold one item of a page.
	pageSize = 500

	getTimeout = 10 * time.Second
	// pageTimeout is twice the API server's own limit for a request.
	pageTimeout = 2 * time.Minute
	// watchTimeout is how long the API server keeps a watch open.
	watchTimeout = 10 * time.Minute
)

func versionPath(version schema.GroupVersion) string {
	if version.Group == "" {
		return path.Join("/api", version.Version)
	}
	return path.Join("/apis", version.Group, version.Version)
}

// collectionPath is that of all namespaces if the namespace is empty.
func collectionPath(resource schema.GroupVersionResource, namespace string) string {
	if namespace == "" {
		return path.Join(versionPath(resource.GroupVersion()), resource.Resource)
	}
	return path.Join(versionPath(resource.GroupVersion()), "namespaces", namespace, resource.Resource)
}

// request is not retried. The API server answers 429 for a kind whose conversion webhook is down, and client-go
// would wait through ten of those.
func (a api) request(accept string, segments ...string) *rest.Request {
	return a.client.Get().AbsPath(segments...).SetHeader("Accept", accept).MaxRetries(0)
}

func (a api) get(ctx context.Context, into any, segments ...string) error {
	ctx, cancel := context.WithTimeout(ctx, getTimeout)
	defer cancel()
	body, err := a.request(wholeObjects, segments...).Stream(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	return json.NewDecoder(body).Decode(into)
}

// query names the objects of a list.
type query struct {
	resource                    schema.GroupVersionResource
	namespace, selector, accept string
}

// list hands over each item as it arrives, and returns the resourceVersion to watch from.
func list[T any](ctx context.Context, a api, q query, visit func(*T)) (string, error) {
	var page metav1.ListMeta
	for {
		request := a.request(q.accept, collectionPath(q.resource, q.namespace)).Param("limit", strconv.Itoa(pageSize))
		if q.selector != "" {
			request.Param("labelSelector", q.selector)
		}
		if page.Continue != "" {
			request.Param("continue", page.Continue)
		}
		var err error
		page, err = readPage(ctx, request, visit)
		if err != nil || page.Continue == "" {
			return page.ResourceVersion, err
		}
	}
}

func readPage[T any](ctx context.Context, request *rest.Request, visit func(*T)) (metav1.ListMeta, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	var page metav1.ListMeta
	body, err := request.Stream(ctx)
	if err != nil {
		return page, err
	}
	defer body.Close()
	decoder := kjson.NewDecoderCaseSensitivePreserveInts(body)
	err = eachField(decoder, func(name string) error {
		switch name {
		case "metadata":
			return decoder.Decode(&page)
		case "items":
			return eachItem(decoder, visit)
		}
		return decoder.Decode(new(json.RawMessage))
	})
	if err == nil && page.ResourceVersion == "" {
		// Taken for an empty list, it would say that every object is gone.
		return page, errors.New("the answer is not a list from the API server; check for a proxy in the way")
	}
	return page, err
}

// eachField reads an object. read must take the field's value from the decoder.
func eachField(decoder kjson.Decoder, read func(name string) error) error {
	open, err := decoder.Token()
	if err != nil {
		return err
	}
	if open != json.Delim('{') {
		return errors.New("the JSON is not an object")
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		name, _ := key.(string)
		if err := read(name); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

// eachItem reads an array, or null.
func eachItem[T any](decoder kjson.Decoder, visit func(*T)) error {
	open, err := decoder.Token()
	if err != nil || open == nil {
		return err
	}
	for decoder.More() {
		item := new(T)
		if err := decoder.Decode(item); err != nil {
			return err
		}
		visit(item)
	}
	_, err = decoder.Token()
	return err
}

// errMustList ends a watch that cannot be resumed.
var errMustList = errors.New("the API server ended the watch")

func mustList(status *metav1.Status) error {
	return fmt.Errorf("%w: %w", errMustList, &apierrors.StatusError{ErrStatus: *status})
}

// watch hands over each event's object, bookmarks too. It returns nil when the connection ends.
func (a api) watch(ctx context.Context, resource schema.GroupVersionResource, from string, opened func(), visit func(watch.EventType, []byte) error) error {
	body, err := a.request(wholeObjects, collectionPath(resource, "")).
		Param("watch", "true").
		Param("allowWatchBookmarks", "true").
		Param("resourceVersion", from).
		Param("timeoutSeconds", strconv.Itoa(int(watchTimeout.Seconds()))).
		Stream(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	opened()
	decoder := json.NewDecoder(body)
	for {
		var event metav1.WatchEvent
		err := decoder.Decode(&event)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if watch.EventType(event.Type) == watch.Error {
			var status metav1.Status
			err := json.Unmarshal(event.Object.Raw, &status)
			return errors.Join(mustList(&status), err)
		}
		if err := visit(watch.EventType(event.Type), event.Object.Raw); err != nil {
			return fmt.Errorf("%w: %w", errMustList, err)
		}
	}
}
