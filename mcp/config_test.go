package mcp_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/mcp"
)

func read(t testing.TB, text string) ([]mcp.Server, []string, error) {
	path := write(t, filepath.Join(t.TempDir(), ".mcp.json"), text)
	return mcp.ReadConfig(path, &mcp.ConfigOptions{Root: "/app", UserHome: "/me", Environ: []string{"KEY=hush", "EMPTY=", "LOOP=${KEY}"}})
}

func TestOtherClientsSpellings(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`{"mcpServers": {"a": {"command": "x", "args": ["--port", 80], "env": {"ON": true}, "autoApprove": []}}}`:        "a  x [--port 80] map[ON:true]  map[]",
		"\uFEFF// mine\r\n{\"servers\": {\"a\": {\"type\": \"stdio\", \"command\": \"x\",},},\r\n\"inputs\": []} // end": "a stdio x [] map[]  map[]",
		`{"a": {"command": "x"}, "$schema": "s"}`:                                                                      "a  x [] map[]  map[]",
		`{"MCPServers": {"a": {"serverUrl": "https://h/sse"}}}`:                                                        "a   [] map[] https://h/sse map[]",
		`{"mcpServers": {"a": {"httpUrl": "https://h"}}}`:                                                              "a http  [] map[] https://h map[]",
		`{"mcpServers": {"a": {"type": "streamableHttp", "url": "https://h"}}}`:                                        "a http  [] map[] https://h map[]",
		`{"mcpServers": {"a": {"type": "Streamable-HTTP", "url": "https://h", "command": "old"}}}`:                     "a http  [] map[] https://h map[]",
		`{"mcpServers": {"a": {"transport": "SSE", "url": "https://h", "headers": {"K": "Bearer ${env:KEY}"}}}}`:       "a sse  [] map[] https://h map[K:Bearer hush]",
		`{"mcpServers": {"a": {"url": "https://h", "oauth": false}}}`:                                                  "a   [] map[] https://h map[]",
		`{"mcpServers": {"a": {"command": "${userHome}/x", "args": ["${workspaceFolder}", "$KEY", "${LOOP}", "${"]}}}`: "a  /me/x [/app $KEY ${KEY} ${] map[]  map[]",
		`{"mcpServers": {"a": {"command": "x", "args": ["${EMPTY:-d}${NONE:-}<${EMPTY}>${KEY:-d}"]}}}`:                 "a  x [d<>hush] map[]  map[]",
	} {
		servers, warnings, err := read(t, text)
		if err != nil || len(warnings) > 0 || len(servers) != 1 {
			t.Errorf("%s: %v %v %v", text, servers, warnings, err)
			continue
		}
		s := servers[0]
		equal(t, fmt.Sprintln(s.Name, s.Type, s.Command, s.Args, s.Env, s.URL, s.Headers), want+"\n")
	}
}

func TestBadEntryCostsOnlyItself(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]string{
		`{}`:                                   `needs a "command"`,
		`"npx thing"`:                          "a JSON string where an object belongs",
		`{"command": "x", "args": "-y"}`:       `"args" has a JSON string where a list belongs`,
		`{"command": "x", "url": "https://h"}`: "both",
		`{"type": "ws", "url": "wss://h"}`:     "WebSocket",
		`{"type": "pigeon"}`:                   `"pigeon"`,
		`{"url": "example.com/mcp?k=${KEY}"}`:  "https://",
		`{"url": "https://h", "headers": {"K": "${KEY}\nX: 1"}}`: "line break",
		`{"url": "https://h", "headers": {"a b": "1"}}`:          "header name",
		`{"command": "x", "envFile": "absent.env"}`:              "absent.env",
	} {
		servers, warnings, err := read(t, `{"mcpServers": {"bad": `+entry+`, "good": {"command": "x"}}}`)
		check(t, err)
		equal(t, len(servers), 1)
		contains(t, warnings, `"bad" is skipped`, want)
		equal(t, strings.Contains(fmt.Sprint(warnings), "hush"), false)
	}
}

