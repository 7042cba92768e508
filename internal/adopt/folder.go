package adopt

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/discover"
	"github.com/hpa-handover/hpa-handover/internal/render/repo"
)

// Folder finds the Applications that are written in a folder, as check does, and calls rewrite for each of their files.
// Nobody has picked these one by one, so what could not be rendered is left alone. It returns a line for each app that
// no file holds.
func (c *Checkouts) Folder(ctx context.Context, dir string, opts Options, rewrite func(name string, opts Options)) (leftAlone []string, err error) {
	found, err := discover.Find(ctx, discover.Options{Paths: []string{dir}, Repos: c.Repos, Source: c.Request})
	if err != nil {
		return nil, err
	}
	defer found.Close()
	root, err := repo.Open(dir)
	if err != nil {
		return nil, err
	}
	for _, a := range found.Head.Apps {
		if a.Object != nil && a.Set == nil && a.At.Line == 0 && root.Holds(a.At.Path()) {
			leftAlone = append(leftAlone, fmt.Sprintf("%s: %s %s: left alone: a template generates it", a.At.File(), a.Object.GetKind(), a.Name))
		}
	}
	for _, skipped := range slices.Concat(found.Head.Skipped, found.Absent) {
		leftAlone = append(leftAlone, fmt.Sprintf("%s: left alone: %s", skipped.File, skipped.Message))
	}
	opts.Loader, opts.onlyRendered = found.Loader, true
	opts.buildOptions = found.Head.Instance.BuildOptions
	files := writtenIn(found.Head)
	for _, file := range slices.SortedFunc(maps.Keys(files), func(a, b apps.Place) int { return strings.Compare(a.Name, b.Name) }) {
		if root.Holds(file.Path()) {
			opts.tree = file.Tree
			rewrite(file.File(), files.options(opts, file))
		}
	}
	return leftAlone, nil
}
