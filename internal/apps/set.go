package apps

import (
	"context"

	"github.com/hpa-handover/hpa-handover/internal/appset"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
)

func (l *Loader) expand(ctx context.Context, set *App) { l.Expand(ctx, set, nil) }

// Expand renders an ApplicationSet for the given clusters. It returns false if it had to assume which there are.
func (l *Loader) Expand(ctx context.Context, set *App, clusters *appset.Clusters) (certain bool) {
	r := appset.Expand(ctx, set.Object, appset.Inputs{Clusters: clusters, Open: func(url, revision string) (appset.Repo, error) {
		source := argocd.Source{RepoURL: url, TargetRevision: revision}
		if p, ok := l.Folder(ctx, source); ok {
			return p.Tree, nil
		}
		return nil, &NotSuppliedError{source}
	}})
	for _, obj := range r.Apps {
		set.Found = append(set.Found, Located{obj, set.At})
	}
	for _, err := range r.Errs {
		set.skipFor(err)
	}
	if r.Assumed != "" {
		set.Notes = append(set.Notes, r.Assumed)
	}
	return r.Assumed == ""
}
