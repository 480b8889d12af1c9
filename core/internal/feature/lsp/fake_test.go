package lsp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	if len(os.Args) == 3 && os.Args[1] == "fake-server" {
		serveFake(os.Args[2])
		return
	}
	os.Exit(m.Run())
}

// serveFake is a server for a language in which "need X" is an error unless an open file has "have X".
// Its manner is "asked", "tells", "terse" (no versions, and silent on a file that stays clean), "mute",
// "deaf" (reads nothing), "dies", or "slow".
func serveFake(manner string) {
	type doc struct {
		URI, Text string
		Version   int
	}
	docs, hadErrors := map[string]doc{}, map[string]bool{}
	check := func(uri string) []object {
		found := []object{{"severity": 2, "message": "only a warning"}}
		for i, line := range strings.Split(docs[uri].Text, "\n") {
			name, needs := strings.CutPrefix(line, "need ")
			has := func(d doc) bool { return strings.Contains(d.Text, "have "+name+"\n") }
			if needs && !slices.ContainsFunc(slices.Collect(maps.Values(docs)), has) {
				found = append(found, object{"severity": 1, "message": "no " + name, "range": object{"start": object{"line": i, "character": 5}}})
			}
		}
		return found
	}
	if manner == "deaf" {
		time.Sleep(time.Hour)
	}
	for in := bufio.NewReader(os.Stdin); ; {
		m, err := readMessage(in)
		if err != nil {
			return
		}
		var params struct {
			TextDocument   doc
			ContentChanges []doc
		}
		_ = json.Unmarshal(m.Params, &params)
		d := params.TextDocument
		switch m.Method {
		case "initialize":
			if manner == "dies" {
				fmt.Fprintln(os.Stderr, "out of luck")
				return
			}
			if manner == "slow" {
				time.Sleep(firstWait + time.Second)
			}
			capabilities := object{"diagnosticProvider": manner == "asked" || manner == "slow"}
			_ = writeMessage(os.Stdout, message{ID: m.ID, Result: encode(object{"capabilities": capabilities})})
		case "textDocument/diagnostic":
			_ = writeMessage(os.Stdout, message{ID: m.ID, Result: encode(object{"items": check(d.URI)})})
		case "textDocument/didClose":
			delete(docs, d.URI)
		case "textDocument/didOpen":
			docs[d.URI] = d
		case "textDocument/didChange":
			d.Text = params.ContentChanges[0].Text
			docs[d.URI] = d
		}
		for uri, d := range docs {
			report, hasErrors := object{"uri": uri, "diagnostics": check(uri)}, len(check(uri)) > 1
			if manner == "tells" {
				report["version"] = d.Version
			}
			if manner == "tells" || manner == "terse" && (hasErrors || hadErrors[uri]) {
				_ = writeMessage(os.Stdout, message{Method: "textDocument/publishDiagnostics", Params: encode(report)})
			}
			hadErrors[uri] = hasErrors
		}
	}
}
