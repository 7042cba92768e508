package apps

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hpa-handover/hpa-handover/internal/appset"
)

// expand finds the Applications of an ApplicationSet.
func (l *Loader) expand(ctx context.Context, set *App) {
	open := func(url, revision string) (appset.Repo, error) { return l.generatorRepo(ctx, set, url, revision) }
	r := appset.Expand(ctx, set.Object, appset.Inputs{Clusters: set.Clusters, Open: open})
	for _, obj := range r.Apps {
		set.Found = append(set.Found, Located{obj, set.At})
	}
	set.Guessed = map[*unstructured.Unstructured]bool{}
	for _, obj := range r.Guessed {
		set.Found, set.Guessed[obj] = append(set.Found, Located{obj, set.At}), true
	}
	for _, err := range r.Errs {
		set.skipFor(err)
	}
	if set.ClustersAssumed = r.Assumed != ""; set.ClustersAssumed {
		set.note(r.Assumed)
	}
}
