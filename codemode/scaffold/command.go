package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parseCommand reads one program and its arguments. Nothing is expanded: $NAME is kept as ${NAME},
// for the server's configuration to fill in each time it starts.
func parseCommand(command string) (server, error) {
	words, err := splitCommand(command)
	if err != nil {
		return server{}, fmt.Errorf("the server's command %q: %w", command, err)
	}
	s := server{Env: map[string]string{}}
	for i, word := range words {
		// A container's "-e NAME" reads the variable from the environment, which is otherwise withheld.
		if i > 0 && (words[i-1] == "-e" || words[i-1] == "--env") && syntax.ValidName(word) {
			s.Env[word] = "${" + word + "}"
		}
		// The server will not start in the folder where the command was typed.
		if _, err := os.Stat(word); err == nil && (word == "." || strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../")) {
			if words[i], err = filepath.Abs(word); err != nil {
				return server{}, err
			}
		}
	}
	s.Command, s.Args = words[0], words[1:]
	return s, nil
}

var errShell = errors.New("it runs without a shell, so it cannot hold | & ; < > or a substitution; quote that text, or put the command in a script")

func splitCommand(command string) ([]string, error) {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, err
	}
	if len(file.Stmts) == 0 {
		return nil, errors.New("it is empty")
	}
	first := file.Stmts[0]
	call, ok := first.Cmd.(*syntax.CallExpr)
	if !ok || len(file.Stmts) > 1 || len(first.Redirs) > 0 || first.Semicolon.IsValid() || first.Negated {
		return nil, errShell
	}
	if len(call.Assigns) > 0 {
		return nil, fmt.Errorf("it cannot start by setting %s; add that under \"env\" in %s afterwards", call.Assigns[0].Name.Value, SourcesFile)
	}
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		if words[i], err = unquote(command, word.Parts, `(?s)\\(.)`); err != nil {
			return nil, err
		}
	}
	return words, nil
}

// unquote joins a word's parts. escapes matches the backslashes that count in them.
func unquote(command string, parts []syntax.WordPart, escapes string) (word string, err error) {
	for _, part := range parts {
		var text string
		switch part := part.(type) {
		case *syntax.Lit:
			text = regexp.MustCompile(escapes).ReplaceAllString(part.Value, "$1")
		case *syntax.SglQuoted:
			text = part.Value
		case *syntax.DblQuoted:
			text, err = unquote(command, part.Parts, "\\\\([\\\\\"$`])")
		case *syntax.ParamExp:
			if text = command[part.Pos().Offset():part.End().Offset()]; part.Short {
				text = "${" + part.Param.Value + "}"
			}
		default:
			err = errShell
		}
		if err != nil {
			return "", err
		}
		word += text
	}
	return word, nil
}
