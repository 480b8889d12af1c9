// Command goguest uses every part of package guest, and misbehaves on request.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"kcode.invalid/kcode.git/runtime-wasm/guest"
)

type object = map[string]any

var (
	greeting string
	calls    int
	hoard    [][]byte
)

func init() {
	greeting, _ = guest.Call[string]("settings.get", "greeting")
	fmt.Println("loading")

	guest.Tool("echo", "Returns its arguments", func(args json.RawMessage) (any, error) { return args, nil }, nil)
	guest.Tool("greet", "Greets", func(args struct{ Name string }) (any, error) { return greeting + ", " + args.Name, nil },
		&guest.ToolOptions{ReadOnly: true, Schema: []byte(`{"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}`)})
	guest.Tool("count", "Counts this instance's calls", func(object) (any, error) { calls++; return fmt.Sprint(calls), nil }, nil)
	guest.Tool("host", "Calls the host API", func(c struct {
		Name string
		Args []any
	}) (any, error) {
		value, err := guest.Call[any](c.Name, c.Args...)
		return object{"value": value}, err
	}, nil)
	guest.Tool("bytes", "Stores bytes and reads them back", storeBytes, nil)
	guest.Tool("leak", "Keeps megabytes", func(args struct{ MB int }) (any, error) {
		hoard = append(hoard, make([]byte, args.MB<<20))
		return fmt.Sprint(len(hoard)), nil
	}, nil)
	guest.Tool("fail", "Fails", fail, nil)

	guest.Command("shout", "Shouts", func(text string) (any, error) { return strings.ToUpper(text), nil })
	guest.OnTool(func(call guest.ToolCall) (any, error) {
		if strings.Contains(string(call.Args), "forbidden") && call.Tool != "host" {
			return guest.Veto(greeting + ": not for " + call.Caller), nil
		}
		return nil, nil
	})
	guest.OnInput(func(in guest.Input) (any, error) { return strings.ReplaceAll(in.Text, "!t", "run the tests"), nil })
	guest.OnEvent("demo.*", func(e guest.Event) error {
		_, err := guest.Call[any]("notify", e.Kind, string(e.Data))
		return err
	})
	guest.Intercept("core.tool.error", func(failure object) (any, error) {
		if failure["tool"] != "hinted" {
			return nil, nil
		}
		failure["hint"] = "try again"
		return object{"rewrite": failure}, nil
	})
	guest.Register("on_cron", "5m", guest.Handle("pulse", func(any) (any, error) { return guest.Call[any]("notify", "pulse") }))
}

func storeBytes(object) (any, error) {
	var found []string
	for _, value := range []guest.Bytes{{0xff, 0, 0xfe}, guest.Bytes("é"), {}} {
		if _, err := guest.Call[any]("kv_set", "k", value); err != nil {
			return nil, err
		}
		back, err := guest.Call[guest.Bytes]("kv_get", "k")
		if err != nil {
			return nil, err
		}
		found = append(found, fmt.Sprintf("%#v", []byte(back)))
	}
	missing, err := guest.Call[guest.Bytes]("kv_get", "missing")
	return fmt.Sprint(found, missing == nil), err
}

func fail(args struct{ How string }) (any, error) {
	switch args.How {
	case "panic":
		panic("on purpose")
	case "exit":
		fmt.Fprintln(os.Stderr, "giving up")
		os.Exit(3)
	case "sleep":
		time.Sleep(time.Hour)
	case "read":
		_, err := os.ReadFile("plugin.toml")
		return fmt.Sprint(err != nil, os.Environ()), nil
	}
	return nil, errors.New("plainly")
}

func main() {}
