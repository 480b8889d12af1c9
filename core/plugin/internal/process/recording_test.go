package process_test

import (
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core/plugin/internal/fake"
)

func TestMain(m *testing.M) { fake.Main(m) }

const recordingFile = "~/cache/loads/p.json"

// plain registers one tool, whose description shows whether the code has run.
var plain = fake.Line("plugin_config") + fake.Line("register_tool", fake.Obj{"name": "plain", "description": "recorded", "execute": `return "ran"`})

// tampered loads a program once, and edits the recording of that. The edit shows in a host that has not run the code.
func tampered(t *testing.T, program string, oldAndNew ...string) *fake.Site {
	s := fake.NewSite(t)
	s.Write("~/plugins/p.lua", program)
	s.Must(s.Open())
	if recording := s.Read(recordingFile); recording != "" {
		s.Write(recordingFile, strings.NewReplacer(append(oldAndNew, "recorded", "replayed")...).Replace(recording))
	}
	return s
}

// reopen opens another host, and returns the description of the plugin's tool there.
func reopen(s *fake.Site) string {
	s.Must(s.Open())
	return s.Extension("p").Tools[0].Description
}

func TestARecordedPluginStartsWhenItIsNeeded(t *testing.T) {
	s := tampered(t, plain, "recorded", "recorded")
	s.Has(s.Read(recordingFile), "register_tool")
	reopen(s)
	var calls sync.WaitGroup
	for range 4 {
		calls.Go(func() { s.Is(s.Call(t.Context(), "plain", fake.Obj{}).Text, "ran") })
	}
	calls.Wait()
	s.Is(s.Warnings(), "")
}

func TestAWrongRecordingIsFoundOut(t *testing.T) {
	s := tampered(t, plain)
	s.Is(reopen(s), "replayed")
	s.Is(s.Call(t.Context(), "plain", fake.Obj{}).Text, "ran")
	s.Is(s.Extension("p").Tools[0].Description, "recorded")
	s.Has(s.Warnings(), "no longer does what was recorded")
}

func TestTheTopLevelRunsWhenItCouldDiffer(t *testing.T) {
	for name, prepare := range map[string]func(t *testing.T) *fake.Site{
		"it logs":          func(t *testing.T) *fake.Site { return tampered(t, plain+fake.Line("log", "info", "x")) },
		"it reads a file":  func(t *testing.T) *fake.Site { return tampered(t, plain+fake.Line("fs.read", "README")) },
		"a newer format":   func(t *testing.T) *fake.Site { return tampered(t, plain, `"version":1`, `"version":2`) },
		"a torn file":      func(t *testing.T) *fake.Site { return tampered(t, plain, `"calls"`, `calls`) },
		"a call that acts": func(t *testing.T) *fake.Site { return tampered(t, plain, `"plugin_config"`, `"log"`) },
	} {
		t.Run(name, func(t *testing.T) {
			s := prepare(t)
			s.Is(reopen(s), "recorded")
		})
	}
	for file, text := range map[string]string{
		"~/plugins/p.lua": plain + "\n", "~/config.toml": "plugins.p.word = 'set'", "~/./config.toml": "plugin_limits.memory_mb = 64",
	} {
		s := tampered(t, plain)
		s.Write(file, text)
		s.Is(reopen(s)+s.Warnings(), "recorded")
	}
}

func TestAStoredRecordingOpens(t *testing.T) {
	s := tampered(t, plain)
	sample, err := os.ReadFile("testdata/load-v1.json")
	s.Must(err)
	s.Write(recordingFile, string(sample))
	s.Is(reopen(s), "recorded") // another build made it

	code := regexp.MustCompile(`"code":"\w+"`)
	s.Write(recordingFile, code.ReplaceAllString(string(sample), code.FindString(s.Read(recordingFile))))
	s.Is(reopen(s), "replayed")
}

func TestAWorkerAnswersPureFunctionsItself(t *testing.T) {
	s := fake.NewSite(t).With("", fake.Line("hash", "md5", "a")+fake.Line("regex.escape", "a"))
	s.Is(s.Do("base64.encode", "hi"), `"aGk="`)
	s.Has(s.Read(recordingFile), "register_tool")
	s.Is(strings.Contains(s.Read(recordingFile), "hash"), false)
}
