package discover

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

// This file guesses the environments of a chart that no Application describes, from the names of its values files.

const maxEnvironments = 200

var (
	mayBeValues    = regexp.MustCompile(`(values|(^|/)(envs?|environments?|clusters|stages)/).*\.ya?ml$`)
	valuesFile     = regexp.MustCompile(`^(values[-_.].+|.+[-_.]values)\.ya?ml$`)
	valuesFolder   = regexp.MustCompile(`^(envs?|environments?|values|clusters|stages)/.+\.ya?ml$`)
	sharedValues   = regexp.MustCompile(`(^|[-_./])(common|globals?|shared|defaults?)[-_./]`)
	exampleValues  = regexp.MustCompile(`(^|[-_./])(examples?|samples?|template|schema|secrets?|enc|sops)[-_./]`)
	productionName = regexp.MustCompile(`(^|[-_./])\w*(prod|production|prd|live)[-_./]`)
)

// environments returns an app for each values file of the chart: in its folder, or in a folder such as envs/ that is
// inside it, beside it or at the top. A file such as values-common.yaml goes under each.
func (s *search) environments(chart apps.Place) (list []*apps.App) {
	ix := s.indexes[chart.Tree]
	if !ix.charts[chart.Name] {
		return nil
	}
	defaults := readValues(apps.Place{Tree: chart.Tree, Name: path.Join(chart.Name, "values.yaml")})
	var shared, own []string
	for _, f := range ix.valuesFiles {
		below := func(dir string) string {
			rest, ok := strings.CutPrefix(f, dir+"/")
			if !ok && dir != "." {
				return ""
			}
			return rest
		}
		name := below(chart.Name)
		inside := !strings.Contains(name, "/") && valuesFile.MatchString(name) || valuesFolder.MatchString(name)
		if !inside {
			if name = below(path.Dir(chart.Name)); !valuesFolder.MatchString(name) {
				name = f
			}
		}
		if !inside && (!valuesFolder.MatchString(name) || ix.charts[path.Dir(f)]) || exampleValues.MatchString(name) {
			continue
		}
		values, known := readValues(apps.Place{Tree: chart.Tree, Name: f}), 0
		for key := range values {
			if _, ok := defaults[key]; ok && key != "global" {
				known++
			}
		}
		switch {
		// Outside the chart, only its keys show that a file is meant for it.
		case values["kind"] != nil && values["apiVersion"] != nil, !inside && 2*known <= len(values):
		case sharedValues.MatchString(name):
			shared = append(shared, f)
		default:
			own = append(own, f)
		}
	}
	if len(own) > maxEnvironments {
		s.skipFile(chart, finding.Failed, fmt.Sprintf("%v of %d values files for one chart", manifest.ErrLimit, maxEnvironments), "Add --exclude for some")
		return nil
	}
	for _, name := range own {
		a := &apps.App{At: chart, ValueFiles: append(slices.Clone(shared), name)}
		a.Name = inEnvironment(chart.File(), a)
		a.Cluster = a.Name
		list = append(list, a)
	}
	return list
}

// inEnvironment tells apart the apps of one name that a chart makes for several environments.
func inEnvironment(name string, env *apps.App) string {
	return name + " (" + strings.TrimPrefix(lastValues(env).Name, env.At.Name+"/") + ")"
}

func lastValues(env *apps.App) apps.Place {
	return apps.Place{Tree: env.At.Tree, Name: env.ValueFiles[len(env.ValueFiles)-1]}
}

// environmentOf returns the ancestor that was rendered with a values file, or nil.
func environmentOf(a *apps.App) *apps.App {
	for a != nil && len(a.ValueFiles) == 0 {
		a = a.Parent
	}
	return a
}

// readValues returns nil for a file that is absent or malformed; Helm reports that.
func readValues(file apps.Place) map[string]any {
	if file.Tree == nil {
		return nil
	}
	data, _ := file.Tree.ReadFile(file.Name)
	return parseValues(string(data))
}

func parseValues(text string) map[string]any {
	value, _ := manifest.ReadValue(text)
	values, _ := value.(map[string]any)
	return values
}
