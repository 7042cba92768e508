package webhook

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/deployer"
	"github.com/hpa-handover/hpa-handover/internal/guard"
	"github.com/hpa-handover/hpa-handover/internal/webhook/live"
	"github.com/hpa-handover/hpa-handover/transform"
)

// facts are all that a replica keeps of each workload. Their size does not depend on the workload's.
type facts struct {
	uid        types.UID
	generation int64
	// marks is a hash of the record and of who owns the count.
	marks     uint64
	attention guard.Attention
}

func readFacts(_ transform.Ref, meta *metav1.ObjectMeta) (facts, bool) {
	w := claim.Workload{ObjectMeta: *meta}
	if metav1.GetControllerOfNoCopy(meta) != nil && !w.Labelled() {
		return facts{}, false
	}
	claims := claimsOf(w.Marks())
	return facts{uid: meta.UID, generation: meta.Generation, marks: hashOf(claims), attention: guard.AttentionOf(claims)}, true
}

func claimsOf(marks claim.Marks) claim.Claims {
	var w claim.Workload
	w.Annotations, w.ManagedFields = map[string]string{claim.RecordAnnotation: marks.Annotation}, marks.ManagedFields
	// Only last-applied can be corrupt, and it is left out.
	claims, _ := claim.ReadWith(&w, deployer.Table{})
	return claims
}

var seed = maphash.MakeSeed()

func hashOf(claims claim.Claims) uint64 {
	owners := slices.SortedFunc(slices.Values(claims.Owners), func(a, b claim.Owner) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	// A deployer that repeats itself may move the time of the release.
	claims.Record.Release = 0
	return maphash.String(seed, fmt.Sprint(claims.Record, owners))
}

// attentions gives the reconciler its part of the facts.
type attentions struct{ workloads *live.Workloads[facts] }

func (a attentions) Attention(workload transform.Ref) guard.Attention {
	f, _ := a.workloads.Get(workload)
	return f.attention
}

func (a attentions) Each(visit func(transform.Ref, guard.Attention)) {
	for workload, f := range a.workloads.All() {
		visit(workload, f.attention)
	}
}
