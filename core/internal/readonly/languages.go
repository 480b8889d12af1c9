package readonly

import (
	"errors"
	"slices"
	"strings"
	"unicode"
)

// This file judges the programs whose arguments are programs themselves.

func (run invocation) sed(args []argument) error {
	line, err := options{flags: "-E -n -r -s -z --quiet --silent --regexp-extended", values: "-e --expression"}.parse(run.name, args)
	if err != nil {
		return err
	}
	files, err := searched(line, "-e --expression")
	if err != nil {
		return err
	}
	scripts := line.valuesOf("-e --expression")
	if len(scripts) == 0 && len(line.operands) > 0 {
		scripts = []string{line.operands[0].text}
	} else if len(line.late) > 0 {
		return errors.New("`sed` has options after a file, which BSD's would take for its script")
	}
	for _, script := range scripts {
		if !sedOnlyPrints(script) {
			return unknown(run.name, script)
		}
	}
	return each(run.files(files, line), run.read)
}

// sedOnlyPrints reports whether a script does no more than select lines, substitute and print.
func sedOnlyPrints(script string) bool {
	if strings.Contains(script, "\n") {
		return false
	}
	for ok := true; ok; {
		script = strings.TrimLeft(script, " \t;,!{}$~+0123456789pPdDqnNgGhHx=")
		switch {
		case script == "":
			return true
		case script[0] == '/':
			script, ok = cutSedPart(script[1:], '/', true)
			script = strings.TrimPrefix(script, "I")
		case script[0] == 's' && len(script) > 1 && strings.IndexByte("/|#,:@", script[1]) >= 0:
			script, ok = cutSubstitution(script[2:], script[1])
		default:
			return false
		}
	}
	return false
}

// cutSubstitution returns what follows the pattern, the replacement and the flags of an s command.
func cutSubstitution(text string, delimiter byte) (rest string, ok bool) {
	if rest, ok = cutSedPart(text, delimiter, true); !ok {
		return "", false
	}
	if rest, ok = cutSedPart(rest, delimiter, false); !ok {
		return "", false
	}
	rest = strings.TrimLeft(rest, "gpiI0123456789 ")
	return rest, rest == "" || rest[0] == ';' || rest[0] == '}'
}

// cutSedPart returns what follows the next delimiter. Versions of sed differ on whether one in brackets
// counts, so that is refused.
func cutSedPart(text string, delimiter byte, isPattern bool) (rest string, ok bool) {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == delimiter:
			return text[i+1:], true
		case text[i] == '\\':
			i++
		case text[i] == '[' && isPattern:
			size := bracketSize(text[i:])
			if size == 0 || strings.IndexByte(text[i:i+size], delimiter) >= 0 {
				return "", false
			}
			i += size - 1
		}
	}
	return "", false
}

// bracketSize returns the length of the bracket expression that text starts with, or 0 if it has no clear end.
func bracketSize(text string) int {
	rest := strings.TrimPrefix(strings.TrimPrefix(text[1:], "^"), "]")
	for rest != "" {
		switch {
		case rest[0] == ']':
			return len(text) - len(rest) + 1
		case strings.HasPrefix(rest, "[:"):
			var closed bool
			if rest, closed = strings.CutPrefix(strings.TrimLeft(rest[2:], "abcdefghijklmnopqrstuvwxyz"), ":]"); !closed {
				return 0
			}
		case strings.HasPrefix(rest, "[.") || strings.HasPrefix(rest, "[="):
			return 0
		default:
			rest = rest[1:]
		}
	}
	return 0
}

func (run invocation) awk(args []argument) error {
	line, err := options{values: "-F -v"}.parse(run.name, args)
	if err != nil {
		return err
	}
	files, err := searched(line, "")
	if err != nil {
		return err
	}
	if len(line.operands) == 0 || len(line.late) > 0 {
		return unknown(run.name)
	}
	if program := line.operands[0].text; !awkOnlyPrints(program) {
		return unknown(run.name, program)
	}
	return each(files, run.read)
}

// awkOnlyPrints reports whether a program lacks every word and sign with which awk reaches a file, a
// command or the environment. It does not parse, so those in strings and patterns count too.
func awkOnlyPrints(program string) bool {
	words := []string{"system", "getline", "ENVIRON", "ARGV", "ARGC", "SYMTAB", "PROCINFO", "extension", "@", "|", "\\\n"}
	program = strings.ReplaceAll(program, "||", " ")
	_, printing, _ := strings.Cut(program, "print") // before it, ">" can only compare
	return !strings.Contains(printing, ">") && !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(program, word) })
}

func (run invocation) jq(args []argument) error {
	line, err := options{
		flags: `-a -c -C -e -j -M -n -r -R -s -S --compact-output --exit-status --join-output --null-input --raw-input --raw-output
			--slurp --sort-keys --tab`,
	}.parse(run.name, args)
	if err != nil {
		return err
	}
	files, err := searched(line, "")
	if err != nil {
		return err
	}
	if len(line.operands) > 0 && !jqOnlyFilters(line.operands[0].text) {
		return unknown(run.name, line.operands[0].text)
	}
	return each(files, run.read)
}

// jqOnlyFilters reports whether a filter reads neither the environment nor a module.
func jqOnlyFilters(filter string) bool {
	for _, word := range []string{"env", "ENV", "import", "include", "modulemeta", "get_search_list"} {
		for at := range len(filter) {
			if !strings.HasPrefix(filter[at:], word) {
				continue
			}
			isField := strings.HasSuffix(filter[:at], ".") && !strings.HasSuffix(filter[:at], "..")
			end := at + len(word)
			if !isField && (end == len(filter) || !unicode.IsLetter(rune(filter[end]))) {
				return false
			}
		}
	}
	return true
}

// printf refuses -v and %n, which assign to a variable.
func (run invocation) printf(args []argument) error {
	if len(args) == 0 || len(args[0].matches) > 0 {
		return unknown(run.name)
	}
	format := args[0].text
	if strings.HasPrefix(format, "-") && !strings.HasPrefix(format, "---") {
		return unknown(run.name, format)
	}
	for _, conversion := range strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:] {
		if kind := strings.TrimLeft(conversion, "-+ #.0123456789"); kind == "" || !strings.ContainsAny(kind[:1], "sdifxc") {
			return unknown(run.name, format)
		}
	}
	return nil
}

// test accepts one question about one file. Among the others is -v, which runs what a subscript holds.
func (run invocation) test(args []argument) error {
	if run.name == "[" && len(args) > 0 && args[len(args)-1].text == "]" {
		args = args[:len(args)-1]
	}
	if len(args) > 0 && args[0].text == "!" {
		args = args[1:]
	}
	if len(args) != 2 || !listed("-d -e -f -h -L -r -s -w -x", args[0].text) || args[1].pattern {
		return unknown(run.name)
	}
	return run.look(args[1].text)
}
