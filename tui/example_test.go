package tui_test

import (
	"context"
	"fmt"
	"os"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/tui"
)

func ExampleRun() {
	var host *core.Host
	open := func(ctx context.Context) (_ *core.Session, err error) {
		if host, err = core.Open(ctx, &core.Options{Source: "tui"}); err != nil {
			return nil, err
		}
		return host.NewSession(nil)
	}
	// With nil options, Run takes over the terminal. This example has none to give it.
	nowhere, _ := os.Open(os.DevNull)
	defer nowhere.Close()
	_, err := tui.Run(context.Background(), open, &tui.Options{Input: nowhere})
	if host != nil {
		defer host.Close()
	}
	fmt.Println(err)
	// Output: the interactive interface needs a terminal; use kcode -p "PROMPT" to run without one
}

func ExampleCheckKeymap() {
	cfg := config.Defaults()
	cfg.Keymap["new_session"] = "Ctrl+O"
	for _, problem := range tui.CheckKeymap(cfg) {
		fmt.Println(problem)
	}
	// Output: keymap conflict: ctrl+o is bound to both new_session and toggle_details; new_session keeps it. Give toggle_details another chord, or false
}
