// Command agent answers its argument with the user's own model, the built-in tools, and one Go tool.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/tool"
)

var weekday = tool.Tool{
	Name: "weekday", Description: "The day of the week of a date, given as YYYY-MM-DD.", ReadOnly: true,
	Schema: []byte(`{"type": "object", "properties": {"date": {"type": "string"}}, "required": ["date"]}`),
	Run: tool.Func(func(_ context.Context, _ tool.Call, args struct{ Date string }) (tool.Result, error) {
		date, err := time.Parse(time.DateOnly, args.Date)
		return tool.Result{Text: date.Weekday().String()}, err
	}),
}

func main() {
	host := must(core.Open(context.Background(), &core.Options{Tools: []tool.Tool{weekday}}))
	defer host.Close()
	session := must(host.NewSession(nil))
	fmt.Println(must(session.Prompt(context.Background(), core.Input{Text: strings.Join(os.Args[1:], " ")})).Text)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
