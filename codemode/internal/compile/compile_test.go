package compile

import (
	"errors"
	"regexp"
	"strings"
	"testing"
)

func refusal(t *testing.T, code string) *Error {
	t.Helper()
	_, err := Script(code)
	refused, ok := errors.AsType[*Error](err)
	if !ok {
		t.Fatalf("%q compiled", code)
	}
	return refused
}

func TestUnsafeSyntax(t *testing.T) {
	for code, want := range map[string]Position{
		"import fs from 'fs'":                {1, 1},
		"\n  import {a} from 'b'":            {2, 3},
		"import\n* as b from 'b'":            {1, 1},
		"let a; import 'b'":                  {1, 8},
		"import type {A} from 'b'":           {1, 1},
		"import fs = require('fs')":          {1, 1},
		"\nexport const a = 1":               {2, 1},
		"export default 1":                   {1, 1},
		"export type A = 1":                  {1, 1},
		"export {}":                          {1, 1},
		"\r\nawait import('fs')":             {2, 7},
		"const n = 'fs'; return import(n)":   {1, 24},
		"return import.meta.url":             {1, 8},
		"'😀'; require('fs')":                 {1, 7},
		"eval('1')":                          {1, 1},
		"(eval)('1')":                        {1, 2},
		"(0, eval)('1')":                     {1, 5},
		"eval?.('1')":                        {1, 1},
		`\u0065val('1')`:                     {1, 1},
		"`${eval('1')}`":                     {1, 4},
		"Function('1')":                      {1, 1},
		"new Function":                       {1, 5},
		"const f = () => new Function('1');": {1, 21},
	} {
		if got := refusal(t, code); !got.Unsafe || got.At != want {
			t.Errorf("%q: got %+v, want unsafe at %v", code, got, want)
		}
	}
}

func TestLookalikesAreAllowed(t *testing.T) {
	for _, code := range []string{
		"", "return 'import eval() require()'", "// eval(1)\n/* import x from 'y' */", "return `\nimport('x')\neval(1)`",
		"return /eval(1)/", "return 'Promise.resolve().then(import('", "await Promise.resolve().then(() => 1)",
		"const o = {eval() {}, import() {}, require: 1}; o.eval(); o.import()", "tools.db.export({}); tools.js.eval({})",
		"function require(x: string) {} require('x')", "return typeof require", "let f: Function = () => 1",
		"const important = 1, exported = 2", "\uFEFFreturn 1", "#!/usr/bin/env kcode\nreturn 1", "return 1 // no line end",
		"var f; function f() {}", "enum E { A }\ninterface I {}\ntype T = 1\nabstract class C { constructor(private a: 1) {} }",
		"return 1\n;[1].map(x => x)", "throw 1",
	} {
		p, err := Script(code)
		if err != nil {
			t.Errorf("%q: %v", code, err)
		} else if marker := regexp.MustCompile(`(\$\w+)main`).FindStringSubmatch(p.JS)[1]; strings.Count(p.JS, marker) != wrapperMarkers+1 {
			t.Errorf("%q left a marker behind:\n%s", code, p.JS)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for code, want := range map[string]Position{
		"const a = 1;\nconst b = ;":           {2, 11},
		"const a = 1;\r\nconst é = '😀' + ;":   {2, 18},
		"\uFEFFconst b = ;":                   {1, 11},
		"if (a) {\n  b()":                     {2, 6},
		"if (a)":                              {1, 7},
		"return a.":                           {1, 10},
		"return `abc":                         {1, 12},
		"a()\n}":                              {2, 1},
		"}\nleak(); async function g() {":     {1, 1},
		"return 1 }, b = leak(), c = () => {": {1, 10},
		"}; if (0) {":                         {1, 1},
		"with (a) {}":                         {1, 1},
		"let a; let a":                        {1, 12},
		"a() // import\n)":                    {2, 1},
		"```ts\nreturn 1\n```":                {1, 1},
	} {
		if got := refusal(t, code); got.Unsafe || got.At != want || strings.Contains(got.Message, "$") {
			t.Errorf("%q: got %+v, want a syntax error at %v", code, got, want)
		}
	}
}

func FuzzScript(f *testing.F) {
	for _, seed := range []string{"return 1", "}{", "import('a')", "a\r", "`${eval(1)}`", "import\n\u2028x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, code string) {
		_, err := Script(code)
		if refused, ok := errors.AsType[*Error](err); ok && refused.At.Line > len(splitLines(code)) {
			t.Errorf("%+v is past the end", refused)
		}
	})
}
