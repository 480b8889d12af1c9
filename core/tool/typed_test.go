package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/support/schema"
	"kcode.invalid/kcode.git/core/tool"
)

func ExampleNew() {
	type args struct {
		City string `json:"city" jsonschema:"A city's name in English."`
		Days int    `json:"days,omitempty"`
	}
	type forecast struct {
		Celsius float64 `json:"celsius"`
	}
	weather, _ := tool.New("weather", "The temperature in a city.", func(context.Context, args) (forecast, error) {
		return forecast{21.5}, nil
	})
	result, _ := weather.Run(context.Background(), tool.Call{Args: []byte(`{"city":"Oslo"}`)})
	fmt.Printf("%s\n%s\n", weather.Schema, result.Structured)
	// Output:
	// {"type":"object","properties":{"city":{"type":"string","description":"A city's name in English."},"days":{"type":"integer"}},"required":["city"],"additionalProperties":false}
	// {"celsius":21.5}
}

func TestATypedToolReturnsTextAndErrorsAsTheyAre(t *testing.T) {
	refusal := errors.New("no")
	echo, err := tool.New("echo", "", func(_ context.Context, args struct{ Text string }) (string, error) {
		if args.Text == "" {
			return "", refusal
		}
		return args.Text, nil
	})
	if err != nil || echo.OutputSchema != nil {
		t.Fatalf("got the output schema %s and %v, want neither", echo.OutputSchema, err)
	}
	if result, _ := echo.Run(t.Context(), tool.Call{Args: []byte(`{"Text":"<a>"}`)}); result.Text != "<a>" || result.Structured != nil {
		t.Errorf("got %+v, want the text alone", result)
	}
	if _, err := echo.Run(t.Context(), tool.Call{Args: []byte(`{}`)}); !errors.Is(err, refusal) {
		t.Errorf("got %v, want the function's error", err)
	}
}

func TestATypeThatJSONCannotDescribeIsRefused(t *testing.T) {
	_, notStruct := tool.New("a", "", func(context.Context, int) (string, error) { return "", nil })
	_, badResult := tool.New("b", "", func(context.Context, struct{}) (chan int, error) { return nil, nil })
	if got := fmt.Sprint(notStruct, badResult); !strings.Contains(got, "must be a struct, not int") || !strings.Contains(got, "tool b: its result") {
		t.Error(got)
	}
}

func TestTheSchemaTakesWhatATypeEncodesItselfAs(t *testing.T) {
	type inner struct{ Hosts []netip.Addr }
	type args struct {
		inner
		Raw  *json.RawMessage
		Data []byte
	}
	made, err := tool.New("echo", "", func(_ context.Context, a args) (args, error) { return a, nil })
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range [][]byte{made.Schema, made.OutputSchema} {
		compiled, err := schema.Compile(text)
		if err == nil {
			err = compiled.Validate([]byte(`{"Hosts": ["127.0.0.1"], "Raw": {"a": 1}, "Data": "aGk="}`))
		}
		if err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}
