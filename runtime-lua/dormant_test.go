package lua_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/event"
)

const lazy = `
	local word = kage.plugin_config().word or "plain"
	kage.register_tool{name = word, description = "recorded", execute = function() return word end}`

// tampered starts the plugin once, and edits the recording of that. It returns the home folder.
// An edit of the description shows in a host that has not run the plugin's code.
func tampered(t *testing.T, source string, edits ...string) (home string) {
	home = filepath.Dir(start(t, source, "").root)
	path := filepath.Join(home, ".kcode", "cache", "loads", "p.json")
	if data, err := os.ReadFile(path); err == nil {
		must(t, os.WriteFile(path, []byte(strings.NewReplacer(append(edits, "recorded", "replayed")...).Replace(string(data))), 0o600))
	}
	return home
}

func (a *agent) pluginTools() (described string) {
	for _, t := range a.host.Tools() {
		if t.Source == "plugin:p" {
			described += t.Name + " " + t.Description
		}
	}
	return described
}

func TestARecordedPluginStartsWhenItIsNeeded(t *testing.T) {
	home := filepath.Dir(start(t, lazy, "").root)
	a := startIn(t, home, lazy, "")
	results := make(chan string)
	for range 4 {
		go func() { results <- a.call("plain", "{}").Text }()
	}
	a.equal(fmt.Sprint(<-results, <-results, <-results, <-results), strings.Repeat("plain", 4))
	a.equal(a.events(event.Warning), "")
}

func TestAWrongRecordingIsFoundOut(t *testing.T) {
	a := startIn(t, tampered(t, lazy), lazy, "")
	a.equal(a.pluginTools(), "plain replayed")
	a.equal(a.call("plain", "{}").Text, "plain")
	a.equal(a.pluginTools(), "plain recorded")
	a.contains(a.events(event.Warning), "no longer does what was recorded")
}

func TestTheTopLevelRunsWhenItCouldDiffer(t *testing.T) {
	for _, extra := range []string{"print(1)", "os.time()", "os.date()", "os.clock()", "math.random()", "kage.now_ms()", "kage.fs.read('README.md')", "pcall(kage.on, 'agent_end', 1)"} {
		source := lazy + "; " + extra
		a := startIn(t, tampered(t, source), source, "")
		a.equal(extra+a.pluginTools(), extra+"plain recorded")
	}
	a := startIn(t, tampered(t, lazy), lazy+" -- edited", "")
	a.equal(a.pluginTools(), "plain recorded")
	a = startIn(t, tampered(t, lazy), lazy, "", "config.toml", "plugins.p.word = 'set'")
	a.equal(a.pluginTools()+a.events(event.Warning), "set recorded")
	a = startIn(t, tampered(t, lazy), lazy, "", "config.toml", "plugin_limits.memory_mb = 64")
	a.equal(a.pluginTools(), "plain recorded")
	for _, edit := range [][]string{{`"version":1`, `"version":2`}, {`"calls"`, `calls`}, {`"plugin_config"`, `"log"`}} {
		a = startIn(t, tampered(t, lazy, edit...), lazy, "")
		a.equal(a.pluginTools()+a.events(event.PluginLog), "plain recorded")
	}
}

func TestAStoredRecordingOpens(t *testing.T) {
	sample, err := os.ReadFile("testdata/load-v1.json")
	must(t, err)
	a := start(t, lazy, "", "cache/loads/p.json", string(sample))
	a.equal(a.pluginTools(), "plain recorded") // another build made it

	own, err := os.ReadFile(filepath.Join(a.host.Project().Home, "cache", "loads", "p.json"))
	must(t, err)
	code := regexp.MustCompile(`"code":"\w+"`)
	a = start(t, lazy, "", "cache/loads/p.json", string(code.ReplaceAll(sample, code.Find(own))))
	a.equal(a.pluginTools(), "plain replayed")
}
