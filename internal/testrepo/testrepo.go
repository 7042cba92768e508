// Package testrepo makes Git checkouts for the commands' tests.
package testrepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Git runs git in the working directory, with none of the user's settings, and returns what it prints.
func Git(t testing.TB, args ...string) string {
	t.Helper()
	return GitWithInput(t, "", args...)
}

// GitWithInput is Git with text on standard input.
func GitWithInput(t testing.TB, input string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v: %s\n%s", args, err, out, input)
	}
	return string(out)
}

// Write puts files below dir, by their paths. An empty text means that there is no such file.
func Write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		if err := write(filepath.Join(dir, name), text); err != nil {
			t.Fatal(err)
		}
	}
}

func write(path, text string) error {
	if text == "" {
		return os.RemoveAll(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// Enter makes the working directory a new checkout with these files and this remote. It commits nothing.
func Enter(t testing.TB, remote string, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	Write(t, ".", files)
	Git(t, "init", "--quiet")
	Git(t, "remote", "add", "origin", remote)
}
