package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/render"
	"github.com/hpa-handover/hpa-handover/internal/suggest"
	"github.com/hpa-handover/hpa-handover/internal/version"
	"github.com/hpa-handover/hpa-handover/transform"
)

// Parameter is an entry of an Application's spec.source.plugin.parameters.
type Parameter struct {
	Name   string            `json:"name"`
	String *string           `json:"string,omitempty"`
	Array  []string          `json:"array,omitempty"`
	Map    map[string]string `json:"map,omitempty"`
}

// ParameterType is the shape of a parameter's value.
type ParameterType string

// Argo CD carries all but TypeArray as a string.
const (
	TypeString  ParameterType = "string"
	TypeYAML    ParameterType = "YAML"
	TypeBoolean ParameterType = "boolean"
	TypeNumber  ParameterType = "number"
	TypeArray   ParameterType = "array"
)

// Declaration describes a parameter. The flags, plugin.yaml and the reference page are derived from it.
type Declaration struct {
	Name  string
	Flag  string
	Title string
	Type  ParameterType
	// Default is for display. Argo CD never passes an announced default to the plugin.
	Default string
	Help    string

	// set takes the string, or each item of the array.
	set func(c *config, value string) error
}

// config is what the parameters mean.
type config struct {
	source  render.Source
	targets []transform.Target
	noHook  bool
	hook    transform.Hook
}

// Declarations returns every parameter of the plugin.
func Declarations() []Declaration { return slices.Clone(declarations) }

var declarations = []Declaration{{
	Name: "helm", Flag: "helm", Title: "Helm settings", Type: TypeYAML,
	Help: "The Application's own helm block, unchanged, as YAML text.",
	set:  func(c *config, v string) (err error) { c.source.Helm, err = render.ParseHelm(v); return err },
}, {
	Name: "kustomize", Flag: "kustomize", Title: "Kustomize settings", Type: TypeYAML,
	Help: "The Application's own kustomize block, unchanged, as YAML text.",
	set:  func(c *config, v string) (err error) { c.source.Kustomize, err = render.ParseKustomize(v); return err },
}, {
	Name: "directory", Flag: "directory", Title: "Directory settings", Type: TypeYAML,
	Help: "The Application's own directory block, unchanged, as YAML text.",
	set:  func(c *config, v string) (err error) { c.source.Directory, err = render.ParseDirectory(v); return err },
}, {
	Name: "targets", Flag: "targets", Title: "Workloads scaled from elsewhere", Type: TypeArray,
	Help: "Workloads whose autoscaler is not in this source, each as [namespace/]Kind[.group]/name.",
	set: func(c *config, v string) error {
		target, err := transform.ParseTarget(v)
		c.targets = append(c.targets, target)
		return err
	},
}, {
	Name: "hook", Flag: "hook", Title: "Emit the hook", Type: TypeBoolean, Default: "true",
	Help: "Emit the PreSync hook. Turn it off only under the keep guard or the webhook, or once every claim is cleared.",
	set: func(c *config, v string) error {
		on, err := parseBool(v)
		c.noHook = !on
		return err
	},
}, {
	Name: "wave", Flag: "wave", Title: "Hook's sync wave", Type: TypeNumber, Default: strconv.Itoa(transform.DefaultWave),
	Help: "The hook's sync wave. The default lets it fail before an app's own migrations run.",
	set: func(c *config, v string) error {
		wave, err := strconv.ParseInt(strings.TrimSpace(v), 10, 32)
		if err != nil {
			return fmt.Errorf("%q is not a whole number; write one, such as \"-5\"", v)
		}
		c.hook.Wave = int(wave)
		return nil
	},
}, {
	Name: "networkPolicy", Flag: "network-policy", Title: "Add a NetworkPolicy", Type: TypeBoolean, Default: "false",
	Help: "Add a NetworkPolicy that lets the hook's Job reach the API server.",
	set:  func(c *config, v string) (err error) { c.hook.NetworkPolicy, err = parseBool(v); return err },
}, {
	Name: "serviceAccount", Flag: "service-account", Title: "Job's ServiceAccount", Type: TypeString,
	Help: "Run the Job as this existing account, and emit no RBAC. It needs get and patch on the workloads, and get on their HPAs and on Jobs.",
	set:  func(c *config, v string) error { c.hook.ServiceAccount = v; return nil },
}, {
	Name: "job", Flag: "job", Title: "Patch for the Job", Type: TypeYAML,
	Help: "A strategic merge patch for the Job, for tolerations, pull secrets or resources. Its container is named clear.",
	set: func(c *config, v string) error {
		c.hook.Patches = append(c.hook.Patches, transform.JobPatch{Name: "parameter job", Text: v})
		return nil
	},
}}

func parseBool(v string) (bool, error) {
	on, err := strconv.ParseBool(strings.TrimSpace(v))
	if err != nil {
		return false, fmt.Errorf(`%q is not a boolean; write "true" or "false"`, v)
	}
	return on, nil
}

func configure(parameters []Parameter, settings Settings) (config, error) {
	c := config{hook: transform.Hook{Image: cmp.Or(settings.Image, Name+":"+version.String()), Wave: transform.DefaultWave}}
	if settings.JobPatch != "" {
		c.hook.Patches = []transform.JobPatch{{Name: envJobPatch, Text: settings.JobPatch}}
	}
	seen := map[string]bool{}
	for _, p := range parameters {
		i := slices.IndexFunc(declarations, func(d Declaration) bool { return d.Name == p.Name })
		if i < 0 {
			return config{}, unknownParameter(p.Name)
		}
		if seen[p.Name] {
			return config{}, fmt.Errorf("parameter %s is given twice; keep one", p.Name)
		}
		seen[p.Name] = true
		if err := declarations[i].read(&c, p); err != nil {
			return config{}, fmt.Errorf("parameter %s: %w", p.Name, err)
		}
	}
	return c, c.hook.Validate()
}

// read takes an empty string as unset: Argo CD's UI stores one for a field that was emptied.
func (d Declaration) read(c *config, p Parameter) error {
	hasString := p.String != nil && strings.TrimSpace(*p.String) != ""
	if d.Type != TypeArray {
		if len(p.Array) > 0 || len(p.Map) > 0 {
			return fmt.Errorf(`its value belongs under "string", as %s text`, d.Type)
		}
		if !hasString {
			return nil
		}
		return d.set(c, *p.String)
	}
	if hasString || len(p.Map) > 0 {
		return fmt.Errorf(`its values belong under "array", as in {name: %s, array: [Deployment/web]}`, d.Name)
	}
	for _, item := range p.Array {
		if err := d.set(c, item); err != nil {
			return err
		}
	}
	return nil
}

func unknownParameter(name string) error {
	known := make([]string, len(declarations))
	for i, d := range declarations {
		known[i] = d.Name
	}
	return fmt.Errorf("unknown parameter %q; did you mean %q? The parameters are %s",
		name, suggest.Nearest(name, known), strings.Join(known, ", "))
}
