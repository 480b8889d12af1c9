package automation_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
)

// openHost returns a host with one hook, in a scratch folder.
func openHost() (host *core.Host, done func()) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	p, err := project.Find(dir, dir)
	if err != nil {
		log.Fatal(err)
	}
	cfg := config.Defaults()
	cfg.Hooks = []config.Hook{{Name: "smoke", On: "webhook:shipped", Prompt: "Check the release.", Session: "title:ops"}}
	host, err = core.Open(context.Background(), &core.Options{Project: p, Config: cfg, Provider: scripted.New(scripted.Say("Staging is healthy."))})
	if err != nil {
		log.Fatal(err)
	}
	return host, func() {
		host.Close()
		os.RemoveAll(dir)
	}
}

func ExampleAttach() {
	host, done := openHost()
	defer done()
	replies, err := automation.Attach(host).Fire(context.Background(), automation.Trigger{Name: "shipped", Text: "v1.4"})
	fmt.Println(replies, err)
	// Output: [Staging is healthy.] <nil>
}

func ExampleService_Serve() {
	host, done := openHost()
	defer done()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	host.Listen(func(e event.Event) {
		if e.Kind == event.HookFinished {
			fmt.Println(e.Fields()["hook"], e.Fields()["outcome"], e.Fields()["text"])
			stop()
		}
	})
	err := automation.Attach(host).Serve(ctx, func(automation.Status) {
		// Any process of the same user can do this.
		fmt.Println(len(automation.Hosts(ctx, host.Project())), "host")
		if _, err := automation.Send(context.Background(), host.Project(), automation.Trigger{Name: "shipped"}); err != nil {
			log.Fatal(err)
		}
	})
	fmt.Println(err)
	// Output:
	// 1 host
	// smoke done Staging is healthy.
	// <nil>
}

func ExampleCheck() {
	fmt.Println(automation.Check(&config.Config{Hooks: []config.Hook{{Name: "nightly", On: "timer:cron", Schedule: "0 0 30 2 *", Run: "/review"}}}))
	// Output: [hook "nightly": the schedule "0 0 30 2 *" is never due; check its day and month]
}

// A script hands a trigger to a running host, or else runs it itself.
func ExampleSend() {
	host, done := openHost()
	defer done()
	ctx, shipped := context.Background(), automation.Trigger{Name: "shipped"}
	if _, err := automation.Send(ctx, host.Project(), shipped); errors.Is(err, automation.ErrNoHost) {
		fmt.Println(automation.Attach(host).Fire(ctx, shipped))
	}
	// Output: [Staging is healthy.] <nil>
}

func ExampleStop() {
	host, done := openHost()
	defer done()
	ctx, ready := context.Background(), make(chan struct{})
	go func() {
		defer host.Close()
		if err := automation.Attach(host).Serve(ctx, func(automation.Status) { close(ready) }); err != nil {
			log.Fatal(err)
		}
	}()
	<-ready
	pids, err := automation.Stop(ctx, host.Project())
	fmt.Println(len(pids), "stopped:", err)
	// Output: 1 stopped: <nil>
}
