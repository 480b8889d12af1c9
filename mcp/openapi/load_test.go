package openapi_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/mcp/openapi"
)

const named = `
openapi: 3.0.3
servers: [{url: "https://{region}.example.com/v1", variables: {region: {default: eu}}}]
paths:
  /a: {get: {operationId: list, tags: [Things]}, post: {operationId: list}}
  /orders/{id}: {get: {}, delete: {operationId: "Remove (one) order"}}
  /orders/{id}/: {get: {}}
  /upload: {post: {operationId: up, servers: [{url: "https://uploads.example.com"}]}}
  /z: {get: {operationId: issues/list-all}}
`

func TestNamesAndFilters(t *testing.T) {
	path := specFile(t, named)
	api := load(t, config.OpenAPI{Spec: path}, nil)
	equal(t, ids(api), "list list_post_a get_orders_by_id Remove_one_order get_orders_by_id_2 issues/list-all")
	contains(t, api.LeftOut, "api.up:it is served from https://uploads.example.com")
	api = load(t, config.OpenAPI{Spec: path, Include: []string{"tag:things", "issues*", "* /orders/*", "typo"}, Exclude: []string{"DELETE *"}}, nil)
	equal(t, ids(api), "list get_orders_by_id get_orders_by_id_2 issues/list-all")
	contains(t, api.Warnings, `"typo" matches no operation`)
}

func TestAFileAsUsersSaveIt(t *testing.T) {
	want := ids(load(t, config.OpenAPI{Spec: specFile(t, named)}, nil))
	utf16 := "\xff\xfe" + strings.Join(strings.Split(named, ""), "\x00") + "\x00"
	for _, text := range []string{"\uFEFF" + strings.ReplaceAll(named, "\n", "\r\n"), utf16, named + "openapi: 3.0\n"} {
		equal(t, ids(load(t, config.OpenAPI{Spec: specFile(t, text)}, nil)), want)
	}
}

