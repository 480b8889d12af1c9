package worker_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"kcode.invalid/kcode.git/core/worker"
)

// shouter is given to worker.Main at the top of main.
var shouter = worker.Kind{Name: "shouter", New: func() worker.Handler {
	return func(_ context.Context, _ string, body []byte, _ worker.Func) ([]byte, error) {
		return bytes.ToUpper(body), nil
	}
}}

func ExampleStart() {
	ctx := context.Background()
	w, err := worker.Start(ctx, shouter.Name, &worker.Options{MemoryMB: 64})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Kill()
	reply, err := w.Call(ctx, "shout", []byte("quiet"), nil)
	fmt.Println(string(reply), err)
	// Output: QUIET <nil>
}