func TestBadFileNamesItsCause(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"{\n\"mcpServers\": {\n\"a\" {}}}": "line 3", `[]`: "JSON object", `{"mcpServers": []}`: "must be an object", "{\"caf\xe9\": 1}": "UTF-8",
		strings.Repeat("[", 500_000): "more than", strings.Repeat(" ", 2<<20): "1 MiB",
	} {
		_, _, err := read(t, text)
		contains(t, err, ".mcp.json", want)
	}
	_, _, utf16Err := read(t, "\xff\xfe{\x00}\x00")
	check(t, utf16Err)
	_, warnings, _ := read(t, `{"mcpServer": {"a": {"command": "x"}}}`)
	contains(t, warnings, `"mcpServer" are not read`)
	_, _, err := mcp.ReadConfig(filepath.Join(t.TempDir(), "none"), nil)
	equal(t, errors.Is(err, fs.ErrNotExist), true)
}

func TestVariablesStayOutOfSight(t *testing.T) {
	t.Parallel()
	servers, warnings, err := read(t, `{"a": {"command": "x", "args": ["--key=${KEY}", "${NONE}"]}, "b": {"url": "https://u:pw@h/${KEY}?k=1"}, "c": {"command": "${OFF}", "disabled": true}}`)
	check(t, err)
	equal(t, fmt.Sprint(servers), "[x --key=${KEY} ${NONE} https://h/${KEY}?… ${OFF}]")
	equal(t, servers[0].Args[1], "${NONE}")
	equal(t, len(warnings), 1)
	contains(t, warnings, "${NONE} is not set")
}

func TestOAuthEntry(t *testing.T) {
	t.Parallel()
	for _, scopes := range []string{`"a b"`, `["a", "b"]`} {
		servers, _, err := read(t, `{"a": {"url": "https://h", "oauth": {"clientId": "c", "clientSecret": "${KEY}", "callbackPort": 8, "scopes": `+scopes+`}}}`)
		check(t, err)
		equal(t, fmt.Sprint(servers[0].OAuth), "{c hush  8 [a b] false false}")
	}
}

func TestEnvFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, filepath.Join(dir, ".env"), "\uFEFFA=1 # one\r\n\r\n# B=2\r\nexport C = \"x\\ny\" # c\r\nD='a #b'\r\nE=old\r\nF=\r\nG=\"-BEGIN\r\nYQ==\r\n-END\" # key\r\nH=2")
	servers, _, err := mcp.ReadConfig(write(t, filepath.Join(dir, "mcp.json"), `{"a": {"command": "x", "envFile": ".env", "env": {"E": "new"}, "cwd": "sub"}}`), nil)
	check(t, err)
	equal(t, fmt.Sprint(servers[0].Env), "map[A:1 C:x\ny D:a #b E:new F: G:-BEGIN\nYQ==\n-END H:2]")
	equal(t, servers[0].Dir, filepath.Join(dir, "sub"))
}

func TestAnOpenQuoteInAnEnvFileIsNamed(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"A='hush\nB=2\n", "A=\"hush\nB=\"2\"\n"} {
		file := write(t, filepath.Join(t.TempDir(), ".env"), text)
		_, warnings, err := read(t, fmt.Sprintf(`{"a": {"command": "x", "envFile": %q}}`, file))
		check(t, err)
		contains(t, warnings, `the value of "A" is not closed`)
	}
}

func TestEditsKeepTheRest(t *testing.T) {
	t.Parallel()
	const before = "\uFEFF{\r\n\t// Ours.\r\n\t\"servers\": {\r\n\t\t\"z\": {\"command\": \"z\", \"n\": 1e400} // why\r\n\t},\r\n\t\"a\": 1\r\n}\r\n"
	real := write(t, filepath.Join(t.TempDir(), "real.json"), before)
	path := filepath.Join(t.TempDir(), "mcp.json")
	if os.Symlink(real, path) != nil {
		path = real
	}
	text := func() string { data, _ := os.ReadFile(real); return string(data) }
	check(t, mcp.AddServer(path, mcp.Server{Name: "new", URL: "https://h/?a=1&b=${B}"}))
	equal(t, text(), strings.Replace(before, " // why\r\n", ", // why\r\n\t\t\"new\": {\r\n\t\t\t\"url\": \"https://h/?a=1&b=${B}\"\r\n\t\t}\r\n", 1))
	contains(t, mcp.AddServer(path, mcp.Server{Name: "new", Command: "x"}), "already has")
	removed, err := mcp.RemoveServer(path, "new")
	check(t, err)
	equal(t, removed, true)
	equal(t, text(), before)

	write(t, real, "{broken")
	contains(t, mcp.AddServer(path, mcp.Server{Name: "new", Command: "x"}), "line 1")
	equal(t, text(), "{broken")
}

