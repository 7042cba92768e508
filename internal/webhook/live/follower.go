package live

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/hpa-handover/hpa-handover/transform"
)

// feed puts the objects of one kind into a store. Its methods are never called at the same time, but for hasGaps.
type feed interface {
	// list stores each object, and only then removes those that it did not see, so the store is never empty in
	// between. It returns the resourceVersion to watch from.
	list(ctx context.Context, resource schema.GroupVersionResource, progress func()) (string, error)
	// watch stores events until the connection ends, and returns the resourceVersion that it got to.
	watch(ctx context.Context, resource schema.GroupVersionResource, from string, opened func()) (string, error)
	clear()
	// hasGaps reports whether the store left out objects of this kind, and has room for them now.
	hasGaps() bool
}

// follower keeps one kind's feed running, in whichever version is served. While the kind cannot be read, the store
// keeps what it last knew.
type follower struct {
	kind transform.Kind
	feed feed
	// settled is closed once the kind is listed, has failed, or is known not to be served.
	settled chan struct{}
	settle  func()
	// patience is how long a list may bring nothing before the kind counts as failed. The list still goes on.
	patience time.Duration
	// stop ends the running feed, and waits. Only point uses it.
	stop func()

	mutex   sync.RWMutex
	served  schema.GroupVersionResource
	lookup  error
	current bool
	failed  bool
}

const (
	firstDelay = 250 * time.Millisecond
	lastDelay  = 10 * time.Second
	// attempts is how often a request fails in a row before the kind counts as failed.
	attempts = 3
)

func newFollower(kind transform.Kind, feed feed) *follower {
	settled := make(chan struct{})
	return &follower{
		kind:     kind,
		feed:     feed,
		settled:  settled,
		settle:   sync.OnceFunc(func() { close(settled) }),
		patience: 10 * time.Second,
		stop:     func() {},
		lookup:   errors.New("the kind has not been looked up yet"),
	}
}

// resource is empty for a kind that is not served.
func (f *follower) resource() schema.GroupVersionResource {
	resource, _ := f.located()
	return resource
}

// located returns an error if it is not known whether the kind is served.
func (f *follower) located() (schema.GroupVersionResource, error) {
	f.mutex.RLock()
	defer f.mutex.RUnlock()
	return f.served, f.lookup
}

// isCurrent reports whether the store has this kind's objects, and hears of changes.
func (f *follower) isCurrent() bool {
	f.mutex.RLock()
	defer f.mutex.RUnlock()
	return f.current
}

// point takes the result of a discovery. The feed runs until ctx ends.
func (f *follower) point(ctx context.Context, resource schema.GroupVersionResource, err error) {
	before, unknown := f.located()
	if err != nil {
		if before.Empty() && ctx.Err() == nil {
			f.locate(before, err)
			f.fail(err)
		}
		return
	}
	if resource == before && unknown == nil && (resource.Empty() || !f.feed.hasGaps()) {
		return
	}
	f.stop()
	f.locate(resource, nil)
	if resource.Empty() {
		f.feed.clear()
		f.setHealth(false, false)
		unreadableKinds.DeleteLabelValues(f.kind.String())
		f.settle()
		return
	}
	log.Log.Info("Watching a kind", "kind", f.kind.String(), "version", resource.Version)
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { f.run(ctx, resource) })
	f.stop = func() {
		cancel()
		running.Wait()
	}
}

func (f *follower) locate(resource schema.GroupVersionResource, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.served, f.lookup = resource, err
}

func (f *follower) run(ctx context.Context, resource schema.GroupVersionResource) {
	var from string
	failures := 0
	for delay := firstDelay; ; delay = min(2*delay, lastDelay) {
		var opened time.Time
		var err error
		from, err = f.follow(ctx, resource, from, func() {
			opened = time.Now()
			f.succeed()
		})
		if ctx.Err() != nil {
			return
		}
		if !opened.IsZero() {
			failures = 0
			if time.Since(opened) > delay {
				delay = firstDelay
			}
		}
		if err != nil {
			failures++
		}
		if failures >= attempts {
			f.fail(err)
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return
		}
	}
}

// follow lists unless it has a resourceVersion, and then watches. It returns the one to go on from, if there is one.
func (f *follower) follow(ctx context.Context, resource schema.GroupVersionResource, from string, opened func()) (string, error) {
	silence := time.AfterFunc(f.patience, func() { f.fail(fmt.Errorf("the API server has sent nothing for %s", f.patience)) })
	defer silence.Stop()
	if from == "" {
		var err error
		from, err = f.feed.list(ctx, resource, func() { silence.Reset(f.patience) })
		if err != nil {
			return "", err
		}
	}
	// The API server should end the watch first. This is for a connection that died unseen.
	ctx, cancel := context.WithTimeout(ctx, watchTimeout+time.Minute)
	defer cancel()
	from, err := f.feed.watch(ctx, resource, from, func() {
		silence.Stop()
		opened()
	})
	if errors.Is(err, errMustList) || apierrors.IsResourceExpired(err) || apierrors.IsGone(err) || apierrors.IsTimeout(err) {
		return "", err
	}
	return from, err
}

func (f *follower) succeed() {
	if hadFailed := f.setHealth(true, false); hadFailed {
		log.Log.Info("Can read a kind again", "kind", f.kind.String())
	}
	unreadableKinds.WithLabelValues(f.kind.String()).Set(0)
	f.settle()
}

func (f *follower) fail(err error) {
	if hadFailed := f.setHealth(false, true); !hadFailed {
		log.Log.Error(err, "Cannot read a kind, and goes on with the other kinds; check the webhook's ClusterRole, and the conversion webhook of the kind's CRD",
			"kind", f.kind.String())
	}
	unreadableKinds.WithLabelValues(f.kind.String()).Set(1)
	f.settle()
}

func (f *follower) setHealth(current, failed bool) (hadFailed bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	hadFailed = f.failed
	f.current, f.failed = current, failed
	return hadFailed
}
