package discover

import (
	"fmt"
	"path"
	"slices"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/checkout"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/render/repo"
)

type absentFile struct {
	home repo.Root
	name string
}

// listAbsent returns what Git tracks and the search could not read, because any of it may hold Applications. It
// leaves out what an app has failed for, and what is listed already. when opens each message.
func (g *ground) listAbsent(inv *Inventory, listed map[absentFile]bool, when string) (skipped []finding.Skipped) {
	for _, t := range g.trees {
		for _, a := range inv.Apps {
			if absent := a.Absent(); absent != nil && a.Selected {
				listed[absentFile{t.Home, absent.Name}] = true
			}
		}
		paths := nameSet{}
		for _, p := range g.layout.paths {
			paths[p.name] = paths[p.name] || p.home == t.Home
		}
		// A sparse checkout hides many files, and they get one entry.
		hidden := map[finding.Reason][]*checkout.AbsentError{}
		for _, absent := range t.Absent() {
			isData := slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(absent.Name))
			if listed[absentFile{t.Home, absent.Name}] || g.layout.excluded.Has(absent.Name) || !isData && absent.Cause != checkout.Submodule {
				continue
			}
			listed[absentFile{t.Home, absent.Name}] = true
			reason := reasonFor(absent, paths)
			if absent.Cause == checkout.Sparse {
				hidden[reason] = append(hidden[reason], absent)
			} else {
				skipped = append(skipped, skipAbsent(apps.Place{Tree: t, Name: absent.Name}, reason, when+absent.Error(), absent))
			}
		}
		for reason, files := range hidden {
			message := when + files[0].Error()
			if len(files) > 1 {
				message += fmt.Sprintf(", with %d more", len(files)-1)
			}
			skipped = append(skipped, skipAbsent(apps.Place{Tree: t, Name: "."}, reason, message, files[0]))
		}
	}
	return skipped
}

// reasonFor fails the check for what the user asked about. Most submodules, and most JSON in LFS, are no manifests.
func reasonFor(absent *checkout.AbsentError, paths nameSet) finding.Reason {
	unlikely := absent.Cause == checkout.Submodule || absent.Cause == checkout.LFS && path.Ext(absent.Name) == ".json"
	if paths[absent.Name] || !unlikely && below(absent.Name, paths) {
		return finding.Failed
	}
	return finding.RepoNotSupplied
}

func skipAbsent(at apps.Place, reason finding.Reason, message string, absent *checkout.AbsentError) finding.Skipped {
	return finding.Skipped{File: at.File(), Reason: reason, Message: message + "; it may hold Applications", Fix: absent.Fix() + "; or add --exclude"}
}
