package hostapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/support/suggest"
)

var (
	logRate    = instance.Rate{Name: "log", Burst: 1000, Period: time.Second / 100}
	noticeRate = instance.Rate{Name: "notify", Burst: 50, Period: time.Second}
)

func (f *Funcs) log(c bind.Call, message json.RawMessage) error {
	f.Log(c, wire.Text(message))
	return nil
}

// Log raises core.plugin.log.
func (f *Funcs) Log(c bind.Call, message string) {
	if !f.plugin.Take(logRate) {
		f.in.Warn(c, "some of its log is dropped: the limit is %d lines at once, then %d a second", logRate.Burst, time.Second/logRate.Period)
		return
	}
	f.host.Emit(c, event.PluginLogData{Plugin: f.plugin.Name, Message: wire.Clip(message)})
}

func (f *Funcs) notify(c bind.Call, title, body string) error {
	f.Notify(c, title, body, "")
	return nil
}

// Notify raises core.plugin.notify. The level may be empty.
func (f *Funcs) Notify(c bind.Call, title, body, level string) {
	if !f.plugin.Take(noticeRate) {
		f.in.Warn(c, "some of its notifications are dropped: the limit is %d at once, then one a second", noticeRate.Burst)
		return
	}
	f.host.Emit(c, event.PluginNotifyData{Plugin: f.plugin.Name, Title: wire.Clip(title), Body: wire.Clip(body), Level: level})
}

func (f *Funcs) setting(_ bind.Call, name string) (any, error) {
	value, declared := f.in.Settings[name]
	if !declared {
		hint := suggest.Hint(name, slices.Sorted(maps.Keys(f.in.Settings)))
		return nil, fmt.Errorf("unknown setting %.80q%s", name, cmp.Or(hint, "; declare it in a [settings.NAME] table of plugin.toml"))
	}
	return value, nil
}

func now(bind.Call) (int64, error) { return time.Now().UnixMilli(), nil }

func (f *Funcs) kvGet(_ bind.Call, key string) (*abi.Bytes, error) { return Stored(f.plugin, key) }

// Stored returns a value of the plugin's store, or nil.
func Stored(p *instance.Plugin, key string) (*abi.Bytes, error) {
	value, err := p.Store.Get(key)
	if value == nil {
		return nil, err
	}
	return new(abi.Bytes(value)), err
}

func (f *Funcs) kvSet(_ bind.Call, key string, value abi.Bytes) error {
	return f.plugin.Store.Set(key, []byte(value))
}

func (f *Funcs) kvDelete(_ bind.Call, key string) error { return f.plugin.Store.Set(key, nil) }

func (f *Funcs) kvList(_ bind.Call, prefix string) ([]string, error) {
	return f.plugin.Store.List(prefix)
}
