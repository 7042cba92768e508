package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/evidence"
	"github.com/hpa-handover/hpa-handover/internal/guard"
	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/internal/render/repo"
)

// guardsFlag is --guard, which may be repeated.
type guardsFlag struct{ *predict.Guards }

func bindGuards(flags *pflag.FlagSet, guards *predict.Guards, usage string) {
	flags.Var(guardsFlag{guards}, "guard", usage+": keep, refuse or webhook")
}

func (f guardsFlag) Set(name string) error {
	switch guard.Kind(name) {
	case guard.KindKeep:
		f.Keep = true
	case guard.KindRefuse:
		f.Refuse = true
	case guard.KindWebhook:
		f.Webhook = true
	default:
		return fmt.Errorf("use %s, %s or %s", guard.KindKeep, guard.KindRefuse, guard.KindWebhook)
	}
	return nil
}

func (guardsFlag) String() string { return "" }
func (guardsFlag) Type() string   { return "KIND" }

// adoptionAdvice passes on the flags that make adopt see an app as the command that advises it does.
func adoptionAdvice(flags *pflag.FlagSet, guards predict.Guards) evidence.Adoption {
	var words []string
	for _, name := range []string{"repo", "api-versions", "kube-version"} {
		flag := flags.Lookup(name)
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if url, dir, isRepo := strings.Cut(value, "="); isRepo {
				// A URL can hold credentials.
				value = apps.NormalizeURL(url) + "=" + dir
			}
			if flag.Changed {
				words = append(words, "--"+name, value)
			}
		}
	}
	if guards.Keep {
		words = append(words, "--guard", string(guard.KindKeep))
	}
	if guards.Webhook {
		words = append(words, "--guard", string(guard.KindWebhook))
	}
	// With no working directory, the advice names a file by its full path.
	cwd, _ := repo.Open(".")
	return evidence.Adoption{Flags: words, From: cwd}
}
