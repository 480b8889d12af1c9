package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file works out words that hold only text, quotes and plain variables. It runs nothing.

// Exports returns what the lines of a script such as `export PATH="$PATH:/opt/bin"` assign, as NAME=VALUE.
// skipped is the number of the first line that does anything else, or 0.
func Exports(source string, getenv func(name string) string) (variables []string, skipped int) {
	assigned := map[string]string{}
	lookup := func(name string) string {
		if value, ok := assigned[name]; ok {
			return value
		}
		return getenv(name)
	}
	skip := func(line int) {
		if skipped == 0 {
			skipped = line
		}
	}
	number := 0
	for line := range strings.Lines(source) {
		number++
		assigns, ok := assignments(strings.TrimSpace(line))
		if !ok {
			skip(number)
		}
		for _, assign := range assigns {
			value, known := wordValue(assign.Value, lookup)
			if !known || assign.Name == nil || assign.Array != nil || assign.Index != nil || assign.Append {
				skip(number)
			} else if !assign.Naked {
				assigned[assign.Name.Value] = value
				variables = append(variables, assign.Name.Value+"="+value)
			}
		}
	}
	return variables, skipped
}

// assignments returns those of a line, and whether it holds nothing else.
func assignments(line string) (assigns []*syntax.Assign, ok bool) {
	file := parseFlat(line)
	if file == nil {
		return nil, false
	}
	for _, stmt := range file.Stmts {
		call, isCall := stmt.Cmd.(*syntax.CallExpr)
		decl, isDecl := stmt.Cmd.(*syntax.DeclClause)
		switch {
		case isCall && len(call.Args) == 0:
			assigns = append(assigns, call.Assigns...)
		case isDecl && decl.Variant.Value == "export":
			assigns = append(assigns, decl.Args...)
		default:
			return nil, false
		}
	}
	return assigns, true
}

// parseFlat returns nil for text that does not parse, or that could nest deeply enough to overflow the parser's stack.
func parseFlat(source string) *syntax.File {
	const mostBytes = 32 << 10
	if len(source) > mostBytes {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return nil
	}
	return file
}

// Expanded returns the words of each simple command in a script. A word that only a shell could work out is "".
func Expanded(source string, getenv func(name string) string) (commands [][]string) {
	file := parseFlat(source)
	if file == nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok {
			words := make([]string, len(call.Args))
			for i, arg := range call.Args {
				words[i], _ = wordValue(arg, getenv)
			}
			commands = append(commands, words)
		}
		return true
	})
	return commands
}

func wordValue(word *syntax.Word, getenv func(string) string) (value string, known bool) {
	if word == nil {
		return "", true
	}
	value, known = partsValue(word.Parts, false, getenv)
	if first, ok := word.Parts[0].(*syntax.Lit); ok && known && strings.HasPrefix(first.Value, "~/") {
		value = getenv("HOME") + value[1:]
	}
	return value, known
}

func partsValue(parts []syntax.WordPart, inQuotes bool, getenv func(string) string) (string, bool) {
	var out strings.Builder
	for _, part := range parts {
		text, known := partValue(part, inQuotes, getenv)
		if !known {
			return "", false
		}
		out.WriteString(text)
	}
	return out.String(), true
}

func partValue(part syntax.WordPart, inQuotes bool, getenv func(string) string) (string, bool) {
	switch part := part.(type) {
	case *syntax.Lit:
		return unescape(part.Value, inQuotes), true
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	case *syntax.DblQuoted:
		return partsValue(part.Parts, true, getenv)
	case *syntax.ParamExp:
		if part.Param == nil || part.Excl || part.Length || part.Index != nil || part.Slice != nil || part.Repl != nil {
			return "", false
		}
		value := getenv(part.Param.Value)
		switch {
		case part.Exp == nil:
			return value, true
		case part.Exp.Op != syntax.DefaultUnsetOrNull:
			return "", false
		case value != "":
			return value, true
		}
		return wordValue(part.Exp.Word, getenv)
	}
	return "", false
}
