package readonly

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/gitconfig"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/support/git"
	"kcode.invalid/kcode.git/core/support/plain"
)

const (
	// gitPatchOptions have git print the lines of files, or search them.
	gitPatchOptions = `-p -u --patch -U --unified -W --function-context --word-diff --color-words --cc -c -m --check -S -G`
	gitDiffFlags    = `-p -u --patch -U= --unified= -W --function-context --word-diff= --color-words= --cc -c -m --check -s --no-patch
		--stat= --stat-width= --numstat --shortstat --dirstat= --summary --compact-summary --name-only --name-status --raw -z -w -b -R
		--ignore-all-space --ignore-space-change --ignore-blank-lines --ignore-space-at-eol --ignore-cr-at-eol --color= --no-color
		--color-moved= --no-ext-diff --no-textconv -M= --find-renames= --no-renames --diff-filter= --minimal --patience --histogram
		--no-prefix --full-index --abbrev= --exit-code --quiet --ignore-submodules=`
	gitHistoryFlags = `--oneline --graph --all --branches= --tags= --remotes= --decorate= --no-decorate --format= --pretty= --date=
		--abbrev-commit --no-abbrev-commit --reverse --merges --no-merges --first-parent --follow --topo-order --date-order --left-right
		--cherry-pick --ancestry-path --full-history --simplify-by-decoration --source --parents --relative-date --no-walk --not
		--all-match --invert-grep -i --regexp-ignore-case -E -F --count`
	gitHistoryValues = "-n --max-count --skip --since --after --until --before --author --committer --grep -S -G"
)

// gitOptions lists git's commands.
func gitOptions(command string) (o options, known bool) {
	history := options{flags: gitHistoryFlags + " " + gitDiffFlags, values: gitHistoryValues, numbers: true}
	const listing = "--list --color= --no-color --column= --no-column --contains= --merged= --no-merged="
	const listingValues = "--format --sort --points-at" // each takes the next word, though that be --list
	switch command {
	case "status":
		return options{flags: `-s -b -z -u= --short --branch --long --porcelain= --untracked-files= --ignored= --show-stash
			--ahead-behind --no-ahead-behind --renames --no-renames --ignore-submodules=`}, true
	case "diff":
		return options{flags: gitDiffFlags + " --cached --staged --merge-base", values: "-S -G"}, true
	case "log", "show", "rev-list", "reflog show", "stash list":
		return history, true
	case "stash show":
		return options{flags: strings.Replace(gitDiffFlags, " -u ", " ", 1)}, true // here -u adds untracked files
	case "shortlog":
		history.flags = "-s -n -e --summary --numbered --email --all --no-merges"
		history.values = "--since --after --until --before --author"
		return history, true
	case "blame":
		return options{flags: "-b -e -l -p -s -t -w --porcelain --line-porcelain --show-email --date=", values: "-L"}, true
	case "grep":
		return options{
			flags: `-c -E -F -h -H -i -I -l -L -n -o -P -p -q -v -w -W --break --color= --count --extended-regexp --files-with-matches
				--fixed-strings --full-name --heading --ignore-case --line-number --name-only --no-color --word-regexp`,
			values: "-A -B -C -e -m",
		}, true
	case "branch":
		return options{flags: listing + " -a -r -v -l --all --remotes --verbose --show-current", values: listingValues}, true
	case "tag":
		return options{flags: listing + " -l -n=", values: listingValues}, true
	case "remote":
		return options{flags: "-v --verbose"}, true
	case "remote get-url":
		return options{flags: "--all --push"}, true
	case "worktree list":
		return options{flags: "--porcelain -v"}, true
	case "config":
		return options{flags: "--get --local"}, true
	case "ls-files":
		return options{flags: `-c -d -i -m -o -s -t -u -z --cached --deleted --directory --eol --error-unmatch --exclude-standard
			--full-name --ignored --modified --others --stage --unmerged`}, true
	case "ls-tree":
		return options{flags: "-d -l -r -t -z --full-name --full-tree --long --name-only"}, true
	case "rev-parse":
		return options{flags: `-q --abbrev-ref= --absolute-git-dir --git-common-dir --git-dir --is-bare-repository --is-inside-work-tree
			--is-shallow-repository --quiet --short= --show-cdup --show-prefix --show-toplevel --symbolic-full-name --verify`}, true
	case "describe":
		return options{flags: "--abbrev= --all --always --contains --exact-match --long --tags", values: "--match"}, true
	case "merge-base":
		return options{flags: "-a --all --fork-point --is-ancestor"}, true
	case "for-each-ref":
		return options{flags: "--contains= --merged= --no-merged= --points-at=", values: "--count --format --sort"}, true
	case "show-ref":
		return options{flags: "-d -q -s --head --heads --tags --verify"}, true
	case "check-ignore":
		return options{flags: "-n -q -v --verbose"}, true
	case "cherry", "count-objects":
		return options{flags: "-v -H"}, true
	}
	return options{}, false
}

