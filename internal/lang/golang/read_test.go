package golang

import (
	"strings"
	"testing"

	"lilygate/internal/lang/syntax"
)

var trees = map[string]string{
	`import ("os/exec"; y "a/b"; . "c"; "math/rand/v2"; "gopkg.in/yaml.v3")`: `(block (import os.exec exec) (import a.b y) (import c) ` +
		`(import math.rand rand) (import gopkg.in.yaml.v3 yaml))`,
	`var a, b = f()`:                               `(assign (list a b) (call f))`,
	`var a = "x\x41" + b + "\xff"`:                 `(assign a (join "xA" b "ÿ"))`,
	`var a = string([]byte{0x41, 'B'})`:            `(assign a (call string (list 65 66)))`,
	`var a = &T{K: 1}`:                             `(assign a (call T (pair K 1)))`,
	`func (r *T[X]) M(a int) { r.x += a }`:         `(class T (list) (block (function M (list a) (block (assign (member x self) (join (member x self) a))))))`,
	`func f() (n int) { go g(); return }`:          `(function f (list) (block (call g) (return n)))`,
	`func f() { if a := g(); a >= 1 {} }`:          `(block (assign a (call g)) (if (op < a 1) (block)))`,
	`func f() { switch { case a: g() } }`:          `(if a (block (call g)))`,
	`import h "net/http"; func f(r *h.Request) {}`: `(assign r net.http.Request)`,
	"// #include <a.h>\n// int f();\nimport \"C\"": `(call cgo "int f();")`,
	"// #include <a.h>\nimport \"C\"":              `(block (block))`,
	"//go:linkname f syscall.forkExec\nfunc f()":   `(call linkname "syscall.forkExec")`,
}

func TestParse(t *testing.T) {
	for source, want := range trees {
		tree, err := parse([]byte("package p\n" + source))
		if err != nil || !strings.Contains(tree.String(), want) {
			t.Errorf("%s\ngot  %v, %v\nwant %s", source, tree, err, want)
		}
	}
}

func TestEndlessNestingIsAnError(t *testing.T) {
	for _, depth := range []int{maxDepth, 200_000} {
		if _, err := parse([]byte("package p; var a = " + strings.Repeat("(", depth) + "1" + strings.Repeat(")", depth))); err == nil {
			t.Errorf("%d parentheses were read", depth)
		}
	}
}

func FuzzParse(f *testing.F) {
	for source := range trees {
		f.Add("package p\n" + source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		var check func(n *syntax.Node)
		check = func(n *syntax.Node) {
			if n.Line < 1 || n.Line > strings.Count(source, "\n")+1 {
				t.Fatalf("%v is on line %d", n, n.Line)
			}
			if n.Span != nil && (n.Span[0] >= n.Span[1] || n.Span[1] > len(source)) {
				t.Fatalf("%v spans %v", n, n.Span)
			}
			for _, kid := range n.Kids {
				check(kid)
			}
		}
		if tree, err := parse([]byte(source)); err == nil {
			check(tree)
		}
	})
}
