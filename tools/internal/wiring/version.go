package wiring

import "runtime/debug"

// version is set by the linker in a release archive.
var version string

// Version returns the release that this binary was built from, or "dev".
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return "dev"
}
