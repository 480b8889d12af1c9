package search

import (
	"strings"
	"testing"
)

var items = []Item{
	{Source: "git", Name: "issues/create-comment", Description: "Create an issue comment\nNotifies those who watch the repository."},
	{Source: "git", Name: "issues/create", Description: "Create an issue", Schemas: [][]byte{[]byte(`{"properties": {"milestone": {}}}`)}},
	{Source: "git", Name: "listRepositories", Description: "Show what a user has. It can be slow."},
	{Source: "docs", Name: "get-env", Alias: `tools.docs["get-env"]`, Description: "Größe des Verzeichnisses"},
}

func found(query string) string {
	var texts []*Text
	for _, item := range items {
		texts = append(texts, Prepare(item))
	}
	var names []string
	for _, i := range Rank(texts, query) {
		names = append(names, items[i].Name)
	}
	return strings.Join(names, " ")
}

func TestRank(t *testing.T) {
	for query, want := range map[string]string{
		"how do I create an issue":  "issues/create issues/create-comment",
		"creating comments":         "issues/create-comment issues/create",
		"repository":                "listRepositories issues/create-comment",
		"GIT.issues/create-comment": "issues/create-comment issues/create listRepositories",
		`tools.docs["get-env"]`:     "get-env",
		"milestone":                 "issues/create",
		"properties":                "",
		"get-lost":                  "",
		"GRÖßE":                     "get-env",
		"?!":                        "",
	} {
		if got := found(query); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func FuzzAnItemIsFoundByItsName(f *testing.F) {
	f.Add("listFiles", "Lists. More\ntext", `{"a":{"b":{`)
	f.Fuzz(func(t *testing.T, name, description, schema string) {
		text := Prepare(Item{Source: "s", Name: name, Description: description, Schemas: [][]byte{[]byte(schema)}})
		Rank([]*Text{text}, description)
		if name != "" && name == strings.TrimSpace(name) && len(Rank([]*Text{text}, name)) != 1 {
			t.Errorf("%q is not found", name)
		}
	})
}
