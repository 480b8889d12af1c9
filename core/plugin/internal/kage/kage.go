// Package kage runs single-file plugins that were written for the kage agent.
//
// It has two parts. [Layout] is how such a plugin lies on disk and gets its grants. The dialect, in
// table.go, is kage's functions, built on those of package hostapi. Only package layout knows of either.
// docs/kage.md says where kcode differs from kage.
package kage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/hostapi"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

// API describes the dialect.
func API() abi.API { return (&funcs{shared: new(hostapi.Funcs)}).Table().Describe(abi.Kage) }

// funcs is the dialect's functions for one instance.
type funcs struct {
	in     *instance.Instance
	host   *core.Host
	shared *hostapi.Funcs
	// chains holds the handlers of each event that is raised from a hook.
	chains instance.Chains

	// Only host functions that do not wait touch the next three, so they need no lock.

	// removers are what "off" calls, by handle.
	removers   map[int]func()
	lastHandle int
	// hooked says that the instance has its hooks in the agent's loop.
	hooked bool

	mu       sync.Mutex
	sessions map[string]*sessionState
}

func bindTo(in *instance.Instance) instance.API {
	f := &funcs{in: in, host: in.Host, removers: map[int]func(){}, sessions: map[string]*sessionState{}}
	f.shared = hostapi.New(in, func(capability string) string { return "to grant it, " + f.grantLine(capability) })
	return f
}

// grantLine tells the user what to write in order to add capabilities.
func (f *funcs) grantLine(capabilities ...string) string {
	name := f.in.Plugin.Name
	all := append(configured(f.host.Config(), name), capabilities...)
	return fmt.Sprintf("put %s = %s under [plugins.capabilities] in config.toml", name, wire.TOMLList(all))
}

// Holds implements [instance.API].
func (f *funcs) Holds(capability string) bool { return f.in.Grants.Has(grantOf(capability).Capability) }

// Refuse implements [instance.API]. A single file has no manifest to show what it needs, so the user is
// told, even if the plugin catches the error. A subscription merely never fires, so that the rest of the file loads.
func (f *funcs) Refuse(c bind.Call, function abi.Function) (any, error) {
	err := f.shared.NotGranted(function.Name, function.Capability)
	f.in.Warn(c, "%v", err)
	if function.Remover() {
		return noHandle, nil
	}
	return nil, err
}

// noHandle is a handle for which "off" does nothing.
const noHandle = 0

// handleFor returns a handle for "off".
func (f *funcs) handleFor(remove func()) int {
	f.lastHandle++
	f.removers[f.lastHandle] = remove
	return f.lastHandle
}

func (f *funcs) off(_ bind.Call, handle int) error {
	if remove := f.removers[handle]; remove != nil {
		delete(f.removers, handle)
		remove()
	}
	return nil
}

func (f *funcs) requestCapabilities(c bind.Call, names []string) (map[string]bool, error) {
	answers, line := map[string]bool{}, configured(f.host.Config(), f.in.Plugin.Name)
	loading := c.Role == abi.RoleLoad
	var missing []string
	for _, name := range names {
		if !slices.Contains(known(), name) {
			return nil, fmt.Errorf("unknown capability %.80q%s", name, bind.HintOrList(name, grantable()))
		}
		canGrant := slices.Contains(grantable(), name)
		held := name == "context" || f.Holds(name) || !canGrant && slices.Contains(line, name)
		answers[name] = held && loading
		if !held && canGrant {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 && loading {
		f.in.Warn(c, "it runs without %s; to grant that, %s", strings.Join(missing, " and "), f.grantLine(missing...))
	}
	return answers, nil
}

func (f *funcs) notify(c bind.Call, message, level string) error {
	switch level {
	case "", "info":
		f.shared.Notify(c, message, "", "info")
		return nil
	case "warn", "warning":
		level = "warning"
	case "error":
	default:
		return fmt.Errorf("the level is %.80q; use info, warning or error", level)
	}
	f.shared.Notify(c, message, "", level)
	f.shared.Log(c, level+": "+message)
	return nil
}

func (f *funcs) log(c bind.Call, level string, message json.RawMessage) error {
	text := wire.Text(message)
	if slices.Contains([]string{"trace", "debug", "warn", "warning", "error"}, level) {
		text = level + ": " + text
	}
	f.shared.Log(c, text)
	return nil
}

func (f *funcs) pluginConfig(bind.Call) (map[string]any, error) {
	return f.in.Settings, nil
}

func (f *funcs) readText(c bind.Call, name string) (string, error) {
	_, dir := f.shared.Folders(c)
	data, err := f.shared.ReadFile(c, dir, name)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return "", fmt.Errorf("%.200q: %w", name, failure.Err)
	}
	if err == nil && !utf8.Valid(data) {
		return "", fmt.Errorf("%.200q is not UTF-8 text", name)
	}
	return string(data), err
}

func (f *funcs) write(c bind.Call, name string, content abi.Bytes) error {
	_, dir := f.shared.Folders(c)
	return f.shared.WriteFile(c, dir, name, []byte(content))
}

type getOptions struct {
	Headers  wire.Map[hostapi.HeaderValue] `json:"headers"`
	MaxBytes int                           `json:"max_bytes"`
}

func (f *funcs) get(c bind.Call, address string, opts getOptions) (map[string]any, error) {
	limit := 2 << 20
	if opts.MaxBytes > 0 {
		limit = min(opts.MaxBytes, wire.MaxData)
	}
	reply, err := f.shared.Fetch(c, address, hostapi.FetchOptions{Headers: opts.Headers}, limit)
	if err != nil {
		return nil, err
	}
	return map[string]any{
		"status": reply.Status, "body": reply.Body, "content_type": reply.Headers["content-type"], "truncated": reply.Truncated,
	}, nil
}