func (run invocation) git(args []argument) error {
	if len(args) == 1 && (args[0].text == "--version" || args[0].text == "version") {
		return nil
	}
	if run.quick { // what git starts depends on the repository's settings
		return unknown("git")
	}
	for len(args) > 0 && strings.HasPrefix(args[0].text, "-") {
		switch {
		case listed("--no-pager -P --no-optional-locks", args[0].text):
			args = args[1:]
		case args[0].text == "-C" && len(args) > 1 && !args[1].pattern:
			run.dir = run.resolve(args[1].text)
			args = args[2:]
		default:
			return unknown("git", args[0].text)
		}
		if run.dir == "" {
			return unknown("git", "-C")
		}
	}
	command, args := cutGitCommand(args)
	run.name = "git " + command
	o, known := gitOptions(command)
	if !known {
		return unknown(run.name)
	}
	line, err := o.parse(run.name, args)
	if err != nil {
		return err
	}
	if !gitOperandsOnlyAsk(command, line) {
		return fmt.Errorf("`%s` may change something when it is given these arguments", run.name)
	}
	repository, err := run.openRepository()
	if err != nil {
		return err
	}
	if command == "grep" {
		return repository.grep(line)
	}
	if listed("remote config", strings.Fields(command)[0]) && repository.remotesHoldLogin() {
		return fmt.Errorf("`%s` could show the password in a remote's URL", run.name)
	}
	if err := each(line.operands, func(name string) error { return repository.operand(command, name) }); err != nil {
		return err
	}
	return repository.patches(command, line)
}

// cutGitCommand returns the command, with its second word if it has one, and the arguments after it.
func cutGitCommand(args []argument) (string, []argument) {
	if len(args) == 0 {
		return "", nil
	}
	first := args[0].text
	if listed("stash worktree remote reflog", first) && len(args) > 1 && !strings.HasPrefix(args[1].text, "-") {
		return first + " " + args[1].text, args[2:]
	}
	if first == "reflog" {
		return "reflog show", args[1:]
	}
	if strings.Contains(first, " ") {
		return "", nil
	}
	return first, args[1:]
}

// gitOperandsOnlyAsk reports whether operands are a question, for the commands that may take them for an order.
func gitOperandsOnlyAsk(command string, line *commandLine) bool {
	switch command {
	case "branch", "tag":
		return len(line.operands) == 0 || line.has("-l --list --contains --merged --no-merged --points-at")
	case "remote", "stash list":
		return len(line.operands) == 0
	case "reflog show":
		return !slices.ContainsFunc(line.operands, func(arg argument) bool {
			return arg.pattern || listed("expire delete drop write", arg.text)
		})
	case "config": // other keys may hold the user's tokens
		const keys = "user.name user.email remote.origin.url remote.upstream.url init.defaultbranch core.autocrlf core.ignorecase"
		return len(line.operands) == 1 && len(line.late) == 0 && listed(keys, strings.ToLower(line.operands[0].text))
	}
	return true
}

// repository is an invocation of git in a work tree whose top folder may be read.
type repository struct {
	invocation
	top string
}

func (run invocation) openRepository() (repository, error) {
	run.dir = run.resolve(".")
	if err := run.read(run.dir); err != nil {
		return repository{}, err
	}
	// Outside a work tree `git diff` compares any two files, and core.worktree can put one anywhere.
	out, err := git.Output(run.ctx, run.dir, run.Environ, "rev-parse", "--show-toplevel")
	if err != nil {
		return repository{}, fmt.Errorf("`%s` is not run in a git work tree: %s", run.name, plain.Clip(err.Error(), 200))
	}
	top := run.resolve(strings.TrimSuffix(string(out), "\n"))
	if err := run.read(top); err != nil {
		return repository{}, err
	}
	if !slices.Contains(run.gitDirs, run.dir) {
		run.gitDirs = append(run.gitDirs, run.dir)
	}
	return repository{run, top}, nil
}

func (r repository) remotesHoldLogin() bool {
	remotes, err := git.Output(r.ctx, r.dir, r.Environ, "remote", "-v")
	return err != nil || gitconfig.HoldsLogin(string(remotes))
}

// operand judges a word that may be a revision, a path, or REVISION:PATH.
func (r repository) operand(command, name string) error {
	if command == "blame" {
		return r.read(name)
	}
	if err := r.look(name); err != nil {
		return err
	}
	if command == "diff" { // it compares the files themselves if one is outside the work tree
		_, named := paths.Inside(r.top, filepath.Clean(paths.Abs(r.dir, "", name)))
		if _, resolved := paths.Inside(r.top, r.resolve(name)); !named || !resolved {
			return r.refuse(r.resolve(name))
		}
	}
	if !listed("show diff log", command) || strings.HasPrefix(name, ":!") || strings.HasPrefix(name, ":(") || strings.HasPrefix(name, ":^") {
		return nil
	}
	revision, path, hasPath := strings.Cut(name, ":")
	if r.namesOtherThanCommit(revision) {
		return fmt.Errorf("%s names a file by its hash, so its path cannot be checked", revision)
	}
	if !hasPath {
		return nil
	}
	if command != "show" || strings.Contains(path, ":") {
		return unknown(r.name, name)
	}
	if !strings.HasPrefix(path, "./") && !strings.HasPrefix(path, "../") {
		path = filepath.Join(r.top, path)
	}
	return r.read(path)
}

