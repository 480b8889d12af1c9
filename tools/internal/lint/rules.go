//go:build ruleguard

// Package lint holds the project's own lint rules, which golangci-lint runs through gocritic.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

// A statement before an if's condition reads as a part of the test. One that the condition does not
// look at belongs on a line of its own.
func hiddenStatement(m dsl.Matcher) {
	const advice = "the condition does not test this statement; give it a line of its own"

	m.Match(
		`if $first; $test { $*_ }`,
		`if $first; $test { $*_ } else { $*_ }`,
		`if $first; $test { $*_ } else if $*_ { $*_ }`,
	).Where(m["first"].Node.Is("ExprStmt") || m["first"].Node.Is("IncDecStmt") || m["first"].Text.Matches(`^[\w.]+ [-+*|&]= `)).Report(advice)

	m.Match(
		`if $a = $_; $test { $*_ }`,
		`if $a = $_; $test { $*_ } else { $*_ }`,
		`if $a = $_; $test { $*_ } else if $*_ { $*_ }`,
		`if $a := $_; $test { $*_ }`,
		`if $a := $_; $test { $*_ } else { $*_ }`,
		`if $a := $_; $test { $*_ } else if $*_ { $*_ }`,
	).Where(!m["test"].Contains(`$a`)).Report(advice)

	m.Match(
		`if $a, $b = $_; $test { $*_ }`,
		`if $a, $b = $_; $test { $*_ } else { $*_ }`,
		`if $a, $b = $_; $test { $*_ } else if $*_ { $*_ }`,
		`if $a, $b := $_; $test { $*_ }`,
		`if $a, $b := $_; $test { $*_ } else { $*_ }`,
		`if $a, $b := $_; $test { $*_ } else if $*_ { $*_ }`,
	).Where(!m["test"].Contains(`$a`) && !m["test"].Contains(`$b`)).Report(advice)

	m.Match(
		`if $a, $b, $c = $_; $test { $*_ }`,
		`if $a, $b, $c = $_; $test { $*_ } else { $*_ }`,
		`if $a, $b, $c = $_; $test { $*_ } else if $*_ { $*_ }`,
		`if $a, $b, $c := $_; $test { $*_ }`,
		`if $a, $b, $c := $_; $test { $*_ } else { $*_ }`,
		`if $a, $b, $c := $_; $test { $*_ } else if $*_ { $*_ }`,
	).Where(!m["test"].Contains(`$a`) && !m["test"].Contains(`$b`) && !m["test"].Contains(`$c`)).Report(advice)

	m.Match(
		`if $_, $_ = $_, $_; $test { $*_ }`,
		`if $_, $_ = $_, $_; $test { $*_ } else { $*_ }`,
		`if $_, $_ = $_, $_; $test { $*_ } else if $*_ { $*_ }`,
	).Report(advice)
}

// cmp.Or looks as if it stopped at the first error, but all its arguments have run by then.
func orOverErrors(m dsl.Matcher) {
	m.Match(`cmp.Or($first, $*_)`).
		Where(m["first"].Type.Is("error")).
		Report("cmp.Or does not stop at the first error; test each in turn, or use errors.Join")
}
