package apps

import (
	"context"

	"github.com/hpa-handover/hpa-handover/internal/appset"
	"github.com/hpa-handover/hpa-handover/internal/argocd"
)

func (l *Loader) expand(ctx context.Context, set *App) {
	objs, errs := appset.Expand(set.Object, func(url string) (appset.Repo, error) {
		source := argocd.Source{RepoURL: url}
		if p, ok := l.Folder(ctx, source); ok {
			return p.Tree, nil
		}
		return nil, &NotSuppliedError{source}
	})
	for _, obj := range objs {
		set.Found = append(set.Found, Located{obj, set.At})
	}
	for _, err := range errs {
		set.skipFor(err)
	}
}
