package discover

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/apps"
)

// scopeLookup leads from a place to the scopes that it concerns, so that many PATHs cost no more than one.
type scopeLookup struct {
	at map[apps.Place]*scope
	// fedBy leads from a build to the scopes whose files it may read.
	fedBy map[apps.Place][]*scope
	// leading has the folders that may yield Applications, and those on the way to a scope.
	leading map[apps.Place]bool
}

// upwards yields a place, and each folder above it.
func upwards(p apps.Place) iter.Seq[apps.Place] {
	return func(yield func(apps.Place) bool) {
		for p.Line = 0; yield(p) && path.Dir(p.Name) != p.Name; {
			p.Name = path.Dir(p.Name)
		}
	}
}

func newScopeLookup(scopes []*scope, indexes map[*apps.Tree]*index) scopeLookup {
	l := scopeLookup{at: map[apps.Place]*scope{}, fedBy: map[apps.Place][]*scope{}, leading: map[apps.Place]bool{}}
	for _, sc := range scopes {
		l.at[sc.Place] = sc
		for p := range upwards(sc.Place) {
			// A build may read any file in its folder.
			l.leading[p] = true
			if p.Name != "." && indexes[p.Tree].builds[p.Name] {
				l.fedBy[p] = append(l.fedBy[p], sc)
			}
		}
	}
	for t, ix := range indexes {
		for i := range ix.files {
			for _, sc := range l.holding(apps.Place{Tree: t, Name: ix.files[i].name}) {
				sc.files = append(sc.files, &ix.files[i])
			}
		}
		argo := ix.where(func(f scanned) bool { return f.argo || f.settings })
		for name := range closure(argo, ix.usedBy) {
			l.leading[apps.Place{Tree: t, Name: name}] = true
		}
		for _, name := range argo {
			for p := range upwards(apps.Place{Tree: t, Name: name}) {
				l.leading[p] = true
			}
		}
	}
	for _, sc := range scopes {
		var names []string
		for _, f := range sc.files {
			names = append(names, f.name)
		}
		for name := range closure(names, indexes[sc.Tree].usedBy) {
			p := apps.Place{Tree: sc.Tree, Name: name}
			l.fedBy[p] = append(l.fedBy[p], sc)
		}
	}
	return l
}

// holding returns the scopes that hold one of the places.
func (l scopeLookup) holding(places ...apps.Place) (scopes []*scope) {
	for _, place := range places {
		for p := range upwards(place) {
			if sc := l.at[p]; sc != nil {
				scopes = append(scopes, sc)
			}
		}
	}
	return scopes
}

// anyWithin reports whether one of the sorted names is dir, or below it.
func anyWithin(names []string, dir string) bool {
	_, isFile := slices.BinarySearch(names, dir)
	i, _ := slices.BinarySearch(names, dir+"/")
	return isFile || dir == "." && len(names) > 0 || i < len(names) && strings.HasPrefix(names[i], dir+"/")
}
