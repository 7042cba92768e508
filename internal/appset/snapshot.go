package appset

import (
	"errors"
	"fmt"

	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

// snapshot is what a worker is given of the repos, since it reads no file itself. What it lacks reads as empty, and is
// noted, so that the next try can have it.
type snapshot struct {
	// Repos is keyed by repoKey.
	Repos   map[string]*repoCopy
	missing []need
}

// need is a repo's list of files, or with Name one file's text.
type need struct{ URL, Revision, Name string }

func (n need) repoKey() string { return n.Revision + " " + n.URL }

type repoCopy struct {
	Names []string
	Texts map[string][]byte
	// Failures has the index of the caller's error for a file, or under "" for the whole repo.
	Failures map[string]inputError

	at                  need
	of                  *snapshot
	fileIndex, dirIndex *pathIndex
}

// inputError stands, in a worker, for an error that stays with its caller.
type inputError int

func (inputError) Error() string { return "the repo could not be read" }

func (s *snapshot) open(url, revision string) (*repoCopy, error) {
	at := need{URL: url, Revision: revision}
	repo := s.Repos[at.repoKey()]
	if repo == nil {
		repo, s.missing = &repoCopy{}, append(s.missing, at)
		s.Repos[at.repoKey()] = repo
	}
	if err, failed := repo.Failures[""]; failed {
		return nil, err
	}
	repo.at, repo.of = at, s
	return repo, nil
}

func (r *repoCopy) files() *pathIndex {
	if r.fileIndex == nil {
		r.fileIndex = newPathIndex(r.Names)
	}
	return r.fileIndex
}

func (r *repoCopy) dirs() *pathIndex {
	if r.dirIndex == nil {
		r.dirIndex = newPathIndex(directories(r.Names))
	}
	return r.dirIndex
}

func (r *repoCopy) read(name string) ([]byte, error) {
	if err, failed := r.Failures[name]; failed {
		return nil, err
	}
	if _, ok := r.Texts[name]; !ok {
		r.Texts[name] = []byte("[]")
		r.of.missing = append(r.of.missing, need{r.at.URL, r.at.Revision, name})
	}
	return r.Texts[name], nil
}

var errInputSize = fmt.Errorf("%w of %d MiB of files for one ApplicationSet: narrow its patterns", manifest.ErrLimit, manifest.MaxBytes>>20)

// supplier fills a snapshot from the caller's repos.
type supplier struct {
	snapshot
	open   func(repoURL, revision string) (Repo, error)
	opened map[string]Repo
	errs   []error
	bytes  int
}

func (s *supplier) supply(n need) error {
	key := n.repoKey()
	var err error
	if n.Name == "" {
		s.Repos[key] = &repoCopy{Texts: map[string][]byte{}, Failures: map[string]inputError{}}
		if s.opened[key], err = s.open(n.URL, n.Revision); err == nil {
			s.Repos[key].Names, err = s.opened[key].Files()
		}
		for _, name := range s.Repos[key].Names {
			s.bytes += len(name)
		}
	} else {
		s.Repos[key].Texts[n.Name], err = s.opened[key].ReadFile(n.Name)
		s.bytes += len(s.Repos[key].Texts[n.Name])
	}
	if s.bytes > manifest.MaxBytes || errors.Is(err, manifest.ErrLimit) {
		return errInputSize
	}
	if err != nil {
		s.Repos[key].Failures[n.Name], s.errs = inputError(len(s.errs)), append(s.errs, err)
	}
	return nil
}
