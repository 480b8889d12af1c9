package sandbox

import (
	"net"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

// matter is something to decide on, with the words for a question or a refusal.
type matter struct {
	deed, reason string
	// name is the file's, by which a program would complain of it.
	name string
	// read says that the file is only to be read.
	read bool
	// host is the name or address of a connection over the network.
	host string
	// decide gives the outcome by the rules and the mode alone.
	decide func(*access.Judge, permission.Mode) permission.Decision
	// covers names all that one answer holds for. A no also holds for noCovers, and a yes for yesCovers.
	covers, noCovers, yesCovers string
	// partOf names another matter's yesCovers that includes this one.
	partOf string
	// grave says that a refusal spoils the command's work even if that ends well.
	grave bool
	// incidental matters are never asked about.
	incidental bool
	early      bool
}

// What a yes can cover, besides one folder, file or host.
const coversEdits, coversHistory = "edits", "history"

func (j *judge) matterOf(need policy.Need) matter {
	kind := need.Op.Effect()
	m := matter{
		deed: verb(need.Use) + " " + j.short(need.Path), name: filepath.Base(need.Path), read: kind == tool.Read,
		decide: byRule(kind, need.Path), covers: string(kind) + " " + need.Path, grave: kind == tool.Write && j.policy.InProject(need.Path),
	}
	switch need.Class {
	case policy.Edit:
		m.covers = coversEdits
		m.reason = "a yes lets this command change any of the project's files"
		m.decide = func(rules *access.Judge, mode permission.Mode) permission.Decision {
			if mode == permission.AcceptEdits {
				return permission.Decision{Outcome: permission.Allow}
			}
			return rules.Effect(mode, tool.Effect{Kind: kind, Target: need.Path})
		}
	case policy.History:
		m = j.changingHistory(need.Path)
		m.deed += " (" + j.short(need.Path) + ")"
	case policy.Protected:
		rules, _ := j.rules()
		if file, isLock := strings.CutSuffix(need.Path, ".lock"); isLock && isGitConfig(file) {
			// Git writes the new file under that name, so a rule for the lock alone would be of no use.
			m.deed, m.decide = "change "+j.short(file), byRule(kind, file)
		}
		if clone, ok := j.policy.CloneOf(need.Use); ok {
			m.suggestFolder(kind, clone)
		}
		if need.Op == policy.Create && need.Dir && need.From == "" && m.name == ".git" {
			m.yesCovers = filepath.Join(need.Path, "refs") // a new repository has no history to lose
		}
		m.covers, m.grave = "settings "+rules.Protected(need.Path), true
		m.reason = "such files decide what runs later, outside the sandbox"
	case policy.Secret:
		m.noCovers = "secrets"
		m.reason = "the file may hold secrets"
	case policy.Outside:
		j.scopeOutside(&m, need)
	case policy.Incidental:
		m.incidental = true
	case policy.Restricted:
		m.decide = byMode(kind, need.Path)
	}
	return m
}

func isGitConfig(path string) bool {
	return filepath.Base(path) == "config" || filepath.Base(path) == "config.worktree"
}

// scopeOutside lets one answer hold for the folder of a file outside the project, so that a program is
// not stopped at each of its files, and yet a yes for its cache opens nothing else.
func (j *judge) scopeOutside(m *matter, need policy.Need) {
	kind := need.Op.Effect()
	m.decide = byMode(kind, need.Path)
	m.reason = "it is outside the project"
	folder, isProgram := j.policy.ProgramFolder(need.Path)
	if !isProgram {
		folder = filepath.Dir(need.Path)
		if need.Dir {
			folder = need.Path
		}
	}
	m.noCovers = "outside " + string(kind)
	if _, holdsHome := paths.Inside(folder, j.policy.Home); holdsHome || folder == "/dev" {
		return
	}
	m.covers = string(kind) + " " + folder + "/"
	if covered := j.answeredAbove(kind, folder); covered != "" {
		m.covers = covered
	}
	m.reason += "; a yes covers " + j.short(folder) + " for this command"
	if isProgram {
		m.suggestFolder(kind, folder)
	}
}

// suggestFolder has the rule that is suggested name a folder, in place of the file.
func (m *matter) suggestFolder(kind tool.EffectKind, folder string) {
	forFile := m.decide
	m.decide = func(rules *access.Judge, mode permission.Mode) permission.Decision {
		decision := forFile(rules, mode)
		if decision.Outcome == permission.Ask && !decision.ByRule {
			decision.Rules = byRule(kind, folder)(rules, mode).Rules
		}
		return decision
	}
}

// answeredAbove returns the key of an answer for a folder around this one, or "".
func (j *judge) answeredAbove(kind tool.EffectKind, folder string) string {
	j.mu.Lock()
	defer j.mu.Unlock()
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		key := string(kind) + " " + folder + "/"
		if _, answered := j.answers[key]; answered {
			return key
		}
	}
	return ""
}

