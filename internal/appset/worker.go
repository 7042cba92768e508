package appset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "sigs.k8s.io/json"

	"github.com/hpa-handover/hpa-handover/internal/manifest"
	"github.com/hpa-handover/hpa-handover/internal/render/child"
)

const job = "applicationset"

func init() { child.Serve(nil, child.Jobs{job: child.Job(serve)}) }

// timeLimit bounds the expansion of one set. Package child bounds its memory, and the size of its apps.
var timeLimit = 10 * time.Second

type (
	request struct {
		Spec     json.RawMessage
		Snapshot *snapshot
		Clusters *Clusters
	}
	// reply has Missing, or else the rest.
	reply struct {
		Missing  []need
		Apps     []fields
		Guessed  []fields
		Failures []failure
		Assumed  string
	}
	failure struct {
		Message      string
		NeedsCluster *NeedsClusterError
		Input        *inputError
		IsLimit      bool
	}
)

func (f failure) Error() string        { return f.Message }
func (f failure) Is(target error) bool { return f.IsLimit && target == manifest.ErrLimit }

// Expand returns the set's Applications. It works in a copy of the program, which is killed at a limit.
func Expand(ctx context.Context, set *unstructured.Unstructured, in Inputs) Result {
	defer child.KeepWorkers()()
	s := &supplier{snapshot: snapshot{Repos: map[string]*repoCopy{}}, open: in.Open, opened: map[string]Repo{}}
	r, err := s.call(ctx, set, in.Clusters)
	if err != nil {
		return Result{Errs: []error{err}}
	}
	inNamespace := func(objs []fields) (apps []*unstructured.Unstructured) {
		for _, obj := range objs {
			a := &unstructured.Unstructured{Object: obj}
			a.SetNamespace(set.GetNamespace())
			apps = append(apps, a)
		}
		return apps
	}
	result := Result{Apps: inNamespace(r.Apps), Guessed: inNamespace(r.Guessed), Assumed: r.Assumed}
	for _, f := range r.Failures {
		switch {
		case f.NeedsCluster != nil:
			err = f.NeedsCluster
		case f.Input != nil:
			err = s.errs[*f.Input]
		default:
			err = f
		}
		result.Errs = append(result.Errs, err)
	}
	return result
}

// call tries again until the worker lacks nothing. Only the worker's time counts against the limit.
func (s *supplier) call(ctx context.Context, set *unstructured.Unstructured, clusters *Clusters) (reply, error) {
	spec, err := json.Marshal(set.Object["spec"])
	if err != nil {
		return reply{}, err
	}
	late := fmt.Errorf("%w of %s to expand one ApplicationSet: look for a loop in its templates, or split it", manifest.ErrLimit, timeLimit)
	for left := timeLimit; ; {
		start := time.Now()
		limited, cancel := context.WithTimeoutCause(ctx, left, late)
		data, err := child.Call(limited, job, request{spec, &s.snapshot, clusters})
		cancel()
		left -= time.Since(start)
		var r reply
		if err == nil {
			err = kjson.UnmarshalCaseSensitivePreserveInts(data, &r)
		}
		if err != nil || len(r.Missing) == 0 {
			return r, err
		}
		for _, n := range r.Missing {
			if err := s.supply(n); err != nil {
				return reply{}, err
			}
		}
	}
}

func serve(req request) ([]byte, error) {
	var spec fields
	if kjson.UnmarshalCaseSensitivePreserveInts(req.Spec, &spec) != nil {
		return nil, errors.New("its spec is not a mapping")
	}
	result := expand(spec, req.Snapshot, req.Clusters)
	if missing := req.Snapshot.missing; len(missing) > 0 {
		return json.Marshal(reply{Missing: missing})
	}
	r := reply{Assumed: result.Assumed}
	for _, a := range result.Apps {
		r.Apps = append(r.Apps, a.Object)
	}
	for _, a := range result.Guessed {
		r.Guessed = append(r.Guessed, a.Object)
	}
	for _, err := range result.Errs {
		f := failure{Message: fmt.Sprintf("%.2000s", err), IsLimit: errors.Is(err, manifest.ErrLimit)}
		f.NeedsCluster, _ = errors.AsType[*NeedsClusterError](err)
		if input, ok := errors.AsType[inputError](err); ok {
			f.Input = &input
		}
		r.Failures = append(r.Failures, f)
	}
	return json.Marshal(r)
}
