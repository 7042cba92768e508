package apps

import (
	"context"

	"github.com/hpa-handover/hpa-handover/internal/appset"
)

// expand finds the Applications of an ApplicationSet.
func (l *Loader) expand(ctx context.Context, set *rendering) {
	open := func(url, revision string) (appset.Repo, error) { return l.generatorRepo(ctx, set, url, revision) }
	r := appset.Expand(ctx, set.Object, appset.Inputs{Clusters: set.instance.Clusters, Open: open})
	for _, obj := range r.Apps {
		set.Found = append(set.Found, Found{Located: Located{obj, set.At}})
	}
	for _, obj := range r.Guessed {
		set.Found = append(set.Found, Found{Located: Located{obj, set.At}, Guessed: true})
	}
	set.Errs = r.Errs
	set.ClustersAssumed = r.Assumed != ""
	if set.ClustersAssumed {
		set.note(r.Assumed)
	}
}
