package access

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/shell"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/wildcard"
)

func checkCommandPattern(pattern string) error {
	if strings.ContainsAny(pattern, "(`") {
		return nil
	}
	script := shell.Parse(pattern)
	if len(script.Commands) > 1 {
		first := Rule{name: execRule, pattern: script.Commands[0].Source()}
		return fmt.Errorf(`commands joined by |, && or ; are judged one by one; write a rule for each, such as "%s"`, first)
	}
	if len(script.Commands) == 1 && len(script.Writes) > 0 {
		return fmt.Errorf(`a redirection is no part of a command's text; to protect a file, deny "%s(%s)"`, writeRule, script.Writes[0])
	}
	return nil
}

// spans reports whether a pattern is more than one command's text.
func (r Rule) spans() bool { return r.origin != "" && checkCommandPattern(r.pattern) != nil }

// matchCommand matches a command, with or without its quotes. "ls *" also matches a bare "ls".
func matchCommand(pattern string, c shell.Command) bool {
	bare := strings.TrimSuffix(pattern, " *")
	match := func(text string) bool { return wildcard.Match(pattern, text) || wildcard.Match(bare, text) }
	// Without its quotes, a program called "git status" would pass for git.
	spaced := len(c.Words) > 0 && strings.Contains(c.Words[0].Value, " ")
	return match(c.Source()) || !spaced && match(c.Text())
}

// restrictsCommand also reads "rm:*" as other agents do, for "rm" and any arguments.
func restrictsCommand(pattern string, c shell.Command) bool {
	start, foreign := strings.CutSuffix(pattern, ":*")
	return matchCommand(pattern, c) || foreign && matchCommand(start+" *", c)
}

// obstacle says why no pattern can vouch for the script, or returns "".
func obstacle(script *shell.Script) string {
	if reason := cmp.Or(script.Unknown, script.Effect); reason != "" {
		return reason
	}
	for _, c := range script.Commands {
		if len(c.Words) > 0 && c.Words[0].Dynamic {
			return "takes a program's name from an expansion"
		}
	}
	if len(script.Commands) == 0 {
		return "names no program"
	}
	return ""
}

// uncovered returns the script's commands that none of the rules allows.
func (r Rules) uncovered(script *shell.Script) []shell.Command {
	return slices.DeleteFunc(slices.Clone(script.Commands), r.allowCommand)
}

func (r Rules) allowCommand(c shell.Command) bool {
	return slices.ContainsFunc(r, func(rule Rule) bool { return rule.pattern != "" && matchCommand(rule.pattern, c) })
}

func (r Rules) allowScript(script *shell.Script) bool {
	if slices.ContainsFunc(r, func(rule Rule) bool { return rule.pattern == "" }) {
		return true
	}
	return len(r) > 0 && obstacle(script) == "" && len(r.uncovered(script)) == 0
}

// listCommands names the first few commands.
func listCommands(commands []shell.Command) string {
	const most = 3
	var names []string
	for _, c := range commands[:min(len(commands), most)] {
		names = append(names, "`"+plain.Clip(c.Source(), 100)+"`")
	}
	if len(commands) > most {
		names = append(names, fmt.Sprintf("%d more", len(commands)-most))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// maxSuggestions is the most rules that a person is asked to agree to at once.
const maxSuggestions = 20

// suggestCommands returns rules that allow all the commands, or none if one has no narrow rule.
func suggestCommands(commands []shell.Command) (texts []string) {
	var rules Rules
	for _, c := range commands {
		if rules.allowCommand(c) {
			continue
		}
		if takesCode(c) {
			return nil
		}
		text := Rule{name: execRule, pattern: commandPattern(c)}.String()
		added, err := ParseRules([]string{text})
		if err != nil || !added.allowCommand(c) || len(texts) == maxSuggestions {
			return nil
		}
		rules, texts = append(rules, added...), append(texts, text)
	}
	return texts
}

// takesCode reports whether c is an interpreter with no script or code among its arguments. It runs
// whatever it is fed, so even its exact text would be no narrow rule.
func takesCode(c shell.Command) bool {
	const interpreters = ",sh,bash,dash,zsh,python,python3,node,ruby,perl,php,lua,"
	return len(c.Words) > 0 && strings.Contains(interpreters, ","+filepath.Base(c.Words[0].Value)+",") &&
		(len(c.Words) == 1 || c.Words[1].Value == "-" || c.Words[1].Value == "-s")
}

// routine lists the commands whose arguments a suggested rule leaves open, since they are run again
// and again with different ones. Any other command is suggested exactly as it is.
const routine = ",cd,ls,pwd,echo,wc,which,mkdir,touch,pytest,tsc" +
	",git status,git diff,git log,git show,git add,git commit,git blame" +
	",go build,go test,go vet,go fmt,go doc,go list,cargo build,cargo test,cargo check,cargo clippy,cargo fmt" +
	",npm test,pnpm test,yarn test,bun test,dotnet build,dotnet test,mvn test,make test,ruff check,"

func commandPattern(c shell.Command) string {
	for n := 1; n <= min(2, len(c.Words)) && len(c.Assigns) == 0; n++ {
		start := shell.Command{Words: c.Words[:n]}.Source()
		if !strings.Contains(start, ",") && strings.Contains(routine, ","+start+",") {
			return start + " *"
		}
	}
	return wildcard.Literal(c.Source())
}

// visited returns the working directory, and those that the script's first few cd commands lead to.
func visited(dir, home string, script *shell.Script) []string {
	const most = 16
	dirs := []string{dir}
	for _, c := range script.Commands {
		if n := len(c.Words); n > 1 && len(dirs) < most && (c.Words[0].Value == "cd" || c.Words[0].Value == "pushd") {
			// The last cd may have ended with its subshell.
			for _, from := range slices.Compact([]string{dir, dirs[len(dirs)-1]}) {
				dirs = append(dirs, filepath.Clean(paths.Abs(from, home, tilde(c.Words[n-1].Value))))
			}
		}
	}
	return dirs
}

// tilde spells a path that starts from $HOME with "~".
func tilde(file string) string {
	for _, home := range []string{"$HOME/", "${HOME}/"} {
		if rest, ok := strings.CutPrefix(file, home); ok {
			return "~/" + rest
		}
	}
	return file
}

// mentioning returns the script's arguments that hold the name of one of the files, and are worth resolving.
func mentioning(files []string, script *shell.Script) (words []string) {
	for _, c := range script.Commands {
		for _, word := range c.Words {
			if slices.ContainsFunc(files, func(file string) bool { return strings.Contains(word.Value, filepath.Base(file)) }) {
				words = append(words, word.Value)
			}
		}
	}
	return words
}
