package readonly

import (
	"fmt"
	"slices"
	"strings"
)

// options lists what a program may be given, as words with spaces between. Abbreviations are not accepted.
type options struct {
	// flags take no value, unless one ends in "=": that may have a value in the same word, as --color=auto.
	flags string
	// values take one, in the same word or the next.
	values string
	// numbers accepts -20 and its like.
	numbers bool
	// apart is for programs that do not parse options in the usual way: only flags may share a word.
	apart bool
}

// commandLine is what parsing made of the arguments.
type commandLine struct {
	given    []option
	operands []argument
	// beforeDashes is the number of operands before "--", or all of them if there is none.
	beforeDashes int
	// late holds the options, with their values, that follow an operand. BSD's programs take them for operands.
	late []string
}

type option struct{ name, value string }

func (l *commandLine) has(names string) bool { return len(l.valuesOf(names)) > 0 }

func (l *commandLine) valuesOf(names string) (values []string) {
	for _, o := range l.given {
		if listed(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

func listed(list, word string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// parse sorts arguments into options and operands, and refuses an option that is not listed.
func (o options) parse(program string, args []argument) (*commandLine, error) {
	line := &commandLine{beforeDashes: -1}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if line.beforeDashes >= 0 || arg.text == "-" || !strings.HasPrefix(arg.text, "-") {
			if line.beforeDashes < 0 && slices.ContainsFunc(arg.matches, func(name string) bool { return name[0] == '-' }) {
				return nil, fmt.Errorf("%s matches a file whose name `%s` would take for an option", arg.text, program)
			}
			line.operands = append(line.operands, arg)
			continue
		}
		first := i
		if arg.text == "--" {
			line.beforeDashes = len(line.operands)
		} else {
			given, needsValue := o.parseWord(arg.text)
			if given == nil || needsValue && i+1 == len(args) {
				return nil, unknown(program, arg.text)
			}
			if needsValue {
				i++
				given[len(given)-1].value = args[i].text
			}
			line.given = append(line.given, given...)
		}
		for _, used := range args[first : i+1] {
			if len(used.matches) > 0 {
				return nil, fmt.Errorf("%s needs quotes, as the shell would expand it", used.text)
			}
			if len(line.operands) > 0 {
				line.late = append(line.late, used.text)
			}
		}
	}
	if line.beforeDashes < 0 {
		line.beforeDashes = len(line.operands)
	}
	return line, nil
}

// parseWord returns the options in one word, or nil if one is not listed. needsValue says that the
// last takes the next word.
func (o options) parseWord(word string) (given []option, needsValue bool) {
	switch {
	case listed(o.flags, word) && !strings.HasSuffix(word, "=") || o.numbers && isNumber(word[1:]):
		return []option{{name: word}}, false
	case listed(o.values, word):
		return []option{{name: word}}, true
	case strings.HasPrefix(word, "--"):
		name, value, attached := strings.Cut(word, "=")
		if listed(o.flags, name+"=") || attached && listed(o.values, name) {
			return []option{{name, value}}, false
		}
		return nil, false
	}
	for i := 1; i < len(word); i++ {
		name, rest := "-"+word[i:i+1], word[i+1:]
		switch {
		case listed(o.flags, name):
			given = append(given, option{name: name})
		case listed(o.flags, name+"="):
			return append(given, option{name, rest}), false
		case listed(o.values, name) && !o.apart:
			return append(given, option{name, rest}), rest == ""
		default:
			return nil, false
		}
	}
	return given, false
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
