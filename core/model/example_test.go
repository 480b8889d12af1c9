package model_test

import (
	"context"
	"fmt"

	"kcode.invalid/kcode.git/core/model"
)

// parrot repeats the last message.
type parrot struct{}

func (parrot) Stream(_ context.Context, req *model.Request, emit func(model.Delta)) (*model.Reply, error) {
	text := req.Messages[len(req.Messages)-1].Text()
	emit(model.Delta{Text: text})
	return &model.Reply{Message: model.Text(model.Assistant, text), Stop: model.StopEnd}, nil
}

func ExampleProvider() {
	var provider model.Provider = parrot{}
	request := &model.Request{Messages: []model.Message{model.Text(model.User, "hello")}}
	if reply, err := provider.Stream(context.Background(), request, func(d model.Delta) { fmt.Println(d.Text) }); err == nil {
		fmt.Println(reply.Message.Role, reply.Stop)
	}
	// Output:
	// hello
	// assistant end
}