func (j *judge) changingHistory(file string) matter {
	history := j.policy.HistoryOf(file)
	return matter{
		deed: "change git's history", reason: "/undo does not take back commits, branches or stashes",
		decide: byRule(tool.Write, history), covers: coversHistory, partOf: history, grave: true,
	}
}

func connecting(target string) matter {
	m := matter{deed: "connect to " + printable(target), covers: "connect " + target, grave: true, decide: byMode(tool.Connect, target)}
	m.reason = "whatever the command can read could be sent there"
	if strings.HasPrefix(target, "unix:") {
		m.reason, m.grave = "the program behind that socket acts outside the sandbox", false
	} else {
		m.host, _, _ = net.SplitHostPort(target) // it stays empty for anything else
	}
	address, err := netip.ParseAddrPort(target)
	if err != nil || !address.Addr().IsLoopback() {
		return m
	}
	m.reason = "that server is another program's"
	byAddress, byName := m.decide, byMode(tool.Connect, "localhost:"+strconv.Itoa(int(address.Port())))
	m.decide = func(rules *access.Judge, mode permission.Mode) permission.Decision {
		decision, named := byAddress(rules, mode), byName(rules, mode)
		if named.ByRule && (!decision.ByRule || decision.Outcome == permission.Allow) {
			return named
		}
		return decision
	}
	return m
}

// byMode decides as the engine would for a tool.
func byMode(kind tool.EffectKind, target string) func(*access.Judge, permission.Mode) permission.Decision {
	return func(rules *access.Judge, mode permission.Mode) permission.Decision {
		return rules.Effect(mode, tool.Effect{Kind: kind, Target: target})
	}
}

// byRule is [byMode] for what only a rule or bypass allows, although the engine may take it for an ordinary file.
func byRule(kind tool.EffectKind, target string) func(*access.Judge, permission.Mode) permission.Decision {
	return func(rules *access.Judge, mode permission.Mode) permission.Decision {
		if mode == permission.AcceptEdits {
			mode = permission.Default
		}
		return byMode(kind, target)(rules, mode)
	}
}

func verb(use policy.Use) string {
	switch {
	case use.Op == policy.Read && use.Dir:
		return "list"
	case use.Op == policy.Read:
		return "read"
	case use.Op == policy.Create:
		return "create"
	case use.Op == policy.Remove:
		return "remove"
	}
	return "change"
}

// short spells a path as the user would.
func (j *judge) short(path string) string {
	if rel, inside := paths.Inside(j.profile.Root, path); inside && rel != "." {
		return printable(paths.Short(j.profile.Root, path))
	}
	if rel, inside := paths.Inside(j.policy.Home, path); inside && rel != "." {
		return printable("~/" + rel)
	}
	return printable(path)
}

// printable quotes a name that could pass for more than a name.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(name)
	}
	return name
}
