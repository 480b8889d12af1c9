package sandbox

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/ignore"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/shell"
)

// This file reads from a script's text what it is sure to need. That only spares the script a stop half
// way: whatever is missed here is still judged when it is done.

// AskEarly asks for what a shell script, which is to start in dir, plainly needs. It reports false if that
// is refused, and the script should then not be started.
func (r *Run) AskEarly(ctx context.Context, script, dir string) bool {
	commands := shell.Parse(script).Commands
	if isSearch(commands) {
		r.judgeSearch(ctx, script, dir)
	}
	inProject := true
	for _, command := range commands {
		words := staticWords(command)
		if len(words) == 0 {
			continue
		}
		if words[0] == "cd" || words[0] == "pushd" {
			inProject = inProject && len(words) == 2 && words[1] != "" && words[1] != "-"
			if inProject {
				dir = filepath.Clean(paths.Abs(dir, r.policy.Home, words[1]))
				inProject = r.inOwnRepository(dir)
			}
			continue
		}
		needs := hostsIn(words)
		if words[0] == "git" && inProject && !slices.ContainsFunc(command.Assigns, namesRepository) {
			needs = append(r.historyIn(words[1:], dir), needs...)
		}
		for _, m := range needs {
			m.early = true
			if !r.settle(ctx, m) {
				return false
			}
		}
	}
	return true
}

// inOwnRepository reports whether git, started in dir, would find the project's repository. A folder that is not there
// yet may well be a clone that the script makes.
func (r *Run) inOwnRepository(dir string) bool {
	if _, inside := paths.Inside(r.profile.Root, dir); !inside {
		return false
	}
	if _, err := os.Stat(dir); err != nil {
		return false
	}
	for ; dir != r.profile.Root; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return false
		}
	}
	return true
}

// namesRepository reports whether an assignment has git use another repository than the one that it would find.
func namesRepository(assignment string) bool {
	name, _, _ := strings.Cut(assignment, "=")
	return name == "GIT_DIR" || name == "GIT_COMMON_DIR" || name == "GIT_WORK_TREE"
}

// staticWords returns a command's words, with "" for each that the shell would expand.
func staticWords(command shell.Command) (words []string) {
	for _, word := range command.Words {
		if word.Dynamic {
			word.Value = ""
		}
		words = append(words, word.Value)
	}
	return words
}

// historyIn returns the change of history that git's arguments call for, if any.
func (r *Run) historyIn(args []string, dir string) []matter {
	args, dir = r.withoutGlobalOptions(args, dir)
	has := func(words ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, arg) })
	}
	if len(args) == 0 || has("--help", "-h", "--dry-run", "--show-current-patch") {
		return nil
	}
	if _, err := os.Lstat(filepath.Join(r.profile.Root, ".git")); err != nil {
		return nil
	}
	m := r.changingHistory(filepath.Join(r.profile.Root, ".git", "HEAD"))
	edits := false
	switch args[0] {
	case "commit":
	case "merge", "rebase", "cherry-pick", "revert", "pull", "switch", "am":
		edits = true
	case "stash":
		if has("list", "show", "create") {
			return nil
		}
		edits = true
	case "reset":
		if has("--", "-p", "--patch") || r.endsInFile(args, dir) { // it unstages files
			return nil
		}
		edits = has("--hard", "--keep", "--merge")
	case "checkout":
		if has("--", "-p", "--patch") || !has("-b", "-B") && r.endsInFile(args, dir) { // it restores files
			return nil
		}
		edits = true
	default:
		return nil
	}
	if edits {
		m.deed, m.yesCovers = "change git's history and the project's files", coversEdits
	}
	return []matter{m}
}

// withoutGlobalOptions drops the options before git's command that leave the repository the same. It also returns
// the folder that they lead to.
func (r *Run) withoutGlobalOptions(args []string, dir string) ([]string, string) {
	for {
		switch {
		case len(args) > 0 && args[0] == "--no-pager":
			args = args[1:]
		case len(args) > 1 && args[0] == "-c":
			args = args[2:]
		case len(args) > 1 && args[0] == "-C" && args[1] != "":
			dir = filepath.Clean(paths.Abs(dir, r.policy.Home, args[1]))
			if !r.inOwnRepository(dir) {
				return nil, dir
			}
			args = args[2:]
		default:
			return args, dir
		}
	}
}

// endsInFile reports whether the last argument of a git command may name files, which may have been removed.
func (r *Run) endsInFile(args []string, dir string) bool {
	last := args[len(args)-1]
	if len(args) == 1 || strings.HasPrefix(last, "-") {
		return false
	}
	path := paths.Abs(dir, "", last)
	if _, err := os.Lstat(path); err == nil || strings.ContainsAny(last, "*?[") {
		return true
	}
	files := ignore.NewCache(r.profile.Root, r.environ)
	return files.Tracked(path, false) || files.Tracked(path, true)
}

// hostsIn returns the connections to other machines that a program which fetches URLs is told to make.
func hostsIn(words []string) (needs []matter) {
	fetches := words[0] == "curl" || words[0] == "wget" ||
		words[0] == "git" && len(words) > 1 && slices.Contains([]string{"clone", "fetch", "pull", "push", "ls-remote"}, words[1])
	if !fetches {
		return nil
	}
	for i, word := range words[1:] {
		address, err := url.Parse(word)
		isValue := slices.Contains([]string{"-e", "--referer", "-d", "--data", "--data-raw", "-x", "--proxy"}, words[i])
		if err != nil || address.Scheme != "http" && address.Scheme != "https" || isValue {
			continue
		}
		host := strings.ToLower(address.Hostname())
		if ip, err := netip.ParseAddr(host); host == "" || host == "localhost" || err == nil && (ip.IsLoopback() || ip.IsUnspecified()) {
			continue // that may be the command's own server
		}
		port := "443"
		if address.Scheme == "http" {
			port = "80"
		}
		needs = append(needs, connecting(net.JoinHostPort(host, cmp.Or(address.Port(), port))))
	}
	return needs
}
