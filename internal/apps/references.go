package apps

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/hpa-handover/hpa-handover/internal/render"
)

// This file follows the references from one input of a renderer to the next.

func (in *inputs) read(name string) []byte {
	if _, mode, ok := in.content(name); !ok || !mode.IsRegular() {
		return nil
	}
	data, _ := in.tree.ReadFile(name)
	return data
}

// chart takes a chart's folder, all of which Helm loads, and those of its file:// dependencies.
func (in *inputs) chart(dir string) {
	if !in.first("chart", dir) {
		return
	}
	in.all(dir)
	for _, name := range []string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock"} {
		var file struct{ Dependencies []struct{ Repository string } }
		_ = yaml.Unmarshal(in.read(path.Join(dir, name)), &file)
		for _, dependency := range file.Dependencies {
			if local, ok := strings.CutPrefix(dependency.Repository, "file://"); ok {
				in.all(path.Join(dir, local))
			}
		}
	}
}

func (in *inputs) kustomize(dir string, block *render.Kustomize) {
	in.resource(dir)
	for _, name := range block.Components {
		in.resource(path.Join(dir, name))
	}
	for _, patch := range block.Patches {
		in.content(path.Join(dir, patch.Path))
	}
}

// resource takes a file, or a folder with a kustomization.
func (in *inputs) resource(name string) {
	dir, mode, ok := in.content(name)
	if !ok || !mode.IsDir() || !in.first("kustomization", dir) {
		return
	}
	for _, base := range konfig.RecognizedKustomizationFileNames() {
		var k types.Kustomization
		if data := in.read(path.Join(dir, base)); data != nil && k.Unmarshal(data) == nil {
			k.FixKustomization()
			in.kustomization(dir, &k)
		}
	}
}

//nolint:staticcheck // Kustomize still reads its deprecated fields.
func (in *inputs) kustomization(dir string, k *types.Kustomization) {
	plugins := slices.Concat(k.Generators, k.Transformers, k.Validators)
	names := slices.Concat(k.Resources, k.Components, k.Crds, k.Configurations, plugins, []string{k.OpenAPI["path"]})
	for _, patch := range k.PatchesStrategicMerge {
		names = append(names, string(patch))
	}
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) {
		names = append(names, patch.Path)
	}
	for _, replacement := range k.Replacements {
		names = append(names, replacement.Path)
	}
	home := "charts"
	if k.HelmGlobals != nil {
		home = cmp.Or(k.HelmGlobals.ChartHome, home)
	}
	for _, chart := range k.HelmCharts {
		in.chart(path.Join(dir, home, chart.Name))
		in.chart(path.Join(dir, home, chart.Name+"-"+chart.Version, chart.Name))
		names = append(append(names, chart.ValuesFile), chart.AdditionalValuesFiles...)
	}
	for _, name := range names {
		if name != "" {
			in.resource(path.Join(dir, name))
		}
	}
	var data []types.KvPairSources
	for _, generator := range k.ConfigMapGenerator {
		data = append(data, generator.KvPairSources)
	}
	for _, generator := range k.SecretGenerator {
		data = append(data, generator.KvPairSources)
	}
	for _, sources := range data {
		for _, entry := range slices.Concat(sources.FileSources, sources.EnvSources) {
			// A file may be given as key=path.
			in.extract(path.Join(dir, entry))
			in.extract(path.Join(dir, entry[strings.Index(entry, "=")+1:]))
		}
	}
	// A plugin's settings may name any file that Kustomize may load. It fails for one that is not there.
	if len(plugins) > 0 && in.tree.snapshot != nil {
		in.optional = true
		if in.unrestricted {
			dir = "."
		}
		in.all(dir)
		in.optional = false
	}
}

// jsonnetImport finds every import, because Jsonnet allows none with a computed name.
var jsonnetImport = regexp.MustCompile(`\bimport(?:str|bin)?\s*@?(?:"([^"]+)"|'([^']+)')`)

func (in *inputs) jsonnet(name string, search []string) {
	// A symlink to a folder above would give the same file ever new names.
	if dir, _, ok := in.extract(path.Dir(name)); !ok || !in.first("jsonnet", path.Join(dir, path.Base(name))) {
		return
	}
	for _, match := range jsonnetImport.FindAllSubmatch(in.read(name), -1) {
		for _, dir := range append([]string{path.Dir(name)}, search...) {
			in.jsonnet(path.Join(".", dir, string(match[1])+string(match[2])), search)
		}
	}
}
