package rewrite

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"golang.org/x/sys/unix"
)

// accessList is the attribute's value for a list that lets one more user read and write.
func accessList(user uint32) []byte {
	const nobody = 0xffffffff
	list := binary.LittleEndian.AppendUint32(nil, 2)
	for _, entry := range [][3]uint32{{1, 6, nobody}, {2, 6, user}, {4, 0, nobody}, {16, 6, nobody}, {32, 0, nobody}} {
		list = binary.LittleEndian.AppendUint32(list, entry[0]|entry[1]<<16)
		list = binary.LittleEndian.AppendUint32(list, entry[2])
	}
	return list
}

func metadataOf(t *testing.T, path string) []any {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	found, err := attributes(int(file.Fd()))
	var stat unix.Stat_t
	if err != nil || unix.Stat(path, &stat) != nil {
		t.Fatal(err)
	}
	return []any{found, stat.Mode, stat.Uid, stat.Gid}
}

func TestMetadataStays(t *testing.T) {
	for name, set := range map[string]func(path string) error{
		"mode":        func(path string) error { return unix.Chmod(path, 0o2751) },
		"owner":       func(path string) error { return os.Chown(path, 4242, 4243) },
		"attribute":   func(path string) error { return unix.Setxattr(path, "user.origin", []byte("scan"), 0) },
		"access list": func(path string) error { return unix.Setxattr(path, "system.posix_acl_access", accessList(4242), 0) },
		"no access list, in a folder that gives one": func(path string) error {
			return unix.Setxattr(filepath.Dir(path), "system.posix_acl_default", accessList(4242), 0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := folderWith(t, "one")
			path := filepath.Join(root.Name(), "a")
			if err := set(path); err != nil {
				t.Skip("this user or file system cannot set it:", err)
			}
			want := metadataOf(t, path)
			change(t, root, func(string) string { return "two" })
			wantContent(t, root, "a", "two")
			if got := metadataOf(t, path); !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestAFileIsChangedInAFolderThatIsReadOnly(t *testing.T) {
	root := folderWith(t, "one")
	if err := os.Chmod(root.Name(), 0o555); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Chmod(root.Name(), 0o755) }) // or removing the folder fails, and says so
	change(t, root, func(string) string { return "two" })
	wantContent(t, root, "a", "two")
}
