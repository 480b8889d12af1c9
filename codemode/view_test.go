package codemode

import "testing"

func TestAScriptsResultIsShownWithoutItsEnvelope(t *testing.T) {
	for output, want := range map[string]string{
		`{"ok":true,"executionId":"e","value":{"n":1},"logs":[{"level":"log","message":"hi"}]}`: "{\"n\":1}\nlog: hi",
		`{"ok":true,"value":"two\nlines"}`: "two\nlines",
		`{"ok":false,"diagnostic":{"code":"CODE_COMPILE_FAILED","message":"no","location":{"line":3}}}`: "CODE_COMPILE_FAILED at line 3: no",
		"not run: interrupted": "not run: interrupted",
	} {
		if got := scriptReport(output); got != want {
			t.Errorf("%s is shown as %q, want %q", output, got, want)
		}
	}
}
