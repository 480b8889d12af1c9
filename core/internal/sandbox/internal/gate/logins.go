//go:build linux && (amd64 || arm64)

package gate

import (
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/gitconfig"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
)

// This file keeps from a command the logins in git's settings. Git does not start if it cannot read
// those, so where another secret brings a question, this one is read from a copy that lacks them.

// getsNoLogins reports whether the caller is to get such a copy in place of a file.
func (o opening) getsNoLogins(f *file) bool {
	if o.writes() || !f.is(unix.S_IFREG) || !o.Policy.IsGitSettings(f.path) {
		return false
	}
	needs := o.needs(o.use(policy.Read, f))
	// Git takes this lock before it reads the file in order to write it anew, and then it needs all of it.
	isRewritten := unix.Access(f.path+".lock", unix.F_OK) == nil
	if len(needs) == 0 || needs[0].Class != policy.Secret || isRewritten || o.isCopier() || !o.Judge.Withholds(needs[0]) {
		o.withheld.Delete(f.path)
		return false
	}
	o.withheld.Store(f.path, true)
	return true
}

// isCopier reports whether the caller is one of the programs that check that they have opened the very file which
// they saw. They would skip the copy with a false reason, so they are asked about the file itself.
func (c *call) isCopier() bool {
	name, _ := os.ReadFile("/proc/" + c.threadName() + "/comm") // a caller that is gone gets nothing
	return slices.Contains([]string{"cp\n", "mv\n", "install\n"}, string(name))
}

// withoutLogins returns a descriptor of the copy, which is in memory.
func (o opening) withoutLogins(f *file) (int, error) {
	original, err := os.Open(f.name())
	if err != nil {
		return -1, err
	}
	defer original.Close()
	text, err := io.ReadAll(io.LimitReader(original, gitconfig.MaxSize))
	if err != nil {
		return -1, err
	}
	fd, err := unix.MemfdCreate("config", unix.MFD_CLOEXEC)
	if err != nil {
		return -1, err
	}
	cleaned := os.NewFile(uintptr(fd), "config")
	defer cleaned.Close()
	if _, err := cleaned.WriteString(gitconfig.WithoutLogins(string(text))); err != nil {
		return -1, err
	}
	return o.reopen(&file{fd: fd})
}

// losesLogins reports whether a need is to change settings that the command knows only from the copy.
func (g *Gate) losesLogins(need policy.Need) bool {
	if need.Op != policy.Modify || need.Metadata {
		return false
	}
	_, withheld := g.withheld.Load(need.Path)
	return withheld
}
