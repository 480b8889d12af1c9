package content

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// document is a Markdown file with optional YAML front matter.
type document struct {
	// fields has its keys in lower case, without hyphens and underscores.
	fields map[string]any
	body   string
}

// parseDocument takes text with LF line ends and no blank edges.
func parseDocument(text string) (document, error) {
	isFence := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	line, rest, more := strings.Cut(text, "\n")
	if !isFence(line) {
		return document{body: text}, nil
	}
	lines := []string{""} // the opening fence stays, as a blank line, so that YAML's line numbers are the file's
	for {
		if !more {
			return document{}, errors.New("its front matter is not closed; end it with a line of ---")
		}
		if line, rest, more = strings.Cut(rest, "\n"); isFence(line) {
			break
		}
		lines = append(lines, line)
	}
	d := document{body: strings.TrimSpace(rest)}
	var isPlain bool
	if d.fields, isPlain = plainFields(lines); isPlain {
		return d, nil
	}
	var err error
	d.fields, err = yamlFields(lines)
	return d, err
}

// yamlFields returns [document.fields] for the lines of any front matter.
func yamlFields(lines []string) (map[string]any, error) {
	var raw map[string]any
	err := yaml.Unmarshal([]byte(quoted(lines, false)), &raw)
	if err != nil && yaml.Unmarshal([]byte(quoted(lines, true)), &raw) != nil {
		const format = "its front matter is not YAML (%s); put values that hold : or # in quotes"
		return nil, fmt.Errorf(format, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	fields := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		if _, twice := fields[fold(key)]; twice {
			return nil, fmt.Errorf("its front matter sets %q twice; keep one", key)
		}
		fields[fold(key)] = raw[key]
	}
	return fields, nil
}

// quoted puts in quotes the prose that YAML would misread: a hint such as [file], and a description
// that holds "#12" or starts on the next line. With all set it does so for any that is not properly quoted.
func quoted(lines []string, all bool) string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		key, value, _ := strings.Cut(line, ":")
		hint := fold(key) == "argumenthint"
		if !hint && fold(key) != "description" {
			continue
		}
		end := i + 1
		for ; end < len(lines) && (lines[end] == "" || strings.ContainsAny(lines[end][:1], " \t")); end++ {
			value += " " + strings.TrimSpace(lines[end])
		}
		if value = strings.TrimSpace(value); value == "" || strings.ContainsAny(value[:1], "|>") {
			continue
		}
		bare := !strings.ContainsAny(value[:1], `"'`)
		startsBelow := strings.TrimSpace(line) == key+":"
		hasHashInWord := strings.Count(value, " #") > strings.Count(value, " # ")
		if bare && (hint || startsBelow || hasHashInWord) || all && (bare || !isYAML(value)) {
			clear(lines[i:end])
			lines[i] = key + ": " + strconv.Quote(value)
		}
	}
	return strings.Join(lines, "\n")
}

func isYAML(value string) bool { return yaml.Unmarshal([]byte("key: "+value), new(any)) == nil }

func fold(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(key, "-", ""), "_", ""))
}

// text returns a field on one line, or "" if it is absent.
func (d document) text(key string) string {
	if d.fields[key] == nil {
		return ""
	}
	text, isText := d.fields[key].(string)
	if !isText {
		text = fmt.Sprint(d.fields[key])
	}
	return strings.Join(strings.Fields(text), " ")
}

func (d document) is(key, value string) bool { return strings.EqualFold(d.text(key), value) }

// list reads a YAML list, or text in which commas and spaces outside parentheses part the items.
func (d document) list(key string) ([]string, error) {
	items := []string{}
	switch value := d.fields[key].(type) {
	case nil:
		return nil, nil
	case string:
		depth := 0
		return append(items, strings.FieldsFunc(value, func(r rune) bool {
			depth += strings.Count(string(r), "(") - strings.Count(string(r), ")")
			return depth == 0 && strings.ContainsRune(", \t\n", r)
		})...), nil
	case []any:
		for _, item := range value {
			text, ok := item.(string)
			if !ok {
				return nil, fmt.Errorf("%s holds %v, but must hold only names", key, item)
			}
			items = append(items, strings.TrimSpace(text))
		}
		return items, nil
	}
	return nil, fmt.Errorf("%s must be a list of names, as in [fs_read, grep]", key)
}
