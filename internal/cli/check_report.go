package cli

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/finding/output"
	"github.com/hpa-handover/hpa-handover/internal/render"
	"github.com/hpa-handover/hpa-handover/internal/render/repo"
)

// reportFile is a value of --report.
type reportFile struct {
	format output.Format
	path   string
}

// parseReports refuses a file that lies behind a symlink of a checkout, because a pull request can put one there.
func parseReports(values, paths []string) ([]reportFile, error) {
	var checkouts []repo.Root
	for _, path := range paths {
		if path == "-" {
			path = "."
		}
		// A path that does not exist is reported later.
		top, _ := render.FindRepoRoot(path, "")
		if root, err := repo.Open(top); err == nil && len(values) > 0 {
			checkouts = append(checkouts, root)
		}
	}
	files := make([]reportFile, len(values))
	for i, value := range values {
		name, path, _ := strings.Cut(value, "=")
		format, err := output.ParseFormat(name)
		if err != nil || path == "" {
			return nil, fmt.Errorf("--report %q: want FORMAT=FILE, where FORMAT is %s", value, output.Formats)
		}
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		for step := path; step != filepath.Dir(step); step = filepath.Dir(step) {
			parent, _ := filepath.EvalSymlinks(filepath.Dir(step))
			if info, err := os.Lstat(step); err == nil && info.Mode()&fs.ModeSymlink != 0 &&
				slices.ContainsFunc(checkouts, func(root repo.Root) bool { return root.Holds(parent) }) {
				return nil, fmt.Errorf("--report: %s is a symlink in the checkout; remove it, or name a file outside the checkout", step)
			}
		}
		files[i] = reportFile{format, path}
	}
	return files, nil
}

func (f reportFile) write(r finding.Report) error {
	var out bytes.Buffer
	if err := output.Write(&out, r, f.format, output.Terminal{}); err != nil {
		return err
	}
	// A device, a pipe or the user's own symlink cannot be replaced.
	if info, err := os.Lstat(f.path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(f.path, out.Bytes(), 0o666)
	}
	return maybe.WriteFile(f.path, out.Bytes(), 0o666)
}
