package guard

import (
	"crypto/sha256"
	"time"
)

// DefaultGrace is how long an autoscaler may take to come, or to go, after a rollout.
const DefaultGrace = 45 * time.Second

// Waited says which waits are over.
type Waited struct {
	// Rollout is set a grace after the rollout has ended. A later sync wave and PruneLast both wait for that end.
	Rollout bool
	// Unscaled is set once nothing has scaled the workload for a grace.
	Unscaled bool
}

// Both reports whether the autoscaler is gone for good.
func (w Waited) Both() bool { return w.Rollout && w.Unscaled }

// Grace is what the reconciler has seen of one workload. The zero value has seen nothing.
type Grace struct {
	release  [sha256.Size]byte
	progress int64
	// A zero time is something that has not happened.
	progressedAt, endedAt, unscaledAt time.Time
}

// Observe adds a look at the workload.
func (g Grace) Observe(s Stored, rollout Rollout, now time.Time) Grace {
	if release := s.digest(); release != g.release {
		g = Grace{release: release}
	}
	if g.progressedAt.IsZero() || rollout.Progress > g.progress {
		g.progress, g.progressedAt = rollout.Progress, now
	}
	// The end of a rollout stands, though an autoscaler that adds pods makes the workload look busy again.
	if g.endedAt.IsZero() && (rollout.Ended || now.Sub(g.progressedAt) >= rollout.Deadline) {
		g.endedAt = now
	}
	switch {
	case s.Scaled():
		g = g.Scaled()
	case g.unscaledAt.IsZero():
		g.unscaledAt = now
	}
	return g
}

// Scaled notes that an autoscaler was there a moment ago.
func (g Grace) Scaled() Grace {
	g.unscaledAt = time.Time{}
	return g
}

// Waited returns the waits that are over.
func (g Grace) Waited(grace time.Duration, now time.Time) Waited {
	over := func(since time.Time) bool { return !since.IsZero() && now.Sub(since) >= grace }
	return Waited{Rollout: over(g.endedAt), Unscaled: over(g.unscaledAt)}
}