func TestAddedServersReadBack(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "mcp.json")
	starts := []string{"", "{}", `{"mcpServers":null}`, `{"servers":{/* none */},}`, "{\"mcpServers\":{ // none\n}}"}
	rapid.Check(t, func(r *rapid.T) {
		write(t, path, rapid.SampledFrom(starts).Draw(r, "start"))
		want := map[string][]string{}
		for range 4 {
			name := rapid.SampledFrom([]string{"a", "b/~0", `c"`, "é"}).Draw(r, "name")
			var err error
			if _, there := want[name]; there {
				_, err = mcp.RemoveServer(path, name)
				delete(want, name)
			} else {
				want[name] = rapid.SliceOfN(rapid.StringMatching(`[^$]{0,6}`), 1, 3).Draw(r, "args")
				err = mcp.AddServer(path, mcp.Server{Name: name, Command: "x", Args: want[name]})
			}
			servers, _, readErr := mcp.ReadConfig(path, nil)
			got := map[string][]string{}
			for _, s := range servers {
				got[s.Name] = s.Args
			}
			if err != nil || readErr != nil || !reflect.DeepEqual(got, want) {
				r.Fatalf("got %q, want %q: %v %v", got, want, err, readErr)
			}
		}
	})
}

func FuzzConfig(f *testing.F) {
	f.Add(`{"mcpServers": {"a": {"command": "${A:-b}", "args": [1, null]}, /* c */ "b": {"url": "https://h"}}}`)
	f.Add("{\"a\": {\"command\": \"x\"} // c\n,}")
	path := filepath.Join(f.TempDir(), "mcp.json")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "file") {
			t.Skip("it could name a file outside the test")
		}
		before, _, err := mcp.ReadConfig(write(t, path, text), &mcp.ConfigOptions{Environ: []string{}})
		if err != nil || mcp.AddServer(path, mcp.Server{Name: "added", Command: "x"}) != nil {
			return
		}
		after, _, err := mcp.ReadConfig(path, &mcp.ConfigOptions{Environ: []string{}})
		edited, _ := os.ReadFile(path)
		if err != nil || len(after) != len(before)+1 || json.Valid([]byte(text)) && !json.Valid(edited) {
			t.Errorf("%v became %v, %v: %s", before, after, err, edited)
		}
	})
}

func FuzzEnvFile(f *testing.F) {
	f.Add("\uFEFF# keys\r\nexport A = \"x\\n\" # why\r\nB='\nC=\n'\n=\nD", "a 'b' \"c\" #d")
	dir := f.TempDir()
	path := write(f, filepath.Join(dir, "mcp.json"), `{"a": {"command": "x", "envFile": "env"}}`)
	f.Fuzz(func(t *testing.T, before, value string) {
		write(t, filepath.Join(dir, "env"), before)
		if _, warnings, _ := mcp.ReadConfig(path, nil); len(warnings) > 0 || !utf8.ValidString(before) {
			return // an open quote, or an encoding that no line can be added to
		}
		write(t, filepath.Join(dir, "env"), before+"\nLAST="+strconv.Quote(value))
		servers, warnings, err := mcp.ReadConfig(path, &mcp.ConfigOptions{Environ: []string{}})
		if err != nil || len(servers) != 1 || servers[0].Env["LAST"] != value {
			t.Errorf("got %#v, %v, %v", servers, warnings, err)
		}
	})
}

func TestACommandWithAPath(t *testing.T) {
	t.Parallel()
	home, root := t.TempDir(), t.TempDir()
	check(t, os.WriteFile(filepath.Join(root, "plain.js"), nil, 0o600))
	path := write(t, filepath.Join(root, ".mcp.json"), `{
		"a": {"command": "~/bin/gone"}, "b": {"command": "./gone --flag"}, "c": {"command": "./plain.js"}}`)
	servers, _, err := mcp.ReadConfig(path, &mcp.ConfigOptions{UserHome: home})
	check(t, err)
	sources := connect(t, &mcp.Options{Root: root}, servers...).Catalog().Sources
	contains(t, sources[0].Err, "there is no program "+filepath.Join(home, "bin", "gone"))
	contains(t, sources[1].Err, filepath.Join(root, "gone"), `"args"`)
	contains(t, sources[2].Err, "chmod +x")
}
