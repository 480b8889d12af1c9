//go:build linux && (amd64 || arm64)

package gate

import (
	"os/exec"
	"sync"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/landlock"
	"kcode.invalid/kcode.git/core/internal/proc"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/filter"
)

// freeRights are what a command has in a free folder: all but the making of devices.
const freeRights = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_REFER |
	unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_MAKE_DIR |
	unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
	unix.LANDLOCK_ACCESS_FS_MAKE_SYM

// programs holds the filter for each of the options that have been asked for.
var programs sync.Map

// Start starts a confined command, and serves it until it has ended. version is the kernel's Landlock, or
// in tests an older one.
func Start(cmd *exec.Cmd, version int, config Config) (_ *proc.Group, _ *Gate, err error) {
	if config.Search != nil && (!rulesHoldForFiles(config.Policy.Layout) || !config.Shared.beginSearch(config.Search)) {
		config.Search = nil
	}
	defer func() {
		if err != nil {
			config.Shared.endSearch(config.Search)
		}
	}()
	ruleset, granted, err := buildWall(version, config)
	if err != nil {
		return nil, nil, err
	}
	defer ruleset.Close()
	options := filter.Options{Version: version, HoldsReading: config.Search != nil}
	program, built := programs.Load(options)
	if !built {
		program, _ = programs.LoadOrStore(options, filter.Program(options))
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
// The wall covers reading only for a [Search]. It can hide a file only by opening each of its neighbours
// instead of their folder, and then a program that a build has just made there could not run.
func buildWall(version int, config Config) (ruleset *landlock.Ruleset, granted []string, err error) {
	handled := unix.LandlockRulesetAttr{
		Handled_access_fs:  freeRights | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK,
		Handled_access_net: unix.LANDLOCK_ACCESS_NET_CONNECT_TCP,
		Scoped:             unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET,
	}
	if config.Search != nil {
		handled.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_READ_FILE
	}
	if ruleset, err = landlock.New(version, handled); err != nil {
		return nil, nil, err
	}
	if config.Search != nil {
		config.Search.allowReading(ruleset, config.Policy.Areas)
	}
	for _, dir := range config.Policy.Writable() {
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
