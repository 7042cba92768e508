package adopt

import (
	"context"
	"slices"
	"sync"

	"al.essio.dev/pkg/shellescape"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/internal/render/repo"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Advisor tells other commands whether to advise adopt. It finds out by making the change, and throwing it away.
// It is safe for concurrent use.
type Advisor struct {
	opts    Options
	flags   []string
	written written

	mu       sync.Mutex
	tried    map[attempt]map[appWorkload]bool
	updaters imageUpdaters
}

type attempt struct {
	file   apps.Place
	target transform.Target
}

// NewAdvisor is for apps that are rendered. flags are those that adopt needs to render them in the same way.
func NewAdvisor(loader *apps.Loader, inventory *apps.Inventory, guards predict.Guards, flags []string) *Advisor {
	return &Advisor{
		opts: Options{Loader: loader, Guards: guards}, flags: flags,
		written: writtenIn(inventory), tried: map[attempt]map[appWorkload]bool{}, updaters: imageUpdaters{},
	}
}

// Command returns the command that hands the workload over, or "" if adopt would not.
func (a *Advisor) Command(ctx context.Context, w *apps.Workload) string {
	try := attempt{file: fileOf(w.App)}
	if a.written[try.file] == nil {
		return ""
	}
	words := slices.Concat([]string{"hpa-handover", "adopt", fromWorkingDirectory(try.file.Path())}, a.flags)
	inApp := slices.ContainsFunc(w.Scalers, func(s apps.Scaler) bool { return s.App == w.App })
	if !inApp && w.Decision.Outcome != transform.HandedOver {
		try.target = w.Target()
		words = append(words, "--targets", try.target.String())
	}
	if !a.handedOver(ctx, try)[appWorkload{w.App.Name, w.Ref()}] {
		return ""
	}
	if words[2][0] == '-' {
		words[2] = "./" + words[2]
	}
	return shellescape.QuoteCommand(words)
}

func fromWorkingDirectory(path string) string {
	if cwd, err := repo.Open("."); err == nil {
		return cwd.Name(path)
	}
	return path
}

// handedOver returns the workloads of the apps that adopt would rewrite.
func (a *Advisor) handedOver(ctx context.Context, try attempt) map[appWorkload]bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if found, done := a.tried[try]; done {
		return found
	}
	a.tried[try] = nil
	opts := a.written.options(a.opts, try.file)
	opts.updaters = a.updaters.in(try.file.Tree)
	if try.target.Name != "" {
		if opts.Targets = []transform.Target{try.target}; len(a.written[try.file]) > 1 {
			return nil
		}
	}
	file, err := ReadFile(try.file.Path())
	if err != nil {
		return nil
	}
	_, reports, _ := Rewrite(ctx, try.file.Name, file.Text, opts)
	found := map[appWorkload]bool{}
	for _, report := range reports {
		for workload := range report.handedOver {
			found[workload] = report.Outcome == Adopted
		}
	}
	a.tried[try] = found
	return found
}
