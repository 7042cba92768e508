package live

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// maxLists is how many lists of one kind [Cluster.Read] has open at once. Each can hold several megabytes.
const maxLists = 4

// turns bounds the open lists of a kind. A namespace gets one at a time, so a tenant cannot take them all.
type turns struct {
	all *semaphore.Weighted

	mutex      sync.Mutex
	namespaces map[string]*queue
}

type queue struct {
	turn    *semaphore.Weighted
	members int
}

func newTurns() *turns {
	return &turns{all: semaphore.NewWeighted(maxLists), namespaces: map[string]*queue{}}
}

func (t *turns) take(ctx context.Context, namespace string) (done func(), err error) {
	q := t.join(namespace)
	if err := q.turn.Acquire(ctx, 1); err != nil {
		t.leave(namespace)
		return nil, err
	}
	if err := t.all.Acquire(ctx, 1); err != nil {
		q.turn.Release(1)
		t.leave(namespace)
		return nil, err
	}
	return func() {
		t.all.Release(1)
		q.turn.Release(1)
		t.leave(namespace)
	}, nil
}

func (t *turns) join(namespace string) *queue {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	q := t.namespaces[namespace]
	if q == nil {
		q = &queue{turn: semaphore.NewWeighted(1)}
		t.namespaces[namespace] = q
	}
	q.members++
	return q
}

func (t *turns) leave(namespace string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	q := t.namespaces[namespace]
	q.members--
	if q.members == 0 {
		delete(t.namespaces, namespace)
	}
}
