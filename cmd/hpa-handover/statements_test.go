package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"
)

var commandPackages = []string{
	"adopt", "adopt/yamledit", "apps", "appset", "argocd", "audit", "check", "checkout", "cli", "cluster", "deployer", "discover",
	"evidence", "finding", "finding/output", "ignore", "manifest", "plan", "predict",
}

// inspect visits each node of the commands' code, without their tests, and reports the fault that it returns.
func inspect(t *testing.T, fault func(ast.Node) string) {
	positions := token.NewFileSet()
	for _, dir := range commandPackages {
		names, err := filepath.Glob(filepath.Join("../../internal", dir, "*.go"))
		if err != nil || len(names) == 0 {
			t.Fatalf("internal/%s has no Go files: %v", dir, err)
		}
		for _, name := range names {
			if strings.HasSuffix(name, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				if message := fault(node); message != "" {
					t.Errorf("%s: %s", positions.Position(node.Pos()), message)
				}
			}
		}
	}
}

// "if progress.erase(); err != nil" reads as a check of erase.
func TestNoStatementHidesInACondition(t *testing.T) {
	inspect(t, func(node ast.Node) string {
		var first ast.Stmt
		switch node := node.(type) {
		case *ast.IfStmt:
			first = node.Init
		case *ast.SwitchStmt:
			first = node.Init
		case *ast.TypeSwitchStmt:
			first = node.Init
		}
		if first == nil || declaresOrSetsError(first) {
			return ""
		}
		return "put the statement on a line of its own"
	})
}

func declaresOrSetsError(statement ast.Stmt) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	if !ok {
		return false
	}
	last, ok := assignment.Lhs[len(assignment.Lhs)-1].(*ast.Ident)
	return assignment.Tok == token.DEFINE || ok && strings.HasSuffix(strings.ToLower(last.Name), "err")
}

// An assignment in init is a dependency that no import shows.
func TestNoInitSetsAGlobal(t *testing.T) {
	inspect(t, func(node ast.Node) string {
		function, ok := node.(*ast.FuncDecl)
		if !ok || function.Name.Name != "init" {
			return ""
		}
		for inner := range ast.Preorder(function) {
			if assignment, ok := inner.(*ast.AssignStmt); ok && assignment.Tok != token.DEFINE {
				return "init sets a variable; pass the value, or import what is needed"
			}
		}
		return ""
	})
}
