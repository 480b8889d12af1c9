//go:build linux && (amd64 || arm64)

package gate

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
)

// move is a rename as the policy sees it: each file that it moves is read, removed, and made somewhere else.
// Otherwise a folder could carry a secret out from under its rule, or a hook into its place.
type move struct {
	*call
	action policy.Action
	files  []fileID
	// loosens says that a file comes to be free to change that was not, and tightens the reverse.
	loosens, tightens bool
}

func (c *call) rename(fromPath, toPath pathAt, flags uint) error {
	from, err := c.entry(fromPath)
	if err != nil || from.file == nil {
		return errContinue
	}
	to, err := c.entry(toPath)
	exchange := flags == unix.RENAME_EXCHANGE
	switch {
	case flags != 0 && flags != unix.RENAME_NOREPLACE && !exchange:
		return unix.EINVAL
	case err != nil || to.file == nil && exchange || to.file != nil && flags == unix.RENAME_NOREPLACE:
		return errContinue
	case from.dir.stat.Mnt_id != to.dir.stat.Mnt_id:
		return unix.EXDEV
	case c.wouldOwnSocket(from.file, to.path):
		return unix.EXDEV
	case c.inWall(from.path) && c.inWall(to.path) && len(c.needs(c.use(policy.Read, from.file), c.use(policy.Remove, from.file))) == 0:
		return errContinue
	case exchange && c.inWall(from.path) != c.inWall(to.path):
		return unix.EXDEV // if the wrong file came, that could not be put right
	}
	m := &move{call: c}
	if err := m.add(from, to); err != nil {
		return err
	}
	if exchange {
		if err := m.add(to, from); err != nil {
			return err
		}
	} else if m.canBeRenamedBack(from) {
		m.action.From, m.action.To = from.path, to.path
	}
	if err := c.require(m.action); err != nil {
		return err
	}
	if err := unix.Renameat2(from.dir.fd, from.name, to.dir.fd, to.name, flags); err != nil {
		return err
	}
	if c.inWall(from.path) {
		if err := confirmArrival(from, to); err != nil {
			return err
		}
	}
	m.record(from, to, exchange)
	return nil
}

// confirmArrival takes a rename back unless it has moved the file that was judged. A rename goes by name,
// and in a free folder the kernel may meanwhile have given that name to a link or a whole tree.
func confirmArrival(from, to *entry) error {
	var arrived unix.Statx_t
	err := statx(to.dir.fd, to.name, &arrived)
	if err != nil || idOf(&arrived) == idOf(&from.file.stat) && arrived.Nlink <= from.file.stat.Nlink {
		return err
	}
	if unix.Renameat(to.dir.fd, to.name, from.dir.fd, from.name) != nil {
		_ = os.RemoveAll(to.dir.name() + "/" + to.name) // the call fails either way
	}
	return unix.EXDEV
}

// wouldOwnSocket reports whether a file is another program's socket, which at a path would be taken for the sandbox's.
func (c *call) wouldOwnSocket(f *file, path string) bool {
	foreign := f.is(unix.S_IFSOCK) && c.makerOf(f) == policy.Somebody && !c.Policy.InScratch(f.path)
	return foreign && (c.Policy.InScratch(path) || c.Policy.InSharedTemp(path))
}

// canBeRenamedBack reports whether undo is to hear of a rename, and not of the single files. What leaves the
// project's build output would otherwise look new, and undo would delete it. Only a command's own draft is new.
func (m *move) canBeRenamedBack(from *entry) bool {
	if m.loosens || len(policy.Strict(m.action.Needs)) == 0 {
		return false
	}
	return !m.tightens || m.Policy.InProject(from.path) && m.makerOf(from.file) != policy.ThisCommand
}

func (m *move) add(from, to *entry) error {
	arrival := m.creation(to, from.file.stat.Mode&unix.S_IFMT)
	if to.file != nil {
		arrival.Op, arrival.Maker = policy.Modify, m.makerOf(to.file)
	}
	if err := m.addFile(from.file, arrival); err != nil {
		return err
	}
	if !from.file.is(unix.S_IFDIR) {
		return nil
	}
	if m.Policy.Overlaps(from.path) && m.Policy.Records(to.path) {
		return unix.EXDEV // what a free folder holds can change while it is listed; programs copy instead
	}
	return filepath.WalkDir(from.path, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == from.path {
			return err
		}
		f := &file{path: path}
		if err := statx(unix.AT_FDCWD, path, &f.stat); err != nil {
			return err
		}
		target := to.path + path[len(from.path):]
		kind := m.use(policy.Create, f)
		return m.addFile(f, policy.Use{Op: policy.Create, Path: target, Dir: kind.Dir, Link: kind.Link, Maker: policy.ThisCommand})
	})
}

func (m *move) addFile(f *file, arrival policy.Use) error {
	if m.wouldOwnSocket(f, arrival.Path) {
		return unix.EXDEV
	}
	arrival.From = f.path
	leaving, arriving := m.needs(m.use(policy.Remove, f)), m.needs(arrival)
	m.action.Needs = append(m.action.Needs, slices.Concat(m.needs(m.use(policy.Read, f)), leaving, arriving)...)
	leaving, arriving = policy.Strict(leaving), policy.Strict(arriving)
	if len(leaving) > len(arriving) {
		arriving = m.Policy.AfterMove(m.use(policy.Remove, f), arrival.Path)
	}
	sameClass := func(a, b policy.Need) bool { return a.Class == b.Class }
	if !f.is(unix.S_IFDIR) && f.stat.Nlink > 1 && !slices.EqualFunc(leaving, arriving, sameClass) {
		return unix.EXDEV // as in [call.link], one of its names would be freer than another
	}
	m.loosens = m.loosens || len(leaving) > len(arriving)
	m.tightens = m.tightens || len(leaving) < len(arriving)
	m.files = append(m.files, idOf(&f.stat))
	return nil
}

// record brings up to date what is known of the files.
func (m *move) record(from, to *entry, exchanged bool) {
	m.Shared.ungrant(from.path)
	m.Shared.ungrant(to.path)
	unasked := len(policy.Strict(m.action.Needs)) == 0
	switch {
	case m.Policy.InSharedTemp(to.path):
		m.Shared.recordVisitors(m.files)
	case to.file != nil && m.makerOf(to.file) == policy.Somebody && (!unasked || !policy.IsCompiled(to.path)):
		m.Shared.forget(from.file) // as after sed -i, it is the user's file still
	case exchanged && m.makerOf(from.file) == policy.Somebody:
		m.Shared.forget(to.file)
	case m.Policy.InScratch(from.path) && m.Policy.Records(to.path) && unasked:
		m.recordMade(from.file.fd, "") // as a program is that was linked in the temporary folder
	}
	if to.file != nil && !exchanged && to.file.stat.Nlink == 1 && idOf(&to.file.stat) != idOf(&from.file.stat) {
		m.Shared.forget(to.file)
	}
}
