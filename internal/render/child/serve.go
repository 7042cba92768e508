package child

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

const (
	// marker is in the environment of a worker, and of what it starts. It names the worker's job.
	marker     = "HPA_HANDOVER_WORKER"
	workerName = "hpa-handover-worker"
)

// Jobs are what a worker can do, by name. The input is JSON.
type Jobs map[string]func(input []byte) ([]byte, error)

// Guards stand in for programs that a library starts, by the program's name. Each returns an exit status.
type Guards map[string]func(args []string) int

// Job adapts a function to an entry of Jobs.
func Job[Input any](do func(Input) ([]byte, error)) func([]byte) ([]byte, error) {
	return func(data []byte) ([]byte, error) {
		var input Input
		if err := json.Unmarshal(data, &input); err != nil {
			return nil, err
		}
		return do(input)
	}
}

// A request is one line of JSON. A reply is one too, followed by Size bytes.
type (
	request struct {
		Job   string
		Input json.RawMessage
	}
	reply struct {
		Size    int
		Message string
		IsLimit bool
	}
)

// Serve never returns in a guard or in a worker for one of the jobs, and returns at once in any other process.
func Serve(guards Guards, jobs ...Jobs) {
	if os.Getenv(marker) == "" {
		return
	}
	name := filepath.Base(os.Args[0])
	if guard, ok := guards[name]; ok {
		os.Exit(guard(os.Args[1:]))
	}
	all := Jobs{}
	for _, some := range jobs {
		maps.Copy(all, some)
	}
	if name != workerName || all[os.Getenv(marker)] == nil {
		return
	}
	// The libraries make much garbage and keep little.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), maxMemory/2))
	replies := os.Stdout
	os.Stdout = os.Stderr // Kustomize prints some warnings there.
	if err := serve(all, os.Stdin, replies); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(jobs Jobs, in io.Reader, out io.Writer) error {
	requests, replies := json.NewDecoder(in), bufio.NewWriter(out)
	for {
		var req request
		if err := requests.Decode(&req); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		output, err := jobs[req.Job](req.Input)
		if err == nil && len(output) > manifest.MaxBytes {
			err = fmt.Errorf("%w of %d MiB of rendered text: split the app", manifest.ErrLimit, manifest.MaxBytes>>20)
		}
		header := reply{Size: len(output)}
		if err != nil {
			header, output = reply{Message: err.Error(), IsLimit: errors.Is(err, manifest.ErrLimit)}, nil
		}
		if err := json.NewEncoder(replies).Encode(header); err != nil {
			return err
		}
		if _, err := replies.Write(output); err != nil {
			return err
		}
		if err := replies.Flush(); err != nil {
			return err
		}
	}
}
