package codemode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// scriptReport turns the result of a script, which is JSON for the model, into its value or its
// fault, and then its log. Other text stays as it is.
func scriptReport(output string) string {
	var result struct {
		OK         *bool
		Value      json.RawMessage
		Logs       []struct{ Message string }
		Diagnostic *struct {
			Code, Message string
			Location      struct{ Line int }
		}
	}
	if json.Unmarshal([]byte(output), &result) != nil || result.OK == nil {
		return output
	}
	var lines []string
	if d := result.Diagnostic; d != nil {
		where := ""
		if d.Location.Line > 0 {
			where = fmt.Sprint(" at line ", d.Location.Line)
		}
		lines = append(lines, d.Code+where+": "+d.Message)
	} else if len(result.Value) > 0 {
		var text string
		_ = json.Unmarshal(result.Value, &text) // what is no string is shown as JSON
		lines = append(lines, cmp.Or(text, string(result.Value)))
	}
	for _, log := range result.Logs {
		lines = append(lines, "log: "+log.Message)
	}
	return strings.Join(lines, "\n")
}
