package catalog

import (
	"strings"

	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/support/search"
	"kcode.invalid/kcode.git/core/support/suggest"
)

const (
	maxTypedMatches     = 5
	maxMatchDescription = 512
	maxSuggestions      = 3
	maxPageBytes        = 64 << 10
	// A match's types lose their deepest levels until they fit these many bytes.
	maxInputType  = 4 << 10
	maxOutputType = 2 << 10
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
	ranked := rank(sources, q.Query)
	for _, t := range ranked[:min(q.Limit, len(ranked))] {
		page.Results = append(page.Results, t.match(typed))
	}
	for {
		page.Returned, page.Truncated = len(page.Results), len(page.Results) < len(ranked)
		if page.Returned == 0 || len(rawjson.Of(page)) <= maxPageBytes {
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
		input, output := levelsWithin(t.Def.Schema, maxInputType, 2), levelsWithin(t.Def.OutputSchema, maxOutputType, 1)
		m.TypeScript = &types{
			InputType:   typeOf(t.Def.Schema, layout{oneLine: true}, input),
			OutputType:  typeOf(t.Def.OutputSchema, layout{oneLine: true}, output),
			Declaration: strings.TrimSpace(t.declaration("", input, output)),
		}
	}
	return m
}

// levelsWithin returns how many levels of a type fit a size, but no fewer than least.
func levelsWithin(raw []byte, size, least int) int {
	shown := typeOf(raw, layout{oneLine: true}, least)
	for levels := least; levels < maxTypeDepth; levels++ {
		deeper := typeOf(raw, layout{oneLine: true}, levels+1)
		if len(deeper) > size || deeper == shown {
			return levels
		}
		shown = deeper
	}
	return maxTypeDepth
}

// rank returns the tools that match a query, best first.
func rank(sources []*Source, query string) (found []*Tool) {
	var tools []*Tool
	var texts []*search.Text
	for _, s := range sources {
		for _, t := range s.Tools {
			tools, texts = append(tools, t), append(texts, t.text())
		}
	}
	for _, i := range search.Rank(texts, query) {
		found = append(found, tools[i])
	}
	return found
}

func (t *Tool) index() *search.Text {
	return search.Prepare(search.Item{
		Source: t.Source, Name: t.Name, Alias: t.Callable(), Description: t.Def.Description,
		Schemas: [][]byte{t.Def.Schema, t.Def.OutputSchema},
	})
}
