package event_test

import (
	"fmt"

	"kcode.invalid/kcode.git/core/event"
)

func ExampleBus() {
	var bus event.Bus
	cancel := bus.Subscribe(func(e event.Event) { fmt.Println(e.Kind, e.Data.String("message")) })
	bus.Publish(event.Event{Kind: event.Warning, Data: event.Data{"message": "heard"}})
	cancel()
	bus.Publish(event.Event{Kind: event.Warning, Data: event.Data{"message": "not heard"}})
	// Output: core.app.warning heard
}
