//go:build !unix

package quickfile

import "os"

func read(path string, buffer []byte) (int, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() || info.Size() >= int64(len(buffer)) {
		return 0, errUnusual
	}
	data, err := os.ReadFile(path)
	if len(data) > len(buffer) {
		return 0, errUnusual
	}
	return copy(buffer, data), err
}
