package webhook

import (
	"crypto/sha256"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/hpa-handover/hpa-handover/internal/webhook/live"
)

// attempts recognises a write that the API server tries again after a conflict, for which it runs admission again.
//
// A retry is answered from memory, or a busy autoscaler could win the race against every slow answer. It is also
// reported only once. Nothing in a review says that it is a retry: it is the same change, a moment later, to a newer
// version of the workload.
type attempts struct{ recent *cache.LRUExpireCache }

type attempt struct {
	resourceVersion string
	scaling         live.Scaling
}

const (
	retryWindow = time.Second
	maxAttempts = 1024
)

func newAttempts() *attempts { return &attempts{cache.NewLRUExpireCache(maxAttempts)} }

// earlier returns what the last attempt at the same write knew of the autoscalers.
func (a *attempts) earlier(r *review) (live.Scaling, bool) {
	if r.old == nil || r.dryRun {
		return live.Scaling{}, false
	}
	value, _ := a.recent.Get(attemptKey(r))
	last, found := value.(attempt)
	return last.scaling, found && last.resourceVersion != r.old.ResourceVersion
}

func (a *attempts) add(r *review, scaling live.Scaling) {
	if r.old != nil && !r.dryRun {
		a.recent.Add(attemptKey(r), attempt{r.old.ResourceVersion, scaling}, retryWindow)
	}
}

// attemptKey has the live template and owners, which an attempt that was stored changes, and a conflict does not.
func attemptKey(r *review) [sha256.Size]byte {
	return sha256.Sum256(fmt.Append(nil, r.old.UID, r.manager, r.old.claims.Owners, string(r.old.template), string(r.next.spec)))
}
