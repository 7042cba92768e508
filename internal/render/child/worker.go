package child

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"

	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

type worker struct {
	*process
	job      string
	requests io.Writer
	replies  *bufio.Reader
}

// pool lets overlapping renders share workers, which spares each the parsing of Kubernetes' OpenAPI schema.
var pool struct {
	sync.Mutex
	users int
	idle  []*worker
}

// KeepWorkers keeps idle workers for reuse until every caller has called release. The last one ends and reaps them:
// in a sidecar, process 1 is the plugin server, which would leave an orphan a zombie.
func KeepWorkers() (release func()) {
	pool.Lock()
	defer pool.Unlock()
	pool.users++
	return func() {
		var ending []*worker
		pool.Lock()
		if pool.users--; pool.users == 0 {
			ending, pool.idle = pool.idle, nil
		}
		pool.Unlock()
		for _, w := range ending {
			w.kill()
			_ = w.wait()
		}
	}
}

// Call does a job in a worker.
func Call(ctx context.Context, job string, input any) ([]byte, error) {
	defer KeepWorkers()()
	data, err := json.Marshal(input)
	if err != nil {
		return nil, err
	}
	w, err := takeWorker(job)
	if err != nil {
		return nil, fmt.Errorf("starting a worker: %w", err)
	}
	stop := w.watch(ctx)
	header, output, err := w.exchange(request{Job: job, Input: data})
	if err != nil {
		// The worker has ended, or is about to; what it started has not.
		w.kill()
	}
	if reason := stop(); reason != nil || err != nil {
		return nil, cmp.Or(reason, w.wait(), err)
	}
	w.stderr.take()
	pool.Lock()
	pool.idle = append(pool.idle, w)
	pool.Unlock()
	if header.Message != "" {
		return nil, jobError(header)
	}
	return output, nil
}

type jobError reply

func (e jobError) Is(target error) bool { return e.IsLimit && target == manifest.ErrLimit }

func (e jobError) Error() string { return e.Message }

func takeWorker(job string) (*worker, error) {
	pool.Lock()
	if i := slices.IndexFunc(pool.idle, func(w *worker) bool { return w.job == job }); i >= 0 {
		defer pool.Unlock()
		w := pool.idle[i]
		pool.idle = slices.Delete(pool.idle, i, i+1)
		return w, nil
	}
	pool.Unlock()

	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: self, Args: []string{workerName}, Env: append(os.Environ(), marker+"="+job)}
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p, err := start(cmd)
	return &worker{p, job, requests, bufio.NewReader(replies)}, err
}

func (w *worker) exchange(req request) (header reply, output []byte, err error) {
	if err := json.NewEncoder(w.requests).Encode(req); err != nil {
		return header, nil, err
	}
	line, err := w.replies.ReadBytes('\n')
	if err != nil {
		return header, nil, err
	}
	if err := json.Unmarshal(line, &header); err != nil {
		return header, nil, err
	}
	output = make([]byte, header.Size)
	_, err = io.ReadFull(w.replies, output)
	return header, output, err
}
