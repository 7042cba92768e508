package budget

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"
)

const unbounded = math.MaxInt64

// lane admits reviews up to a size, in the order in which they came.
type lane struct {
	largest int64
	// A review of more than capacity bytes has the lane to itself.
	capacity int64
	inFlight *semaphore.Weighted
	// One that waits holds a connection, whose buffers count towards the memory limit too.
	maxWaiting int64
	waiting    atomic.Int64
	shed       prometheus.Counter
}

func newLane(name string, largest, capacity, maxWaiting int64) *lane {
	return &lane{largest: largest, capacity: capacity, inFlight: semaphore.NewWeighted(capacity), maxWaiting: maxWaiting, shed: shed.WithLabelValues(name)}
}

func (l *lane) tryEnter(size int64) bool { return l.inFlight.TryAcquire(min(size, l.capacity)) }

func (l *lane) enter(ctx context.Context, size int64) bool {
	defer l.waiting.Add(-1)
	return l.waiting.Add(1) <= l.maxWaiting && l.inFlight.Acquire(ctx, min(size, l.capacity)) == nil
}

func (l *lane) leave(size int64) { l.inFlight.Release(min(size, l.capacity)) }
