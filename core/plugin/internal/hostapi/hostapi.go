// Package hostapi holds what a plugin can ask of the host: the functions of the kcode dialect.
//
// table.go lists them, with their parameters, capabilities and documentation. That one table gives Lua its
// globals, Wasm its imports, the guest kits their bindings and the manual its reference page. To add a
// function, write a method of [Funcs] in the file for its subject, and add its entry there.
//
// The exported methods are those that another dialect builds on.
package hostapi

import (
	"errors"
	"fmt"
	"path/filepath"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// Dialect returns the dialect of plugins that have a manifest.
func Dialect() instance.Dialect {
	return instance.Dialect{Name: abi.Kcode, WarnsOfFields: true, Bind: func(in *instance.Instance) instance.API {
		return New(in, func(capability string) string { return howToGrant(in, capability) })
	}}
}

// API describes the kcode dialect.
func API() abi.API { return new(Funcs).Table().Describe(abi.Kcode) }

// Funcs is the host's functions for one instance.
type Funcs struct {
	in     *instance.Instance
	plugin *instance.Plugin
	host   *core.Host
	// howToGrant returns the advice that follows the refusal of a capability.
	howToGrant func(capability string) string
	// chains holds the handlers of each gate, transform and intercept point.
	chains instance.Chains

	// Only host functions that do not wait touch the rest, so it needs no lock.

	// keys holds the handler of each chord.
	keys map[string]instance.Handler
	// renderers holds the handlers of each part of the display, oldest first.
	renderers map[string][]renderer
}

// New returns the functions for an instance.
func New(in *instance.Instance, howToGrant func(capability string) string) *Funcs {
	return &Funcs{
		in: in, plugin: in.Plugin, host: in.Host, howToGrant: howToGrant,
		keys: map[string]instance.Handler{}, renderers: map[string][]renderer{},
	}
}

// Holds implements [instance.API].
func (f *Funcs) Holds(capability string) bool { return f.in.Grants.Has(capability) }

// Refuse implements [instance.API].
func (f *Funcs) Refuse(_ bind.Call, function abi.Function) (any, error) {
	return nil, f.NotGranted(function.Name, function.Capability)
}

// NotGrantedError says that something needs a capability which the plugin lacks.
type NotGrantedError struct{ what, capability, advice string }

func (e *NotGrantedError) Error() string {
	return fmt.Sprintf("%s needs the capability %q; %s", e.what, e.capability, e.advice)
}

// NotGranted returns a [*NotGrantedError].
func (f *Funcs) NotGranted(what, capability string) error {
	return &NotGrantedError{what, capability, f.howToGrant(capability)}
}

func howToGrant(in *instance.Instance, capability string) string {
	value := "true"
	switch capability {
	case "fs.read", "fs.write":
		value = `["GLOB"]`
	case "net.http":
		value = `["HOST"]`
	}
	return fmt.Sprintf("add %q = %s under [capabilities] in %s", capability, value, filepath.Join(in.Path, manifest.File))
}

// AfterLoad refuses what must wait until every plugin is in place, other plugins' gates above all.
func AfterLoad(c bind.Call) error {
	if c.Role == abi.RoleLoad || c.Role == abi.RoleDisplay {
		return errors.New("it cannot be used while the plugin loads or draws; call it from a tool, a command or an event's handler")
	}
	return nil
}

// NotReadOnly refuses what a read-only tool has promised not to do.
func NotReadOnly(c bind.Call) error {
	if core.ReadOnly(c) {
		return errors.New("a read-only tool cannot do that; register the tool as one that may change things")
	}
	return nil
}

// MayChange refuses a change to the world in plan mode, and under a read-only tool.
func (f *Funcs) MayChange(c bind.Call) error {
	if err := NotReadOnly(c); err != nil {
		return err
	}
	if f.host.Mode(c) == permission.Plan {
		return errors.New("plan mode does not allow it")
	}
	return nil
}

// Folders returns the root and the working directory of the session that the call belongs to.
func (f *Funcs) Folders(c bind.Call) (root, dir string) {
	if s := core.SessionFrom(c); s != nil {
		return s.Folders()
	}
	return f.host.Project().Root, f.host.Project().Dir
}

// failure names the plugin in the error of one of its handlers.
func (f *Funcs) failure(err error) error { return fmt.Errorf("plugin %q: %w", f.plugin.Name, err) }