func TestAParameterWithNoKnownPlaceIsAWarning(t *testing.T) {
	const paths = "\npaths: {/a: {post: {parameters: [{name: n, in: Query}, {name: m}, {name: f, in: formData}, {name: q, in: query}]}}}"
	for version, want := range map[string]string{"openapi: 3.0.3": "(3 in all)", "swagger: '2.0'": "(2 in all)"} {
		api := load(t, config.OpenAPI{Spec: specFile(t, version+paths)}, nil)
		contains(t, strings.Join(api.Warnings, "\n"), want, `"n" in "Query" of POST /a`)
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	aliases := "openapi: 3.0.0\na0: &a0 [x, x]\n"
	for i := range 60 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct {
		settings config.OpenAPI
		want     string
	}{
		{config.OpenAPI{}, "it needs a spec"},
		{config.OpenAPI{Spec: "absent.yaml"}, "absent.yaml"},
		{config.OpenAPI{Spec: t.TempDir()}, "not a regular file"},
		{config.OpenAPI{Spec: "${NOWHERE}/a"}, "${NOWHERE}, which is not set"},
		{config.OpenAPI{Spec: "ftp://example.com/a"}, "https://"},
		{config.OpenAPI{Spec: specFile(t, "{\n\"openapi\": 3,,}")}, "line 2"},
		{config.OpenAPI{Spec: specFile(t, "a: 1\n b: [")}, "line 2"},
		{config.OpenAPI{Spec: specFile(t, "<html>")}, "no OpenAPI 3 or Swagger 2"},
		{config.OpenAPI{Spec: specFile(t, "// mine\n{}")}, "line 1: invalid character '/'"},
		{config.OpenAPI{Spec: specFile(t, "")}, "no OpenAPI 3 or Swagger 2"},
		{config.OpenAPI{Spec: specFile(t, "openapi: 4.0.0")}, "OpenAPI 4.0.0"},
		{config.OpenAPI{Spec: specFile(t, aliases)}, "aliases repeat too much"},
		{config.OpenAPI{Spec: specFile(t, "a: &a [*a]")}, "circle"},
		{config.OpenAPI{Spec: specFile(t, named), BaseURL: "example.com"}, "base_url must start"},
		{config.OpenAPI{Spec: specFile(t, named), Headers: map[string]string{"A": "1\n2"}}, `header "A"`},
	} {
		_, err := openapi.Load(t.Context(), "api", c.settings, options())
		contains(t, err, `API "api"`, c.want)
	}
}

func TestWhatOnlyCallsNeedIsAWarningFirst(t *testing.T) {
	for want, settings := range map[string]config.OpenAPI{
		"${UNSET} is not set": {Spec: specFile(t, named), Headers: map[string]string{"Authorization": "Bearer ${UNSET}"}},
		"set base_url":        {Spec: specFile(t, "openapi: 3.0.0\npaths: {/a: {get: {operationId: list}}}")},
	} {
		api := load(t, settings, options())
		contains(t, api.Warnings, want)
		contains(t, call(t, api, "list", "{}", "").Text, want)
	}
}

func TestReferences(t *testing.T) {
	dir, stranger := t.TempDir(), serve(t, nil)
	write(t, filepath.Join(dir, "private.yaml"), "description: private words")
	write(t, filepath.Join(dir, "api", "parts", "tree.yaml"), `
Tree: {type: object, properties: {kids: {items: {$ref: "#/Tree"}}, size: {$ref: "../main.yaml#/components/schemas/Tree"}}}`)
	path := write(t, filepath.Join(dir, "api", "main.yaml"), `
openapi: 3.0.3
paths:
  /a:
    post:
      operationId: plant
      parameters: [{name: a, in: query, schema: {$ref: "../private.yaml"}}, {name: b, in: query, schema: {$ref: "`+stranger.URL+`/b"}}]
      requestBody: {content: {application/json: {schema: {$ref: "parts/tree.yaml#/Tree"}}}}
    get: {operationId: loop, parameters: [{$ref: "#/components/parameters/A"}]}
components:
  parameters: {A: {$ref: "#/components/parameters/A"}}
  schemas: {Tree: {type: integer, minimum: 0, exclusiveMinimum: true}}
`)
	api := load(t, config.OpenAPI{Spec: path, BaseURL: serve(t, nil).URL}, nil)
	equal(t, call(t, api, "plant", `{"body":{"kids":[{"size":1}]}}`, "").Text, "{}")
	contains(t, call(t, api, "plant", `{"body":{"kids":[{"size":0}]}}`, "").Text, "body.kids[].size: exclusiveMinimum")
	lacks(t, string(toolOf(t, api, "plant").Schema), "private words")
	equal(t, stranger.requests(), "")
	contains(t, api.LeftOut, "api.loop", "circle")
	contains(t, api.Warnings, "nor can 2 more")
}

func TestReferencesAreNeverExpanded(t *testing.T) {
	text := "openapi: 3.0.0\npaths: {/a: {post: {operationId: a, requestBody: {content: {application/json: {schema: {$ref: '#/s0'}}}}}}}\ns60: {}\n"
	for i := range 60 {
		text += fmt.Sprintf("s%d: {properties: {a: {$ref: '#/s%d'}, b: {$ref: '#/s%[2]d'}}}\n", i, i+1)
	}
	if size := len(toolOf(t, load(t, config.OpenAPI{Spec: specFile(t, text)}, nil), "a").Schema); size > 2*len(text) {
		t.Errorf("a description of %d bytes gave a schema of %d", len(text), size)
	}
}

func TestADescriptionOnTheWeb(t *testing.T) {
	other := serve(t, nil)
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		server := map[string]string{"/own": "/v2", "/other": other.URL}[r.URL.Path]
		fmt.Fprintf(w, `{"openapi":"3.1.0","servers":[{"url":%q}],"paths":{"/a":{"get":{"operationId":"a"}}}}`, server)
	})
	opts, headers := options(), map[string]string{"Authorization": "Bearer ${TOKEN}"}
	opts.CacheDir = t.TempDir()
	call(t, load(t, config.OpenAPI{Spec: s.URL + "/own", Headers: headers}, opts), "a", "{}", "")
	contains(t, s.requests(), "GET /v2/a", secret)

	api := load(t, config.OpenAPI{Spec: s.URL + "/other", Headers: headers}, opts)
	contains(t, call(t, api, "a", "{}", "").Text, "credentials to another host", other.URL)
	equal(t, other.requests(), "")

	load(t, config.OpenAPI{Spec: s.URL + "/other", BaseURL: other.URL, Headers: headers}, opts)
	lacks(t, s.requests(), secret)

	s.Close()
	contains(t, load(t, config.OpenAPI{Spec: s.URL + "/own"}, opts).Warnings, "the last copy is used")
}

func TestADescriptionThatNeedsTheCredentials(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("key") != secret {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, named)
	})
	settings := config.OpenAPI{Spec: s.URL, Query: map[string]string{"key": "${TOKEN}"}}
	_, err := openapi.Load(t.Context(), "api", settings, options())
	contains(t, err, "HTTP 401", "set base_url")
	settings.BaseURL = s.URL
	contains(t, ids(load(t, settings, options())), "list")
}

func TestTheCacheGivesTheSameToolsAndFollowsEveryFile(t *testing.T) {
	dir := t.TempDir()
	opts := &openapi.Options{CacheDir: filepath.Join(dir, "cache")}
	part := write(t, filepath.Join(dir, "part.yaml"), "get: {operationId: old, summary: \"a\\0b\"}")
	settings := config.OpenAPI{Spec: write(t, filepath.Join(dir, "api.yaml"), swagger[:strings.Index(swagger, "definitions:\n")]+"  /part: {$ref: part.yaml}")}
	schemas := func() (all []string) {
		api := load(t, settings, opts)
		for _, found := range api.Tools {
			all = append(all, found.Name, string(found.Schema), string(found.OutputSchema))
		}
		return append(all, api.Warnings...)
	}
	cold := schemas()
	files, _ := filepath.Glob(filepath.Join(opts.CacheDir, "*"))
	before, _ := os.Stat(files[0])
	warm := schemas()
	if after, _ := os.Stat(files[0]); !reflect.DeepEqual(warm, cold) || !os.SameFile(before, after) {
		t.Errorf("the cache was not used, or gave %q for %q", warm, cold)
	}
	if err := os.Truncate(files[0], before.Size()-5); err != nil || !reflect.DeepEqual(schemas(), cold) {
		t.Errorf("a damaged cache changed the tools: %v", err)
	}
	write(t, part, "get: {operationId: newer}")
	contains(t, schemas(), "api.newer")
}
