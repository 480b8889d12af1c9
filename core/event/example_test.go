package event_test

import (
	"encoding/json"
	"fmt"

	"kcode.invalid/kcode.git/core/event"
)

func ExampleBus() {
	var bus event.Bus
	cancel := bus.Subscribe(func(e event.Event) {
		if warning, ok := e.Data.(event.WarningData); ok {
			fmt.Println(e.Kind, warning.Message)
		}
	})
	bus.Publish(event.Event{Data: event.WarningData{Message: "heard"}})
	cancel()
	bus.Publish(event.Event{Data: event.WarningData{Message: "not heard"}})
	// Output: core.app.warning heard
}

func ExampleEvent_MarshalJSON() {
	var bus event.Bus
	bus.Subscribe(func(e event.Event) {
		line, _ := json.Marshal(e)
		fmt.Println(string(line))
	})
	for _, data := range []event.Data{event.TurnStartedData{}, event.MessageStartData{Round: 2}} {
		bus.Publish(event.Event{Source: "tui", Intent: event.User, Session: "01J", Data: data})
	}
	// Output:
	// {"kind":"core.app.turn-started","source":"tui","intent":"user","data":{"session":"01J"}}
	// {"kind":"core.message.start","source":"tui","intent":"user","data":{"round":2,"session":"01J"}}
}
