// Package checkout reads a Git work tree and its past revisions, and changes neither.
package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// IsRepo also holds for a submodule or a linked work tree, whose .git is a file.
func IsRepo(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// Remotes returns the URLs of the remotes of the repo at dir, as written and as insteadOf rewrites them.
func Remotes(ctx context.Context, dir string) ([]string, error) {
	if !IsRepo(dir) {
		return nil, nil
	}
	rewritten, err := git(ctx, dir, "remote", "--verbose")
	if err != nil || len(rewritten) == 0 {
		return nil, err
	}
	written, err := git(ctx, dir, "config", "--get-regexp", `^remote\.`)
	if err != nil {
		return nil, err
	}
	var urls []string
	for line := range strings.Lines(string(rewritten)) {
		if _, rest, _ := strings.Cut(line, "\t"); strings.Contains(rest, " (") {
			urls = append(urls, rest[:strings.LastIndex(rest, " (")])
		}
	}
	for line := range strings.Lines(string(written)) {
		if _, url, ok := strings.Cut(line, ".url "); ok {
			urls = append(urls, strings.TrimSpace(url))
		}
	}
	return urls, nil
}

// command drops the variables by which a Git hook points git at its own repo, whatever the folder.
func command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"}, name)
	})
	// A partial clone would fetch each object that it lacks, one at a time.
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_NO_REPLACE_OBJECTS=1")
	return cmd
}

func git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return output(command(ctx, dir, args...), args[0], dir)
}

func output(cmd *exec.Cmd, verb, dir string) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	if err != nil {
		return nil, fmt.Errorf("git %s in %s: %w", verb, dir, err)
	}
	return out, nil
}
