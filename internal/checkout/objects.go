package checkout

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/hpa-handover/hpa-handover/internal/render/child"
)

// Repo is the history of a checkout. It is safe for concurrent use, and must be closed.
//
// It reads the objects themselves: git archive would obey export-ignore, and a checkout would run filters and hooks.
type Repo struct {
	ctx  context.Context
	dir  string
	refs func() (refs, error)

	// mu guards the rest, and the snapshots of the repo and its submodules.
	mu *sync.Mutex
	// gitDir is shared by linked work trees. promisor is the remote of a partial clone.
	gitDir, promisor string
	// fetched is a temporary object folder for what a partial clone lacks, and missing is what was not fetched.
	fetched    string
	missing    map[string]bool
	requests   io.Writer
	replies    *bufio.Reader
	submodules map[string]*Repo
	snapshots  map[string]*Snapshot
	closers    []func()
}

// Open asks Git nothing yet. ctx ends the repo's processes.
func Open(ctx context.Context, dir string) *Repo {
	r := &Repo{ctx: ctx, dir: dir, mu: new(sync.Mutex), missing: map[string]bool{}, submodules: map[string]*Repo{}, snapshots: map[string]*Snapshot{}}
	r.refs = sync.OnceValues(r.readRefs)
	return r
}

// Close ends Git, and removes the files of the repo's snapshots.
func (r *Repo) Close() {
	for _, submodule := range r.submodules {
		submodule.Close()
	}
	for i := len(r.closers) - 1; i >= 0; i-- {
		r.closers[i]()
	}
	r.closers = nil
}

func (r *Repo) scratch() (string, error) {
	dir, remove, err := child.Scratch()
	if err == nil {
		r.closers = append(r.closers, remove)
	}
	return dir, err
}

func (r *Repo) command(args ...string) *exec.Cmd {
	cmd := command(r.ctx, r.dir, args...)
	if r.fetched != "" {
		cmd.Env = append(cmd.Env, "GIT_OBJECT_DIRECTORY="+r.fetched)
	}
	return cmd
}

// start runs one git cat-file for all of the repo's revisions.
func (r *Repo) start() error {
	if r.replies != nil {
		return nil
	}
	out, err := git(r.ctx, r.dir, "rev-parse", "--git-common-dir")
	if err != nil {
		return err
	}
	r.gitDir = strings.TrimSuffix(string(out), "\n")
	if !filepath.IsAbs(r.gitDir) {
		r.gitDir = filepath.Join(r.dir, r.gitDir)
	}
	if err := r.prepareFetch(); err != nil {
		return err
	}
	cmd := r.command("cat-file", "--batch")
	requests, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	replies, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	r.requests, r.replies = requests, bufio.NewReader(replies)
	r.closers = append(r.closers, func() {
		_, _ = requests.Close(), replies.Close()
		_ = cmd.Wait()
	})
	return nil
}

var errMissing = errors.New("the clone lacks the object")

// read gives use the content of an object.
func (r *Repo) read(id string, use func(content io.Reader, size int64) error) error {
	if r.missing[id] {
		return errMissing
	}
	_, err := io.WriteString(r.requests, id+"\n")
	if err != nil {
		return fmt.Errorf("git cat-file in %s has ended: %w", r.dir, err)
	}
	header, err := r.replies.ReadString('\n')
	if err != nil {
		return fmt.Errorf("git cat-file in %s has ended: %w", r.dir, err)
	}
	size, err := strconv.ParseInt(header[strings.LastIndex(header, " ")+1:len(header)-1], 10, 64)
	if err != nil {
		return errMissing
	}
	content := &io.LimitedReader{R: r.replies, N: size}
	err = use(content, size)
	// A newline follows. If Git ended early, this fails.
	_, ended := r.replies.Discard(int(content.N) + 1)
	return errors.Join(err, ended)
}

// readFile is read, but takes the content of an LFS pointer from the local store, if it is there.
func (r *Repo) readFile(id string, use func(io.Reader) error) error {
	return r.read(id, func(content io.Reader, size int64) error {
		if size > MaxPointer {
			return use(content)
		}
		data := make([]byte, size)
		if _, err := io.ReadFull(content, data); err != nil {
			return err
		}
		if match := lfsPointer.FindSubmatch(data); match != nil && len(match[1]) > 4 {
			oid := string(match[1])
			if file, err := os.Open(filepath.Join(r.gitDir, "lfs", "objects", oid[:2], oid[2:4], oid)); err == nil {
				defer file.Close()
				return use(file)
			}
		}
		return use(bytes.NewReader(data))
	})
}
