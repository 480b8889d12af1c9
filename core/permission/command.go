package permission

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/shell"
)

func checkCommandPattern(pattern string) error {
	script := shell.Parse(pattern)
	if len(script.Commands) > 1 && !strings.ContainsAny(pattern, "(`") {
		return errors.New("commands joined by |, && or ; are judged one by one; write a rule for each, such as \"bash(" + script.Commands[0].Source() + ")\"")
	}
	if len(script.Commands) == 1 && len(script.Writes) > 0 && !strings.ContainsAny(pattern, "(`") {
		return errors.New("a redirection is no part of a command's text; to protect a file, deny \"fs_write(" + script.Writes[0] + ")\"")
	}
	return nil
}

// matchCommand matches a command, with or without its quotes. "ls *" also matches a bare "ls".
func matchCommand(pattern string, c shell.Command) bool {
	bare := strings.TrimSuffix(pattern, " *")
	match := func(text string) bool { return wildcard(pattern, text) || wildcard(bare, text) }
	// Without its quotes, a program called "git status" would pass for git.
	spaced := len(c.Words) > 0 && strings.Contains(c.Words[0].Value, " ")
	return match(c.Source()) || !spaced && match(c.Text())
}

// deniesCommand also reads "rm:*" as other agents do, for "rm" and any arguments.
func deniesCommand(pattern string, c shell.Command) bool {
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

func (r Rules) allowCommand(tool string, c shell.Command) bool {
	return r.find(tool, func(pattern string) bool { return matchCommand(pattern, c) }) != nil
}

func (r Rules) allowScript(req *request) bool {
	script := req.script()
	return obstacle(script) == "" && !slices.ContainsFunc(script.Commands, func(c shell.Command) bool { return !r.allowCommand(req.Name, c) })
}

// maxSuggestions is the most rules that a person is asked to agree to at once.
const maxSuggestions = 20

// missing returns a rule for each command of the request that r does not allow.
func (r Rules) missing(req *request) (texts []string) {
	r = slices.Clone(r)
	for _, c := range req.script().Commands {
		if r.allowCommand(req.Name, c) {
			continue
		}
		if takesCode(c) {
			return nil
		}
		text := Rule{req.Name, commandPattern(c)}.String()
		added, err := ParseRules([]string{text})
		if err != nil || !added.allowCommand(req.Name, c) || len(texts) == maxSuggestions {
			return nil
		}
		r, texts = append(r, added...), append(texts, text)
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
	return literal(c.Source())
}

// refuseScript says why a script is refused, or else why the deny rules cannot be checked.
func (e Engine) refuseScript(req *request) (reason, doubt string) {
	if len(e.Deny) == 0 && len(e.Secrets) == 0 {
		return "", ""
	}
	script := req.script().Unwrap()
	for _, c := range script.Commands {
		if rule := e.Deny.find(req.Name, func(pattern string) bool { return deniesCommand(pattern, c) }); rule != nil {
			return deniedBy(*rule), ""
		}
	}
	dirs := visited(req, script)
	reason = cmp.Or(
		e.refuseFiles(req, "fs_read", dirs, script.Reads),
		e.refuseFiles(req, "fs_write", dirs, script.Writes),
		Engine{Secrets: e.Secrets}.refuseFiles(req, "fs_read", dirs, e.mentioningSecrets(script)),
	)
	if e.Deny.find(req.Name, func(string) bool { return true }) != nil {
		doubt = script.Unknown
	}
	return reason, doubt
}

// visited returns the working directory, and those that the script's first few cd commands lead to.
func visited(req *request, script *shell.Script) []string {
	const most = 16
	dirs := []string{req.Dir}
	for _, c := range script.Commands {
		if n := len(c.Words); n > 1 && len(dirs) < most && (c.Words[0].Value == "cd" || c.Words[0].Value == "pushd") {
			// The last cd may have ended with its subshell.
			for _, from := range slices.Compact([]string{req.Dir, dirs[len(dirs)-1]}) {
				dirs = append(dirs, filepath.Clean(paths.Abs(from, req.home, tilde(c.Words[n-1].Value))))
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

// mentioningSecrets returns the arguments that hold a secret's name, and are worth resolving.
func (e Engine) mentioningSecrets(script *shell.Script) (files []string) {
	for _, c := range script.Commands {
		for _, word := range c.Words {
			if slices.ContainsFunc(e.Secrets, func(secret string) bool { return strings.Contains(word.Value, filepath.Base(secret)) }) {
				files = append(files, word.Value)
			}
		}
	}
	return files
}

// refuseFiles says why the given file tool would be refused one of the files that a script names.
func (e Engine) refuseFiles(req *request, tool string, dirs, files []string) string {
	// A rule against a whole tool turns that tool off, and says nothing about any file.
	e.Deny = slices.DeleteFunc(slices.Clone(e.Deny), func(r Rule) bool { return r.pattern == "" })
	guard := e.lazyGuard(req.Root, tool)
	for _, file := range files {
		for _, dir := range dirs {
			named := paths.Abs(dir, req.home, tilde(file))
			if reason := cmp.Or(guard().refusal(resolved(named)), guard().refusal(filepath.Clean(named))); reason != "" {
				return "the command uses " + file + ", and " + reason
			}
		}
	}
	return ""
}
