//go:build !amd64 && !arm64

package worker

func seccomp(bool) bool { return false }
