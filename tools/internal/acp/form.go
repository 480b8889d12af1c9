package acp

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
)

// The fields of a form.
const (
	choiceField = "choice"
	textField   = "text"
)

// fillForm puts a dialog to an editor that can show forms.
func (c *conversation) fillForm(ctx context.Context, title string, d core.Dialog) (core.Answer, error) {
	reply, err := c.workspace.server.conn.CreateElicitation(ctx, sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{
		Mode:            "form",
		Message:         strings.TrimSpace(title + "\n\n" + plain.Text(d.Message)),
		RequestedSchema: formFor(d),
		Session:         &sdk.ElicitationSessionScope{SessionId: c.id},
	}})
	if err != nil || reply.Accept == nil {
		return core.Answer{}, core.ErrCancelled
	}
	return answerFrom(d, reply.Accept.Content)
}

func formFor(d core.Dialog) sdk.ElicitationSchema {
	form := sdk.ElicitationSchema{Type: sdk.ElicitationSchemaTypeObject, Properties: map[string]sdk.ElicitationPropertySchema{}}
	text := &sdk.ElicitationPropertySchemaString{Type: "string", Title: new(cmp.Or(plain.Line(d.Placeholder), "Answer"))}
	if d.Kind != core.Select {
		text.Default = &d.Text
		form.Properties[textField] = sdk.ElicitationPropertySchema{String: text}
		return form
	}
	items := []sdk.EnumOption{}
	for i, item := range d.Items {
		option := sdk.EnumOption{Const: strconv.Itoa(i), Title: plain.Line(item.Label)}
		if item.Detail != "" {
			option.Description = new(plain.Line(item.Detail))
		}
		items = append(items, option)
	}
	if d.Multiple {
		form.Properties[choiceField] = sdk.ElicitationPropertySchema{Array: &sdk.ElicitationPropertySchemaArray{
			Type: "array", Title: new("Choices"), Items: sdk.MultiSelectItems{Titled: &sdk.TitledMultiSelectItems{AnyOf: items}},
		}}
	} else {
		form.Properties[choiceField] = sdk.ElicitationPropertySchema{String: &sdk.ElicitationPropertySchemaString{
			Type: "string", Title: new("Choice"), OneOf: items,
		}}
	}
	if d.Other {
		text.Title = new("Or your own answer")
		form.Properties[textField] = sdk.ElicitationPropertySchema{String: text}
	} else {
		form.Required = []string{choiceField}
	}
	return form
}

func answerFrom(d core.Dialog, fields map[string]sdk.ElicitationContentValue) (core.Answer, error) {
	var answer core.Answer
	if text := fields[textField].String; text != nil && (d.Kind != core.Select || d.Other) {
		answer.Text = string(*text)
	}
	if d.Kind != core.Select {
		return answer, nil
	}
	var chosen []string
	if one := fields[choiceField].String; one != nil && *one != "" {
		chosen = []string{string(*one)}
	} else if several := fields[choiceField].StringArray; several != nil {
		chosen = *several
	}
	for _, value := range chosen {
		i, err := strconv.Atoi(value)
		if err != nil || i < 0 || i >= len(d.Items) {
			return core.Answer{}, core.ErrCancelled
		}
		answer.Indexes = append(answer.Indexes, i)
	}
	switch {
	case len(answer.Indexes) > 0:
		answer.Index = answer.Indexes[0]
	case strings.TrimSpace(answer.Text) != "":
		answer.Index = -1
	default:
		return core.Answer{}, core.ErrCancelled
	}
	return answer, nil
}