// namesOtherThanCommit reports whether a revision, or an end of a range, starts with the hash of a file or a folder.
func (r repository) namesOtherThanCommit(revision string) bool {
	for word := range strings.FieldsFuncSeq(revision, func(c rune) bool { return strings.ContainsRune(".^~-", c) }) {
		hash := strings.TrimPrefix(strings.ToLower(word), "g") // as `git describe` writes it
		if len(hash) < 4 || strings.Trim(hash, "0123456789abcdef") != "" {
			continue
		}
		exists := func(kind string) bool {
			_, err := git.Output(r.ctx, r.dir, r.Environ, "rev-parse", "--verify", "--quiet", hash+"^{"+kind+"}")
			return err == nil
		}
		if !exists("commit") && exists("object") {
			return true
		}
	}
	return false
}

// patches judges the files whose lines a command would print, by having git name them.
func (r repository) patches(command string, line *commandLine) error {
	summary := line.has("--stat --numstat --shortstat --dirstat --name-only --name-status --raw --summary -s --no-patch --quiet")
	prints := line.has(gitPatchOptions) || (command == "diff" || command == "show") && !summary
	if !prints || !listed("diff show log reflog stash", strings.Fields(command)[0]) {
		return nil
	}
	if strings.Contains(command, " ") {
		return r.allTracked(nil) // these take no --name-only in place of a patch
	}
	mayShow := r.MayRead
	if command != "diff" {
		if r.Restricted == nil {
			return nil // what was committed is no secret
		}
		mayShow = func(path string) bool { return !r.Restricted(path) }
	}
	args := []string{command, "--name-only", "-z", "--no-relative"}
	for _, o := range line.given {
		selects := listed(gitHistoryFlags+" "+gitHistoryValues+" --cached --staged --merge-base -m -c --cc", o.name) ||
			listed(gitHistoryFlags, o.name+"=") || isNumber(o.name[1:])
		if selects && !listed("--graph --oneline --format --pretty --count", o.name) {
			args = append(args, o.word())
		}
	}
	if command != "diff" {
		args = append(args, "--format=")
	}
	if !line.has("--follow") {
		args = append(args, "--no-renames") // so that both names are listed
	}
	args = append(args, line.operandWords(func(word string) bool { return command != "show" || !strings.Contains(word, ":") })...)
	return r.eachNamed(args, mayShow)
}

// word returns the option as one argument.
func (o option) word() string {
	if o.value != "" && strings.HasPrefix(o.name, "--") {
		return o.name + "=" + o.value
	}
	return o.name + o.value
}

// operandWords returns the operands that keep accepts, with "--" where it was. A pattern comes with its matches.
func (l *commandLine) operandWords(keep func(string) bool) (words []string) {
	for i, operand := range l.operands {
		if i == l.beforeDashes {
			words = append(words, "--")
		}
		if i >= l.beforeDashes || keep(operand.text) {
			words = append(append(words, operand.text), operand.matches...)
		}
	}
	return words
}

// eachNamed runs git to list files from the top of the work tree, and judges each.
func (r repository) eachNamed(args []string, allowed func(path string) bool) error {
	out, err := git.Output(r.ctx, r.dir, r.Environ, args...)
	if err != nil {
		return fmt.Errorf("git cannot say which files `%s` would show: %s", r.name, plain.Clip(err.Error(), 200))
	}
	for name := range strings.SplitSeq(string(out), "\x00") {
		if path := filepath.Join(r.top, strings.TrimLeft(name, "\n")); name != "" && !allowed(path) {
			return r.refuse(path)
		}
	}
	return nil
}

func (r repository) allTracked(pathspecs []string) error {
	if pathspecs == nil {
		pathspecs = []string{":/"}
	}
	return r.eachNamed(append([]string{"ls-files", "-z", "--full-name", "--"}, pathspecs...), r.MayRead)
}

// grep accepts a search of the work tree, but not of a revision.
func (r repository) grep(line *commandLine) error {
	files, err := searched(line, "-e")
	if err != nil {
		return err
	}
	patterns := len(line.operands) - len(files)
	if patterns > 0 && len(line.late) > 0 && !slices.Equal(line.late, []string{"--"}) || line.beforeDashes < patterns {
		return errors.New("`git grep` has options after its pattern")
	}
	pathspecs := []string{}
	for i, file := range files {
		if _, err := os.Lstat(paths.Abs(r.dir, "", file.text)); err != nil && !file.pattern && i+patterns < line.beforeDashes {
			return unknown(r.name, file.text)
		}
		pathspecs = append(append(pathspecs, file.text), file.matches...)
	}
	return r.allTracked(pathspecs)
}
