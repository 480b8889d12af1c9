package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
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
		if i > 0 && (words[i-1] == "-e" || words[i-1] == "--env") && word != "" && leadingName(word) == word {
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

var errShell = errors.New("it runs without a shell, so it cannot hold | & ; < > or a substitution; " +
	"quote that text, or put the command in a script")

// splitCommand knows quotes and backslashes as a shell does. The rest of a shell's syntax is either
// refused or plain text, so that "#fff" is no comment.
func splitCommand(command string) (words []string, err error) {
	command = strings.TrimLeft(command, blanks)
	if name := leadingName(command); name != "" && strings.HasPrefix(command[len(name):], "=") {
		return nil, fmt.Errorf("it cannot start by setting %s; add that under \"env\" in %s afterwards", name, SourcesFile)
	}
	for command != "" {
		if rest, continued := strings.CutPrefix(command, "\\\n"); continued {
			command = strings.TrimLeft(rest, blanks)
			continue
		}
		var word string
		if word, command, err = cutWord(command); err != nil {
			return nil, err
		}
		words, command = append(words, word), strings.TrimLeft(command, blanks)
	}
	if len(words) == 0 || words[0] == "" {
		return nil, errors.New("it is empty")
	}
	return words, nil
}

const blanks = " \t\r\n"

func cutWord(text string) (word, rest string, err error) {
	var b strings.Builder
	var quote byte
	for ; text != "" && (quote != 0 || !strings.Contains(blanks, text[:1])); text = text[1:] {
		switch c, after := text[0], text[1:]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			b.WriteByte(c)
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == '\\' && after != "" && (quote == 0 || strings.Contains("\\\"$`\n", after[:1])):
			if text = after; text[0] != '\n' {
				b.WriteByte(text[0])
			}
		case c == '`' || strings.HasPrefix(text, "$(") || quote == 0 && strings.Contains("|&;<>", text[:1]):
			return "", "", errShell
		case c == '$' && leadingName(after) != "":
			name := leadingName(after)
			b.WriteString("${" + name + "}")
			text = text[len(name):]
		default:
			b.WriteByte(c)
		}
	}
	if quote != 0 {
		return "", "", fmt.Errorf("the quote %c is not closed", quote)
	}
	return b.String(), text, nil
}

// leadingName returns the variable's name that text starts with, or "".
func leadingName(text string) string {
	for i, r := range text {
		if r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (i == 0 || r < '0' || r > '9') {
			return text[:i]
		}
	}
	return text
}
