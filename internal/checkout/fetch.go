package checkout

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// prepareFetch gives a partial clone a temporary object folder, so that a fetch leaves the clone unchanged.
func (r *Repo) prepareFetch() (err error) {
	// Git exits with 1 if no key matches.
	out, _ := git(r.ctx, r.dir, "config", "--get-regexp", `^(remote\..*\.promisor|extensions\.partialclone)$`)
	for line := range strings.Lines(string(out)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if remote, ok := strings.CutPrefix(key, "remote."); !ok {
			r.promisor = value
		} else if value == "true" && r.promisor == "" {
			r.promisor = strings.TrimSuffix(remote, ".promisor")
		}
	}
	if r.promisor == "" {
		return nil
	}
	if r.fetched, err = r.scratch(); err != nil {
		return err
	}
	for _, dir := range []string{"info", "pack"} {
		if err := os.Mkdir(filepath.Join(r.fetched, dir), 0o700); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(r.fetched, "info", "alternates"), []byte(filepath.Join(r.gitDir, "objects")+"\n"), 0o600)
}

// fetch gets in one request the files of a commit that a partial clone lacks: those that differ from the ones checked
// out. It leaves out what a sparse checkout hides. A treeless clone needs a request for the folders first.
func (r *Repo) fetch(commit string) error {
	if r.promisor == "" {
		return nil
	}
	for range 2 {
		wanted, err := r.lacks(commit)
		if err != nil || len(wanted) == 0 {
			return err
		}
		// These are the arguments of fetch_objects in Git's promisor-remote.c, and those that turn maintenance off.
		cmd := r.command("-c", "fetch.negotiationAlgorithm=noop", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "fetch.writeCommitGraph=false",
			"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin", "--", r.promisor)
		cmd.Stdin = strings.NewReader(strings.Join(wanted, "\n") + "\n")
		if _, err := output(cmd, "fetch", r.dir); err != nil {
			return fmt.Errorf("the partial clone lacks files of commit %.12s; let it reach its remote, or clone without --filter: %w", commit, err)
		}
	}
	_, err := r.lacks(commit)
	return err
}

// lacks returns the objects of a commit that are to be fetched, and records those that are not.
func (r *Repo) lacks(commit string) (ids []string, err error) {
	out, err := output(r.command("rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", commit), "rev-list", r.dir)
	for line := range strings.Lines(string(out)) {
		if id, ok := strings.CutPrefix(strings.TrimSpace(line), "?"); ok && !r.missing[id] {
			ids = append(ids, id)
		}
	}
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	entries, err := readIndex(r.ctx, r.dir)
	hidden := map[string]bool{}
	for _, e := range entries {
		hidden[e.id] = hidden[e.id] || e.skipped
	}
	return slices.DeleteFunc(ids, func(id string) bool {
		r.missing[id] = hidden[id]
		return hidden[id]
	}), err
}
