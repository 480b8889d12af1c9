package catalog

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"kcode.invalid/kcode.git/core/suggest"
)

const (
	maxTypedMatches     = 5
	maxMatchDescription = 512
	maxIndexedFields    = 256
	maxSuggestions      = 3
	maxPageBytes        = 64 << 10
)

// Query is the input of a search.
type Query struct {
	Query  string `json:"query"`
	Source string `json:"source"`
	Detail string `json:"detail"`
	// Limit is read apart, since JSON may write a whole number as 2.0.
	Limit int `json:"-"`
}

// Page is the result of a search.
type Page struct {
	CatalogRevision string    `json:"catalogRevision"`
	Query           string    `json:"query"`
	Returned        int       `json:"returned"`
	Truncated       bool      `json:"truncated"`
	Results         []Match   `json:"results"`
	ResultContract  *contract `json:"resultContract,omitempty"`
	Suggestions     []string  `json:"suggestions,omitzero"`
}

// Match is a tool that was found.
type Match struct {
	Source      string    `json:"source"`
	Tool        string    `json:"tool"`
	Address     [2]string `json:"address"`
	Callable    string    `json:"callable"`
	Description string    `json:"description,omitempty"`
	TypeScript  *types    `json:"typescript,omitempty"`
}

type types struct {
	InputType   string `json:"inputType"`
	OutputType  string `json:"outputType"`
	Declaration string `json:"declaration"`
}

type contract struct {
	Declaration string   `json:"declaration"`
	Guidance    []string `json:"guidance"`
	Example     string   `json:"example"`
}

// Search ranks the tools against a query whose fields are all set.
func (c *Catalog) Search(q Query) Page {
	page := Page{CatalogRevision: c.Revision, Query: q.Query, Results: []Match{}}
	sources := c.Sources
	if q.Source != "" {
		s := c.Source(q.Source)
		if s == nil {
			page.Suggestions = suggest.Closest(q.Source, c.Names(), maxSuggestions)
			return page
		}
		sources = []*Source{s}
	}
	typed := q.Detail == "typescript"
	if typed {
		q.Limit, page.ResultContract = min(q.Limit, maxTypedMatches), resultContract()
	}
	ranked := rank(sources, strings.ToLower(q.Query))
	for _, t := range ranked[:min(q.Limit, len(ranked))] {
		page.Results = append(page.Results, t.match(typed))
	}
	for {
		page.Returned, page.Truncated = len(page.Results), len(page.Results) < len(ranked)
		if page.Returned == 0 || len(JSON(page)) <= maxPageBytes {
			return page
		}
		page.Results = page.Results[:page.Returned-1]
	}
}

func resultContract() *contract {
	return &contract{
		Declaration: resultTypes,
		Guidance: []string{
			"A call resolves to a ToolResult, not to the data itself.",
			"Read structuredContent first. Some servers put the data one level down, in structuredContent.result.",
			"Without it, the data is the text of the content blocks. That may not be JSON, so guard JSON.parse.",
		},
		Example: `const reply = await tools.SOURCE.TOOL(input);
let data: any = reply.structuredContent?.result ?? reply.structuredContent;
if (data === undefined) {
  data = reply.content.map((block) => block.text ?? "").join("\n");
  try { data = JSON.parse(data); } catch {}
}`,
	}
}

func (t *Tool) match(typed bool) Match {
	m := Match{
		Source: t.Source, Tool: t.Name, Address: [2]string{t.Source, t.Name}, Callable: t.Callable(),
		Description: Cut(t.Def.Description, maxMatchDescription),
	}
	if typed {
		m.TypeScript = &types{
			InputType:   typeOf(t.Def.Schema, layout{oneLine: true}),
			OutputType:  typeOf(t.Def.OutputSchema, layout{oneLine: true}),
			Declaration: strings.TrimSpace(t.declaration("")),
		}
	}
	return m
}

// rank returns the tools that match a lower-case query, best first.
func rank(sources []*Source, query string) []*Tool {
	var found []*Tool
	scores, words := map[*Tool]int{}, wordsOf(query)
	for _, s := range sources {
		for _, t := range s.Tools {
			if score := t.text().score(query, words); score > 0 {
				found, scores[t] = append(found, t), score
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *Tool) int { return cmp.Compare(scores[b], scores[a]) })
	return found
}

// searchText is what a tool is found by, in lower case.
type searchText struct {
	source, name, dotted, callable string
	// words holds each word of the tool's text between spaces.
	words string
}

func (t *Tool) index() searchText {
	var fields []string
	for _, raw := range [][]byte{t.Def.Schema, t.Def.OutputSchema} {
		var decoded any
		if json.Unmarshal(raw, &decoded) == nil {
			fields = appendFields(fields, decoded)
		}
	}
	source, name, callable := strings.ToLower(t.Source), strings.ToLower(t.Name), strings.ToLower(t.Callable())
	text := callable + " " + t.Source + " " + t.Name + " " + t.Def.Description + " " +
		strings.Join(fields[:min(len(fields), maxIndexedFields)], " ")
	return searchText{source, name, source + "." + name, callable, " " + strings.Join(wordsOf(strings.ToLower(text)), " ") + " "}
}

func appendFields(fields []string, node any) []string {
	if len(fields) >= maxIndexedFields {
		return fields
	}
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			fields = appendFields(fields, item)
		}
	case object:
		properties, _ := node["properties"].(object)
		fields = append(fields, slices.Sorted(maps.Keys(properties))...)
		for _, keyword := range slices.Sorted(maps.Keys(node)) {
			if keyword == "properties" {
				fields = appendFields(fields, sortedValues(properties))
			} else {
				fields = appendFields(fields, node[keyword])
			}
		}
	}
	return fields
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsNumber(r)
	})
}

func (t searchText) score(query string, words []string) (score int) {
	add := func(points int, earned bool) {
		if earned {
			score += points
		}
	}
	add(20_000, query == t.dotted || query == t.callable)
	add(16_000, query == t.name)
	add(12_000, query == t.source)
	add(8_000, strings.HasPrefix(t.name, query))
	add(7_000, strings.HasPrefix(t.dotted, query))
	add(5_000, strings.Contains(t.name, query))
	all := len(words) > 0
	for _, word := range words {
		switch {
		case !strings.Contains(t.words, word):
			all = false
		case strings.Contains(t.words, " "+word+" "):
			score += 1_000
		case strings.Contains(t.words, " "+word):
			score += 400
		default:
			score += 100
		}
	}
	add(2_000, all)
	return score
}
