package discover

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hpa-handover/hpa-handover/internal/apps"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/manifest"
)

// This file guesses the environments of a chart that no Application describes, from the names of its values files.

const maxEnvironments = 200

var (
	// valuesFolder splits a path into the folder that holds one such as envs/, and the rest.
	valuesFolder    = regexp.MustCompile(`^(?:(.*?)/)??((?:envs?|environments?|values|clusters|stages)/.+\.ya?ml)$`)
	valuesName      = regexp.MustCompile(`^values[-_.].+\.ya?ml$|.[-_.]values\.ya?ml$`)
	environmentName = regexp.MustCompile(`(^|[-_./])(dev|development|qa|uat|int|stg|stage|staging|preprod|prd|prod|production)[-_./]`)
	sharedValues    = regexp.MustCompile(`(^|[-_./])(common|globals?|shared|defaults?)[-_./]`)
	exampleValues   = regexp.MustCompile(`(^|[-_./])(examples?|samples?|template|schema|secrets?|enc|sops)[-_./]`)
	productionName  = regexp.MustCompile(`(^|[-_./])\w*(prod|production|prd|live)[-_./]`)
	valuesKey       = regexp.MustCompile(`\.Values\.(\w+)`)
)

// valuesFile may hold the values of a chart in a folder, or of one near it.
type valuesFile struct {
	// name is from the top of the checkout, and short from that folder.
	name, short string
	values      func() map[string]any
}

func (ix *index) addValuesFile(file apps.Place) {
	if ext := path.Ext(file.Name); ext != ".yaml" && ext != ".yml" {
		return
	}
	values := sync.OnceValue(func() map[string]any { return readValues(file) })
	add := func(dir, short string) {
		if !exampleValues.MatchString(short) {
			ix.valuesIn[dir] = append(ix.valuesIn[dir], &valuesFile{file.Name, short, values})
		}
	}
	dir, base := path.Dir(file.Name), path.Base(file.Name)
	if chart := ix.chartAbove(dir); chart != "" {
		short := strings.TrimPrefix(file.Name, chart+"/")
		if valuesFolder.MatchString(short) || environmentName.MatchString(short) || dir == chart && valuesName.MatchString(base) {
			add(chart, short)
		}
	} else if match := valuesFolder.FindStringSubmatch(file.Name); match != nil {
		add(path.Clean(match[1]), match[2])
	} else if valuesName.MatchString(base) {
		add(dir, base)
	}
}

func (ix *index) chartAbove(dir string) string {
	for p := range upwards(apps.Place{Name: dir}) {
		if ix.charts[p.Name] {
			return p.Name
		}
	}
	return ""
}

// keysOf returns the top keys of the values that a chart has or reads.
func (ix *index) keysOf(chart apps.Place) nameSet {
	keys := nameSet{}
	for key := range readValues(apps.Place{Tree: chart.Tree, Name: path.Join(chart.Name, "values.yaml")}) {
		keys[key] = true
	}
	for _, name := range ix.uses[chart.Name] {
		// Helm reports a template that cannot be read.
		text, _ := chart.Tree.ReadFile(name)
		for _, match := range valuesKey.FindAllSubmatch(text, -1) {
			keys[string(match[1])] = true
		}
	}
	delete(keys, "global")
	return keys
}

// environments returns an app for each values file of the chart: inside it, beside it or at the top, alone or in a
// folder such as envs/. A file such as values-common.yaml goes under each.
func (q *queue) environments(chart apps.Place) (list []apps.Definition) {
	ix := q.indexes[chart.Tree]
	if !ix.charts[chart.Name] {
		return nil
	}
	keys := sync.OnceValue(func() nameSet { return ix.keysOf(chart) })
	var shared, own []string
	for _, dir := range slices.Compact([]string{chart.Name, path.Dir(chart.Name), "."}) {
		for _, f := range ix.valuesIn[dir] {
			values, known := f.values(), 0
			for key := range values {
				if keys()[key] {
					known++
				}
			}
			// Of a file such as redis-values.yaml, or one outside the chart, only the keys show that it is meant for it.
			isOwn := dir == chart.Name && (strings.HasPrefix(f.short, "values") || valuesFolder.MatchString(f.short)) || 2*known > len(values)
			switch {
			case !isOwn, values["kind"] != nil && values["apiVersion"] != nil:
			case sharedValues.MatchString(f.short):
				shared = append(shared, f.name)
			default:
				own = append(own, f.name)
			}
		}
	}
	if len(own) > maxEnvironments {
		message := fmt.Sprintf("%v of %d values files for one chart", manifest.ErrLimit, maxEnvironments)
		q.fault(chart, skip{reason: finding.Failed, message: message, fix: "Add --exclude for some"})
		return nil
	}
	for _, name := range own {
		a := apps.Definition{At: chart, ValueFiles: append(slices.Clone(shared), name)}
		a.Name = inEnvironment(chart.File(), &a)
		a.Cluster = a.Name
		list = append(list, a)
	}
	return list
}

// inEnvironment tells apart the apps of one name that a chart makes for several environments.
func inEnvironment(name string, env *apps.Definition) string {
	return name + " (" + strings.TrimPrefix(lastValues(env).Name, env.At.Name+"/") + ")"
}

func lastValues(env *apps.Definition) apps.Place {
	return apps.Place{Tree: env.At.Tree, Name: env.ValueFiles[len(env.ValueFiles)-1]}
}

// environmentOf returns the ancestor that was rendered with a values file, or nil.
func environmentOf(n *node) *node {
	for n != nil && len(n.ValueFiles) == 0 {
		n = n.parent
	}
	return n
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
