package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"
)

// templateArgs joins each flag to its value, and puts the release name after "--", so that no value is read as a flag.
func (r *renderer) templateArgs(ctx context.Context) ([]string, error) {
	kubeVersion, apiVersions, err := r.app.Capabilities(r.block.KubeVersion, r.block.APIVersions)
	if err != nil {
		return nil, err
	}
	args := []string{"template", "--namespace=" + cmp.Or(r.block.Namespace, r.app.Namespace, "default")}
	if kubeVersion != "" {
		args = append(args, "--kube-version="+kubeVersion)
	}
	for _, version := range apiVersions {
		args = append(args, "--api-versions="+version)
	}
	if !r.block.SkipCrds {
		args = append(args, "--include-crds")
	}
	if r.block.SkipSchemaValidation {
		args = append(args, "--skip-schema-validation")
	}
	if r.block.SkipTests {
		args = append(args, "--skip-tests")
	}
	values, err := r.valueArgs(ctx)
	if err != nil {
		return nil, err
	}
	parameters, err := r.parameterArgs()
	if err != nil {
		return nil, err
	}
	args = append(append(args, values...), parameters...)
	return append(args, "--", cmp.Or(r.block.ReleaseName, r.app.ShortName(), "release-name"), "."), nil
}

func (r *renderer) valueArgs(ctx context.Context) ([]string, error) {
	entries := make([]ValueFile, len(r.block.ValueFiles))
	for i, name := range r.block.ValueFiles {
		var err error
		if entries[i], err = r.locate(name); err != nil {
			return nil, fmt.Errorf("helm.valueFiles[%d]: %w", i, err)
		}
	}
	files, warnings, err := ExpandValueFiles(ctx, entries, r.block.IgnoreMissingValueFiles)
	if err != nil {
		return nil, err
	}
	r.warnings = append(r.warnings, warnings...)
	var args []string
	for _, file := range files {
		args = append(args, ValuesFlag(file.Path))
	}
	inline := []byte(r.block.Values)
	if object := r.block.ValuesObject; len(object) > 0 && string(object) != "null" {
		var err error
		if inline, err = yaml.JSONToYAML(object); err != nil {
			return nil, errors.New("helm.valuesObject: it holds a character that YAML does not allow")
		}
	}
	if len(inline) == 0 {
		return args, nil
	}
	return append(args, ValuesFlag(r.inlineValuesPath())), os.WriteFile(r.inlineValuesPath(), inline, 0o600)
}

func (r *renderer) inlineValuesPath() string { return filepath.Join(r.scratch, "values.yaml") }

// ValuesFlag quotes the path, for Helm reads this flag as CSV: after a comma, a second path would go unchecked.
func ValuesFlag(path string) string {
	return `--values="` + strings.ReplaceAll(path, `"`, `""`) + `"`
}

func (r *renderer) parameterArgs() ([]string, error) {
	var args []string
	// A repeated name replaces the earlier one, where Helm would merge the two.
	position := map[string]int{}
	set := func(flag, name, value string) {
		key := flag + "=" + name
		if _, repeated := position[key]; !repeated {
			position[key], args = len(args), append(args, "")
		}
		args[position[key]] = key + "=" + value
	}
	for _, p := range r.block.Parameters {
		flag := "--set"
		if p.ForceString {
			flag = "--set-string"
		}
		set(flag, p.Name, escapeCommas(r.app.Expand(p.Value)))
	}
	for i, p := range r.block.FileParameters {
		file, err := r.locate(p.Path)
		if err == nil {
			file, err = file.resolve()
		}
		if err != nil {
			return nil, fmt.Errorf("helm.fileParameters[%d]: %w", i, err)
		}
		set("--set-file", p.Name, strings.NewReplacer(`\`, `\\`, ",", `\,`).Replace(file.Path))
	}
	return args, nil
}

// escapeCommas leaves alone a comma that is escaped already, and a {list}, as Argo CD does.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
}

// locate returns the URL, or the absolute path, of a file that the block names.
func (r *renderer) locate(file string) (ValueFile, error) {
	file = r.app.Expand(file)
	if parsed, err := url.Parse(file); err == nil && parsed.Scheme != "" {
		if parsed.Scheme != "https" && parsed.Scheme != "http" {
			return ValueFile{}, fmt.Errorf("the URL scheme %q is not allowed, and no Helm plugin runs: use https, or a path in the repo", parsed.Scheme)
		}
		return ValueFile{r.root, file}, nil
	}
	if strings.HasPrefix(file, "/") {
		return ValueFile{r.root, r.root.FromTop(r.app.Subfolder, file)}, nil
	}
	return ValueFile{r.root, filepath.Join(r.dir, file)}, nil
}
