package kitgen

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
	wasm "kcode.invalid/kcode.git/runtime-wasm"
)

var update = flag.Bool("update", false, "rewrite the kits' bindings")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func table(t *testing.T) []Function {
	functions, err := Functions(plugintest.API(abi.Kcode))
	must(t, err)
	return functions
}

func TestTheBindingsAreCurrent(t *testing.T) {
	functions := table(t)
	goSource, err := Go(functions)
	must(t, err)
	for path, want := range map[string][]byte{
		"guest/kcode/api.go": goSource, "kits/rust/src/api.rs": Rust(functions), "kits/assemblyscript/api.ts": AssemblyScript(functions),
	} {
		if *update {
			must(t, os.WriteFile("../../"+path, want, 0o644))
		}
		if got, _ := os.ReadFile("../../" + path); strings.ReplaceAll(string(got), "\r", "") != string(want) {
			t.Errorf("%s is out of date; run this test with -update", path)
		}
	}
}

// vector is one call: a kit must send these arguments, and give back this reply or this error.
type vector struct {
	Function string
	Args     []any
	Reply    any
	Error    string
}

// vectors returns the awkward values of vectors.json, and a call of every function with every field set.
func vectors(t *testing.T) (all []vector) {
	text, err := os.ReadFile("../../kits/vectors.json")
	must(t, err)
	must(t, json.Unmarshal(text, &all))
	for _, f := range table(t) {
		v := vector{Function: f.Name, Args: []any{}}
		for _, p := range f.Params {
			v.Args = append(v.Args, sample(p.Name, p.Type))
		}
		if f.Result != nil {
			v.Reply = sample("result", *f.Result)
		}
		all = append(all, v)
	}
	return append(all, vector{Function: "kv_get", Args: []any{"large"}, Reply: strings.Repeat("a \"line\" é\n", 100_000)})
}

// sample makes a value from the name, so that two which change places are noticed.
func sample(name string, t Type) any {
	switch t.Kind {
	case String, Handler:
		return name + " é"
	case Bytes:
		return map[string]any{"$bytes": base64.StdEncoding.EncodeToString([]byte(name + "\xff"))}
	case Integer:
		return float64(1<<40 + len(name))
	case Number:
		return 0.25
	case Boolean:
		return true
	case List:
		return []any{sample(name+"1", *t.Item), sample(name+"2", *t.Item)}
	case Map:
		return map[string]any{"Key": sample(name, *t.Item)}
	case Record:
		fields := map[string]any{}
		for _, field := range t.Fields {
			fields[field.Name] = sample(field.Name, field.Type)
		}
		return fields
	}
	return map[string]any{name: []any{1.0, "two", false}}
}

// normal makes the two spellings of bytes one, and drops the fields that are null, as the host does.
func normal(value any) any {
	switch value := value.(type) {
	case []any:
		items := []any{}
		for _, item := range value {
			items = append(items, normal(item))
		}
		return items
	case map[string]any:
		if encoded, ok := value["$bytes"].(string); ok {
			data, _ := base64.StdEncoding.Strict().DecodeString(encoded)
			return string(data)
		}
		fields := map[string]any{}
		for key, field := range value {
			if field != nil {
				fields[key] = normal(field)
			}
		}
		return fields
	}
	return value
}

func TestEachKitPassesTheVectors(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, wazero takes half a minute to compile a guest")
	}
	functions := table(t)
	for _, kit := range []struct{ language, main, source, needs, build string }{
		{"go", "main.go", goProbe(functions), "go version", ""},
		{"rust", "src/lib.rs", rustProbe(functions), `test -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" && cargo fetch`, ""},
		{"assemblyscript", "main.ts", assemblyScriptProbe(functions), "command -v asc", "npm run build"},
	} {
		t.Run(kit.language, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "probe")
			_, build, err := plugin.ScaffoldIn(dir, plugin.Wasm, kit.language, wasm.Runtime{})
			must(t, err)
			if err := shell(dir, kit.needs); runtime.GOOS == "windows" || err != nil && os.Getenv("CI") != "true" {
				t.Skip(err)
			}
			if kit.build != "" { // the starter's own would download the compiler
				build = kit.build
			}
			must(t, os.WriteFile(filepath.Join(dir, kit.main), []byte(kit.source), 0o600))
			must(t, shell(dir, build))
			module, err := os.ReadFile(filepath.Join(dir, "main.wasm"))
			must(t, err)
			check(t, &abi.Code{
				Name: "probe", API: plugintest.API(abi.Kcode), Entry: "main.wasm", Files: map[string][]byte{"main.wasm": module},
				MemoryMB: 128, Confined: true, CacheDir: t.TempDir(),
			})
		})
	}
}

// shell runs a command line that may download nothing.
func shell(dir, line string) error {
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off", "GOPROXY=off", "CARGO_NET_OFFLINE=true", "npm_config_offline=true")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", line, err, out)
	}
	return nil
}

func check(t *testing.T, code *abi.Code) {
	refuse := func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
		return nil, errors.New("not now")
	}
	if _, err := (wasm.Runtime{}).Load(t.Context(), code, refuse); !strings.Contains(fmt.Sprint(err), "not now") {
		t.Errorf("a top level that failed gave %v, want its error", err)
	}
	silent := func(context.Context, string, json.RawMessage) (json.RawMessage, error) { return nil, nil }
	program, err := wasm.Runtime{}.Load(t.Context(), code, silent)
	must(t, err)
	defer program.Close()
	for handler, want := range map[string]string{"panic": "on purpose", "unknown": "no handler"} {
		result, err := program.Invoke(t.Context(), abi.Invocation{Handler: handler, Role: abi.RoleCommand, Args: []byte("[null]")}, silent)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("the handler %s gave %s and %v, want an error with %q", handler, result, err, want)
		}
	}
	for _, v := range vectors(t) {
		var sent vector
		host := func(_ context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
			sent.Function = name
			if err := json.Unmarshal(args, &sent.Args); err != nil || v.Error == "" {
				reply, _ := json.Marshal(v.Reply)
				return reply, err
			}
			return nil, errors.New(v.Error)
		}
		args, _ := json.Marshal([]any{map[string]any{"function": v.Function, "args": v.Args}})
		result, err := program.Invoke(t.Context(), abi.Invocation{Handler: "probe", Role: abi.RoleCommand, Args: args}, host)
		var got struct{ Value any }
		_ = json.Unmarshal(result, &got) // a failure has no result
		if sent.Function != v.Function || !reflect.DeepEqual(normal(sent.Args), normal(v.Args)) {
			t.Errorf("%s%.300q was sent as %s%.300q", v.Function, v.Args, sent.Function, sent.Args)
		}
		if !reflect.DeepEqual(normal(got.Value), normal(v.Reply)) || (err != nil) != (v.Error != "") || !strings.Contains(fmt.Sprint(err), v.Error) {
			t.Errorf("%s%.100q gave %.300s and %v, want %.300v and %q", v.Function, v.Args, result, err, v.Reply, v.Error)
		}
	}
}

func TestTheNotationOfTypes(t *testing.T) {
	for text, want := range map[string]string{
		"bytes?": "guest.Bytes", "(string|{a: any})[]": "[]any", "table<string, integer[]>": "map[string][]int64",
		"{a: string}?": "*X", "{a?: {b: number}}[]": "[]X", "fun(a: string): string?": "guest.Handler", "strng": "",
	} {
		parsed, err := parseType(text, "X")
		if want == "" && err == nil || want != "" && (err != nil || goType(parsed) != want) {
			t.Errorf("%s gave %s and %v, want %q", text, goType(parsed), err, want)
		}
	}
}
