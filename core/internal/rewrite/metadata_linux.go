package rewrite

import (
	"bytes"
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// replaceable reports whether the file has only one name. Its others would keep the old content.
func replaceable(file *os.File) bool {
	var stat unix.Stat_t
	return unix.Fstat(int(file.Fd()), &stat) == nil && stat.Nlink == 1
}

// copyMetadata gives to the owner, the extended attributes and the mode of from. An access list is
// one of the attributes.
func copyMetadata(to, from *os.File) error {
	source, target := int(from.Fd()), int(to.Fd())
	var stat unix.Stat_t
	if err := unix.Fstat(source, &stat); err != nil {
		return err
	}
	if err := unix.Fchown(target, int(stat.Uid), int(stat.Gid)); err != nil {
		return err
	}
	if err := copyAttributes(target, source); err != nil {
		return err
	}
	if err := unix.Fchmod(target, stat.Mode&0o7777); err != nil {
		return err
	}
	if inodeFlags(source) != inodeFlags(target) {
		return errors.New("the file has flags from chattr")
	}
	return nil
}

func copyAttributes(target, source int) error {
	wanted, err := attributes(source)
	if err != nil {
		return err
	}
	// A new file can have some already, such as the default access list of its folder.
	inherited, err := attributes(target)
	if err != nil {
		return err
	}
	for name := range inherited {
		if _, keep := wanted[name]; keep {
			continue
		}
		if err := unix.Fremovexattr(target, name); err != nil {
			return err
		}
	}
	for name, value := range wanted {
		if have, ok := inherited[name]; ok && bytes.Equal(have, value) {
			continue
		}
		if err := unix.Fsetxattr(target, name, value, 0); err != nil {
			return err
		}
	}
	return nil
}

func attributes(fd int) (map[string][]byte, error) {
	size, err := unix.Flistxattr(fd, nil)
	if errors.Is(err, unix.ENOTSUP) || err == nil && size == 0 {
		return map[string][]byte{}, nil
	}
	const largest = 64 << 10 // Linux's limit for the list of names, and for one value
	buffer := make([]byte, largest)
	size, err = unix.Flistxattr(fd, buffer)
	if err != nil {
		return nil, err
	}
	found := map[string][]byte{}
	for name := range strings.FieldsFuncSeq(string(buffer[:size]), func(r rune) bool { return r == 0 }) {
		size, err := unix.Fgetxattr(fd, name, buffer)
		if err != nil {
			return nil, err
		}
		found[name] = bytes.Clone(buffer[:size])
	}
	return found, nil
}

// inodeFlags returns the flags that a user can set with chattr, or none where the file system has none.
func inodeFlags(fd int) uint32 {
	const settable = 0x000000ff | 0x00800000 // secure deletion to no-atime, and no copy-on-write
	flags, _ := unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS)
	return flags & settable
}
