package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

const maxWrapping = 16

// Unwrap returns the script with each command joined by the others that it amounts to: itself
// without assignments and the program's folder, and what it runs through sudo, xargs, "bash -c" and
// the like. Where a wrapper's options are ambiguous it lists every reading, so the result suits
// refusing a script, never approving one.
func (s *Script) Unwrap() *Script {
	all := &Script{budget: new(*s.budget)}
	all.merge(s, 0)
	return all
}

func (s *Script) merge(other *Script, depth int) {
	s.Unknown = cmp.Or(s.Unknown, other.Unknown)
	s.Reads, s.Writes = append(s.Reads, other.Reads...), append(s.Writes, other.Writes...)
	for _, command := range other.Commands {
		if len(command.Assigns) > 0 {
			s.Commands = append(s.Commands, command)
		}
		s.unwrap(command.Words, command.input, depth)
	}
}

func (s *Script) unwrap(words []Word, in *input, depth int) {
	if depth > maxWrapping {
		s.Unknown = "is nested too deeply"
		return
	}
	if len(words) == 0 || !s.spend(len(Command{Words: words}.Source())) {
		return
	}
	s.Commands = append(s.Commands, Command{Words: words})
	program, args := path.Base(words[0].Value), words[1:]
	if words[0].Dynamic && (program == words[0].Value || strings.ContainsAny(program, "$`*?[{})\\")) {
		s.Unknown = "takes a program's name from an expansion"
	}
	if program != words[0].Value {
		s.add(program, args)
	}
	switch program {
	case "sh", "bash", "dash", "zsh", "ksh", "ash", "su":
		s.interpreter(args, in, depth)
	case "source", ".":
		if slices.ContainsFunc(args[:min(len(args), 2)], mayBeInput) {
			s.runInput(in, depth)
		}
	case "eval":
		s.nested(Command{Words: args}.Text(), in, depth)
	case "trap":
		if len(args) > 1 {
			s.nested(args[0].Value, nil, depth)
		}
	case "find":
		s.find(args, depth)
	case "git":
		s.git(args)
	case "command":
		if len(args) > 0 && !strings.EqualFold(args[0].Value, "-v") {
			s.wrapped(args, in, depth)
		}
	case "flock", "chroot", "taskset", "timeout": // one operand comes before the command
		if i := slices.IndexFunc(args, func(w Word) bool { return !option(w) }); i >= 0 {
			s.wrapped(args[i+1:], in, depth)
			s.interpreter(args, nil, depth)
		}
	case "env", "sudo", "doas", "xargs", "exec", "builtin", "nohup", "nice", "ionice", "time",
		"setsid", "stdbuf", "watch", "busybox", "strace", "parallel", "caffeinate":
		s.wrapped(args, in, depth)
	}
}

func (s *Script) add(program string, args []Word) {
	s.Commands = append(s.Commands, Command{Words: append([]Word{{Source: program, Value: program}}, args...)})
}

func (s *Script) nested(source string, in *input, depth int) {
	if s.spend(len(source)) {
		s.merge(parse(source, in, s.budget), depth+1)
	}
}

func option(w Word) bool { return strings.HasPrefix(w.Value, "-") }

// mayTakeValue reports whether the word is an option that does not plainly hold its value already.
func mayTakeValue(w Word) bool {
	return option(w) && w.Value != "--" && !strings.ContainsAny(w.Value, "={%0123456789")
}

func assignment(w Word) bool {
	name, _, found := strings.Cut(w.Value, "=")
	return found && !strings.Contains(name, " ")
}

// duration reports whether the word is a number, perhaps with a unit of time.
func duration(w Word) bool {
	number := strings.ReplaceAll(strings.TrimRight(w.Value, "smhd"), ".", "")
	return number != "" && digits(number)
}

// wrapped finds the command after a wrapper's own arguments. A word that follows an option may be
// that option's value or the command, so it is tried and the search goes on.
func (s *Script) wrapped(args []Word, in *input, depth int) {
	for i, arg := range args {
		maybeValue := i > 0 && mayTakeValue(args[i-1])
		if maybeValue && arg.Dynamic && i+1 < len(args) { // as in `sudo -u $USER ls`
			continue
		}
		if option(arg) || assignment(arg) || duration(arg) {
			continue
		}
		if strings.Contains(arg.Value, " ") && !arg.Dynamic { // as in `watch "rm x"` and `env -S "rm x"`
			s.nested(Command{Words: args[i:]}.Text(), in, depth)
		}
		s.unwrap(args[i:], in, depth+1)
		if !maybeValue || *s.budget < 0 {
			return
		}
	}
}

// interpreter finds the script that a shell is given after -c or on its input.
func (s *Script) interpreter(args []Word, in *input, depth int) {
	inline := false
	for i, arg := range args {
		switch {
		case option(arg):
			inline = inline || !strings.HasPrefix(arg.Value, "--") && strings.Contains(arg.Value, "c")
		case inline && !strings.HasSuffix(args[i-1].Value, "o"): // not the value of -o
			s.nested(arg.Value, in, depth)
			return
		case i == 0 && strings.Contains(arg.Value, ".") && !mayBeInput(arg): // a script file, whose input is data
			return
		}
	}
	s.runInput(in, depth)
}

// mayBeInput reports whether a word in the place of a script's file may stand for the command's input.
func mayBeInput(w Word) bool {
	isVariable := w.Dynamic && strings.HasPrefix(w.Value, "$") && !strings.Contains(w.Value, "/")
	return isVariable || strings.HasPrefix(w.Value, "<(") || strings.HasPrefix(w.Value, "/dev/") || strings.HasPrefix(w.Value, "/proc/")
}

// runInput takes the text that reaches a shell for a script.
func (s *Script) runInput(in *input, depth int) {
	texts, complete := in.texts()
	if !complete {
		s.Unknown = "is nested too deeply"
	}
	for _, text := range texts {
		s.nested(text, nil, depth)
	}
}

func (s *Script) find(args []Word, depth int) {
	start := -1
	for i, arg := range args {
		switch arg.Value {
		case "-exec", "-execdir", "-ok", "-okdir":
			start = i + 1
		case ";", "+":
			if start >= 0 {
				s.unwrap(args[start:i], nil, depth+1)
			}
			start = -1
		}
	}
}

// git adds the command without the options before its subcommand: `git -C dir push` is a push.
func (s *Script) git(args []Word) {
	i := 0
	for ; i < len(args) && option(args[i]); i++ {
		switch args[i].Value {
		case "-C", "-c", "--git-dir", "--work-tree", "--namespace":
			i++
		}
	}
	if i > 0 && i < len(args) {
		s.add("git", args[i:])
	}
}
