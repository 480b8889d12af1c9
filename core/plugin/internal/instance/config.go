package instance

import (
	"context"
	"reflect"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/egress"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/project"
)

// Config is what an instance is started from: its files, with all that the user has decided about it.
// It must not be changed once an instance has it.
type Config struct {
	*source.Tree
	// Dialect is what the code is written in, if it has any.
	Dialect Dialect
	Grants  manifest.Grants
	// Settings are the values that the plugin sees, with a placeholder for each of Secrets.
	Settings map[string]any
	Secrets  egress.Secrets
	Limits   config.PluginLimits
	// Trusted lets the plugin replace the built-in tools that change files and run commands. It is set only
	// for a plugin that could replace a tool at all, so that granting trust restarts no other.
	Trusted bool
	// Content, if set, returns the plugin's commands, skills and the like, and the problems in reading them.
	// It gives the same answer each time, so that a restart brings in no file that was not checked.
	Content func() (*core.Extension, []error)
	// Programs is set for another agent's plugin. That has no code, so its one instance is never restarted.
	Programs Programs
}

// Programs are a plugin's hooks, servers and the like, which run as processes of their own.
type Programs interface {
	// Start adds them to what an instance is to mount.
	Start(ctx context.Context, in *Instance, ext *core.Extension)
	// Close ends them. It may be called more than once.
	Close()
}

// Serves reports whether an instance that was started from c can go on in place of one started from next.
// A loss of trust waits for /reload, so that an edit elsewhere in the project does not take a guard away.
func (c *Config) Serves(next *Config) bool {
	return c.Equal(next.Tree) && c.Limits == next.Limits && (c.Trusted || !next.Trusted) &&
		reflect.DeepEqual(c.Grants, next.Grants) && reflect.DeepEqual(c.Settings, next.Settings) && reflect.DeepEqual(c.Secrets, next.Secrets)
}

// User is where the user's decisions about plugins are found, from which a [Config] is made.
type User struct {
	Project *project.Project
	Config  *config.Config
	Getenv  func(name string) string
}

// UserOf returns those that hold in a host.
func UserOf(host *core.Host) User { return User{host.Project(), host.Config(), host.Getenv} }

// Dialect is a set of host functions that code may be written against.
type Dialect struct {
	Name abi.Dialect
	// Bind returns the functions for one instance, whose code has not run yet.
	Bind func(*Instance) API
	// WarnsOfFields reports a field of an argument that its function does not know.
	WarnsOfFields bool
}

// API is the functions of a dialect, bound to one instance.
type API interface {
	Table() bind.Table
	// Holds reports whether a capability, as the table spells it, is granted.
	Holds(capability string) bool
	// Refuse answers a call of a function whose capability is not granted.
	Refuse(c bind.Call, f abi.Function) (any, error)
}
