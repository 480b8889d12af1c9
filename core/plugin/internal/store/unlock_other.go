//go:build !(linux || darwin || freebsd || netbsd || openbsd)

package store

import "os"

func unlock(*os.File) {}
