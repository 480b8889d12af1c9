package guest_test

import (
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/runtime-wasm/guest"
)

// In a plugin, this is the body of an init function.
func Example() {
	guest.Tool("greet", "Greet someone", func(args struct{ Name string }) (any, error) {
		return "Hello, " + args.Name, nil
	}, &guest.ToolOptions{ReadOnly: true})

	guest.OnTool(func(call guest.ToolCall) (any, error) {
		if call.Tool == "bash" && strings.Contains(string(call.Args), "--no-verify") {
			return guest.Veto("let the hooks run"), nil
		}
		return nil, nil
	})

	guest.Register("on_cron", "0 0 18 * * 1-5", guest.Handle("evening", func(any) (any, error) {
		return guest.Call[any]("notify", "Time to commit")
	}))
	// Output:
}

func ExampleCall() {
	note, err := guest.Call[guest.Bytes]("kv_get", "note")
	switch {
	case err != nil:
		fmt.Println(err)
	case note == nil:
		fmt.Println("no note yet")
	default:
		fmt.Printf("%s\n", note)
	}
	// Output: the host API is only there when kcode runs the plugin
}
