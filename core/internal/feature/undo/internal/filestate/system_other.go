//go:build !linux && !darwin

package filestate

import "io/fs"

func fromSystem(info fs.FileInfo) File { return File{ChangeTime: info.ModTime().UnixNano(), Links: 1} }

func birthTime(string) (nanoseconds int64, known bool) { return 0, false }
