package guard_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/yaml"
)

// object is decoded JSON.
type object = map[string]any

// shipped is the CEL of deploy/guard/webhook, compiled.
type shipped struct {
	configuration object
	// calls are the webhook's match conditions. The rest is the backstop.
	calls, matches []cel.Program
	variables      []variable
	allows         cel.Program
	message        cel.Program
}

type variable struct {
	name    string
	program cel.Program
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func firstDocument[T any](t testing.TB, file string) (document T) {
	t.Helper()
	text, err := os.ReadFile("../../deploy/guard/webhook/" + file)
	must(t, err)
	first, _, _ := strings.Cut(string(text), "\n---\n")
	must(t, yaml.UnmarshalStrict([]byte(first), &document))
	return document
}

func readShipped(t testing.TB) *shipped {
	options := []cel.EnvOption{cel.OptionalTypes(), ext.Strings()}
	for _, name := range []string{"object", "oldObject", "request", "params", "namespaceObject", "variables"} {
		options = append(options, cel.Variable(name, cel.DynType))
	}
	env, err := cel.NewEnv(options...)
	must(t, err)
	compile := func(expression string) cel.Program {
		ast, issues := env.Compile(expression)
		must(t, issues.Err())
		program, err := env.Program(ast, cel.EvalOptions(cel.OptOptimize))
		must(t, err)
		return program
	}
	s := &shipped{configuration: firstDocument[object](t, "configuration.yaml")}
	for _, condition := range firstDocument[registrationv1.MutatingWebhookConfiguration](t, "configuration.yaml").Webhooks[0].MatchConditions {
		s.calls = append(s.calls, compile(condition.Expression))
	}
	policy := firstDocument[registrationv1.ValidatingAdmissionPolicy](t, "backstop.yaml").Spec
	for _, condition := range policy.MatchConditions {
		s.matches = append(s.matches, compile(condition.Expression))
	}
	for _, v := range policy.Variables {
		s.variables = append(s.variables, variable{v.Name, compile(v.Expression)})
	}
	s.allows, s.message = compile(policy.Validations[0].Expression), compile(policy.Validations[0].MessageExpression)
	return s
}

// evaluate fails on an error, which the API server would ignore in silence.
func evaluate(t testing.TB, program cel.Program, input object) ref.Val {
	t.Helper()
	value, _, err := program.Eval(input)
	if err != nil {
		t.Fatalf("%v, on %v", err, input)
	}
	return value
}

func allHold(t testing.TB, conditions []cel.Program, input object) bool {
	t.Helper()
	holds := true
	for _, condition := range conditions {
		holds = evaluate(t, condition, input).Value().(bool) && holds
	}
	return holds
}

// refusal returns the backstop's message, or "".
func (s *shipped) refusal(t testing.TB, input object) string {
	t.Helper()
	if input["oldObject"] == nil || !allHold(t, s.matches, input) {
		return ""
	}
	variables := object{}
	input["variables"] = variables
	for _, v := range s.variables {
		variables[v.name] = evaluate(t, v.program, input)
	}
	if evaluate(t, s.allows, input).Value().(bool) {
		return ""
	}
	return evaluate(t, s.message, input).Value().(string)
}
