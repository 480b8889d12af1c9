package tool_test

import (
	"context"
	"fmt"

	"kcode.invalid/kcode.git/core/tool"
)

func ExampleFunc() {
	type args struct{ A, B int }
	add := tool.Tool{
		Name: "add", Description: "Add two whole numbers.", ReadOnly: true,
		Schema: []byte(`{"type":"object","properties":{"a":{"type":"integer"},"b":{"type":"integer"}},"required":["a","b"]}`),
		Run: tool.Func(func(_ context.Context, _ tool.Call, in args) (tool.Result, error) {
			return tool.Result{Text: fmt.Sprint(in.A + in.B)}, nil
		}),
	}
	result, err := add.Run(context.Background(), tool.Call{Args: []byte(`{"a":2,"b":3}`)})
	fmt.Println(result.Text, err)
	// Output: 5 <nil>
}
