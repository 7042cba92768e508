package apps

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
	"github.com/hpa-handover/hpa-handover/internal/render/child"
)

// This file runs the jq expressions of ignoreDifferences in a worker, because one step of jq can take any amount of memory.

const (
	jqJob = "jq"
	// jqKillAfter ends a step that the expression's own time limit cannot interrupt.
	jqKillAfter = 5 * time.Second
	// jqTotalTime bounds all the expressions of one command.
	jqTotalTime = 2 * time.Minute
)

var errJQTotal = fmt.Errorf("%w of %s for all jq expressions: use jsonPointers", manifest.ErrLimit, jqTotalTime)

type jqInput struct {
	Expression string
	Object     []byte
}

func init() {
	child.Serve(nil, child.Jobs{jqJob: child.Job(func(in jqInput) ([]byte, error) {
		deletes, err := argocd.DeletesReplicas(in.Expression, in.Object)
		return strconv.AppendBool(nil, deletes), err
	})})
	argocd.RunJQ = (&jqRunner{results: map[[sha256.Size]byte]bool{}, failed: map[string]error{}}).run
}

type jqRunner struct {
	mu      sync.Mutex
	results map[[sha256.Size]byte]bool
	// failed are the expressions that hit a limit. They are not tried on another object.
	failed map[string]error
	spent  time.Duration
}

func (r *jqRunner) run(expression string, object []byte) (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := sha256.Sum256(append([]byte(strconv.Quote(expression)), object...))
	if deletes, known := r.results[key]; known || r.failed[expression] != nil {
		return deletes, r.failed[expression]
	}
	if r.spent > jqTotalTime {
		return false, errJQTotal
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), jqKillAfter, argocd.ErrJQTime)
	defer cancel()
	// The next expression follows soon, or never.
	time.AfterFunc(time.Second, child.KeepWorkers())
	start := time.Now()
	out, err := child.Call(ctx, jqJob, jqInput{expression, object})
	if r.spent += time.Since(start); err != nil {
		if _, crashed := errors.AsType[*child.Failure](err); crashed {
			err = fmt.Errorf("jq crashed: %.200s", err.Error())
		}
		r.failed[expression] = err
		return false, err
	}
	r.results[key] = string(out) == "true"
	return r.results[key], nil
}

// tryRules fails an app with a jq expression that hits a limit: whether it protects the count is unknown.
func (a *App) tryRules() {
	for _, w := range a.Workloads {
		if err := a.Spec.IgnoresReplicas(w.Ref(), w.Object).Err; err != nil {
			a.Skip(finding.Failed, fmt.Sprintf("ignoreDifferences on %s: %v", w.Ref(), err), "")
			return
		}
	}
}
