//go:build linux && (amd64 || arm64)

package gate

import (
	"os/exec"
	"sync"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/landlock"
	"kcode.invalid/kcode.git/core/proc"
	"kcode.invalid/kcode.git/core/sandbox/internal/filter"
)

// freeRights are what a command has in a free folder: all but the making of devices.
const freeRights = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_REFER |
	unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_MAKE_DIR |
	unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
	unix.LANDLOCK_ACCESS_FS_MAKE_SYM

// programs holds the filter for each version of Landlock that has been asked for.
var programs sync.Map

// Start starts a confined command, and serves it until it has ended. version is the kernel's Landlock, or
// in tests an older one.
func Start(cmd *exec.Cmd, version int, config Config) (*proc.Group, *Gate, error) {
	ruleset, granted, err := buildWall(version, config.Policy.Writable())
	if err != nil {
		return nil, nil, err
	}
	defer ruleset.Close()
	program, built := programs.Load(version)
	if !built {
		program, _ = programs.LoadOrStore(version, filter.Program(version))
	}
	group, listener, err := proc.StartRestricted(cmd, proc.Restriction{Ruleset: ruleset.File, Filter: program.([]byte)})
	if err != nil {
		return nil, nil, err
	}
	g, err := Serve(listener, group.Keeper, granted, config)
	if err != nil {
		group.Stop()
		return nil, nil, err
	}
	return group, g, nil
}

// buildWall returns the ruleset, and those of the free folders that exist and so could be put in it.
//
// The wall does not cover reading. It could hide no file inside a folder that it opens, and a program that
// a build has just made could not run from a folder that it does not.
func buildWall(version int, free []string) (ruleset *landlock.Ruleset, granted []string, err error) {
	ruleset, err = landlock.New(version, unix.LandlockRulesetAttr{
		Handled_access_fs:  freeRights | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK,
		Handled_access_net: unix.LANDLOCK_ACCESS_NET_CONNECT_TCP,
		Scoped:             unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET,
	})
	if err != nil {
		return nil, nil, err
	}
	for _, dir := range free {
		if ruleset.Allow(dir, freeRights) == nil {
			granted = append(granted, dir)
		}
	}
	// Opening these means something else to the gate's process than to the command.
	for _, device := range []string{"/dev/tty", "/dev/ptmx", "/dev/pts/ptmx"} {
		_ = ruleset.Allow(device, unix.LANDLOCK_ACCESS_FS_WRITE_FILE) // not every system has each
	}
	return ruleset, granted, nil
}
