// Package form puts a server's question to the user as a series of dialogs, one to a field.
package form

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/mcp/internal/browser"
)

// Ask shows one dialog.
type Ask func(core.Dialog) (core.Answer, error)

// Fill asks the user. Dismissing any dialog, or there being no user, cancels the whole question.
func Fill(p *sdk.ElicitParams, ask Ask) *sdk.ElicitResult {
	cancelled := &sdk.ElicitResult{Action: "cancel"}
	if p == nil {
		return cancelled
	}
	var schema struct {
		Properties map[string]field
		Required   []string
	}
	raw, _ := json.Marshal(p.RequestedSchema)
	_ = json.Unmarshal(raw, &schema) // The SDK has checked it.

	intro := core.Dialog{Kind: core.Select, Title: "A question from the server", Message: p.Message,
		Items: []core.Item{{Label: "Accept"}, {Label: "Decline"}}}
	if p.Mode == "url" {
		intro.Message += "\n\n" + p.URL
		intro.Items[0].Label = "Open this address in the browser"
	} else if len(schema.Properties) > 0 {
		intro.Items[0].Label = "Answer"
	}
	if answer, err := ask(intro); err != nil {
		return cancelled
	} else if answer.Index != 0 {
		return &sdk.ElicitResult{Action: "decline"}
	}
	if p.Mode == "url" {
		browser.Open(p.URL)
		return &sdk.ElicitResult{Action: "accept"}
	}

	values := map[string]any{}
	// The SDK has lost the order of the properties, but not that of the required ones.
	for _, name := range slices.Concat(schema.Required, slices.Sorted(maps.Keys(schema.Properties))) {
		f, pending := schema.Properties[name]
		if !pending {
			continue
		}
		delete(schema.Properties, name)
		f.Title, f.optional = cmp.Or(f.Title, name), !slices.Contains(schema.Required, name)
		if value, err := f.ask(ask); err != nil {
			return cancelled
		} else if value != nil {
			values[name] = value
		}
	}
	return &sdk.ElicitResult{Action: "accept", Content: values}
}

// field is the part of JSON Schema that MCP allows in a form.
type field struct {
	Type, Title, Description, Format string
	Default                          any
	Minimum, Maximum                 *float64
	MinLength, MaxLength             *float64
	MinItems, MaxItems               *float64

	Enum, EnumNames []string
	OneOf, AnyOf    []struct{ Const, Title string }
	Items           *field

	optional bool
}

// ask returns nil for a field that is left out.
func (f field) ask(ask Ask) (any, error) {
	d := core.Dialog{Kind: core.Select, Title: f.Title, Message: f.Description}
	if f.optional {
		d.Title += " (optional)"
	}
	switch values, items := f.choices(); {
	case f.Type == "array" && f.Items != nil:
		return f.several(ask, d)
	case len(values) > 0:
		if f.optional && f.Default == nil {
			values, items = append(values, nil), append(items, core.Item{Label: "Leave out"})
		}
		d.Items, d.Selected = items, max(slices.Index(values, f.Default), 0)
		answer, err := ask(d)
		if err != nil {
			return nil, err
		}
		return values[answer.Index], nil
	}
	return f.line(ask, d)
}

func (f field) choices() (values []any, items []core.Item) {
	if f.Type == "boolean" {
		return []any{true, false}, []core.Item{{Label: "Yes"}, {Label: "No"}}
	}
	for i, value := range f.Enum {
		values, items = append(values, value), append(items, core.Item{Label: value})
		if i < len(f.EnumNames) {
			items[i].Label = f.EnumNames[i]
		}
	}
	for _, option := range slices.Concat(f.OneOf, f.AnyOf) {
		values, items = append(values, option.Const), append(items, core.Item{Label: option.Title})
	}
	return values, items
}

// several shows the list again after each tick, until the user picks its first line.
func (f field) several(ask Ask, d core.Dialog) (any, error) {
	values, items := f.Items.choices()
	initial, _ := f.Default.([]any)
	chosen := slices.DeleteFunc(slices.Clone(values), func(value any) bool { return !slices.Contains(initial, value) })
	for {
		d.Items = []core.Item{{Label: "Done"}}
		for i, item := range items {
			box := "[ ] "
			if slices.Contains(chosen, values[i]) {
				box = "[x] "
			}
			d.Items = append(d.Items, core.Item{Label: box + item.Label})
		}
		answer, err := ask(d)
		if err != nil {
			return nil, err
		}
		d.Selected = answer.Index
		if answer.Index > 0 {
			if at := slices.Index(chosen, values[answer.Index-1]); at >= 0 {
				chosen = slices.Delete(chosen, at, at+1)
			} else {
				chosen = append(chosen, values[answer.Index-1])
			}
		} else if len(chosen) == 0 && f.optional && initial == nil {
			return nil, nil
		} else if err := within(float64(len(chosen)), f.MinItems, f.MaxItems, " choices"); err != nil {
			d.Message = f.complaint(err)
		} else {
			return chosen, nil
		}
	}
}

// line asks until the answer fits, so that one slip does not cost the whole form.
func (f field) line(ask Ask, d core.Dialog) (any, error) {
	d.Kind, d.Placeholder = core.Line, cmp.Or(f.Format, f.Type)
	if number, ok := f.Default.(float64); ok {
		d.Text = strconv.FormatFloat(number, 'f', -1, 64)
	} else {
		d.Text, _ = f.Default.(string)
	}
	for {
		answer, err := ask(d)
		if err != nil || answer.Text == "" && f.optional {
			return nil, err
		}
		value, err := f.parse(answer.Text)
		if err == nil {
			return value, nil
		}
		d.Text, d.Message = answer.Text, f.complaint(err)
	}
}

func (f field) complaint(err error) string {
	return strings.TrimSpace(fmt.Sprintf("%s\n\nThis needs %v.", f.Description, err))
}

// parse returns the value, or what was needed.
func (f field) parse(text string) (any, error) {
	if f.Type == "string" {
		if err := within(float64(utf8.RuneCountInString(text)), f.MinLength, f.MaxLength, " characters"); err != nil {
			return text, err
		}
		return text, formatted(text, f.Format)
	}
	text = strings.TrimSpace(text)
	if f.Type == "integer" {
		whole, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, errors.New("a whole number")
		}
		return whole, within(float64(whole), f.Minimum, f.Maximum, "")
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return nil, errors.New("a number")
	}
	return number, within(number, f.Minimum, f.Maximum, "")
}

func within(n float64, least, most *float64, unit string) error {
	if least != nil && n < *least {
		return fmt.Errorf("at least %g%s", *least, unit)
	}
	if most != nil && n > *most {
		return fmt.Errorf("at most %g%s", *most, unit)
	}
	return nil
}

func formatted(text, format string) error {
	var err error
	var want string
	switch format {
	case "email":
		want = "an email address"
		_, err = mail.ParseAddress(text)
	case "uri":
		want = "an address such as https://example.com"
		_, err = url.ParseRequestURI(text)
	case "date":
		want = "a date such as 2030-12-31"
		_, err = time.Parse(time.DateOnly, text)
	case "date-time":
		want = "a time such as 2030-12-31T09:30:00Z"
		_, err = time.Parse(time.RFC3339, text)
	}
	if err != nil {
		return errors.New(want)
	}
	return nil
}
