package openapi_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/core/config"
	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/core/tool"
)

func TestParameterStyles(t *testing.T) {
	s := serve(t, nil)
	values := []string{`"a b"`, `["a","b"]`, `{"R":1,"G":2}`}
	for _, c := range []struct{ param, want string }{
		{"in: path", "/x/a%20b /x/a,b /x/G,2,R,1"},
		{"in: path, explode: true", "/x/a%20b /x/a,b /x/G=2,R=1"},
		{"in: path, style: label", "/x/.a%20b /x/.a,b /x/.G,2,R,1"},
		{"in: path, style: label, explode: true", "/x/.a%20b /x/.a.b /x/.G=2.R=1"},
		{"in: path, style: matrix", "/x/;v=a%20b /x/;v=a,b /x/;v=G,2,R,1"},
		{"in: path, style: matrix, explode: true", "/x/;v=a%20b /x/;v=a;v=b /x/;G=2;R=1"},
		{"in: query", "/x?v=a%20b /x?v=a&v=b /x?G=2&R=1"},
		{"in: query, explode: false", "/x?v=a%20b /x?v=a,b /x?v=G,2,R,1"},
		{"in: query, style: spaceDelimited", "/x?v=a%20b /x?v=a%20b /x?v=G%202%20R%201"},
		{"in: query, style: pipeDelimited", "/x?v=a%20b /x?v=a%7Cb /x?v=G%7C2%7CR%7C1"},
		{"in: query, style: deepObject", "/x?v=a%20b /x?v%5B0%5D=a&v%5B1%5D=b /x?v%5BG%5D=2&v%5BR%5D=1"},
		{"in: query, content: {application/json: {}}", "/x?v=%22a%20b%22 /x?v=%5B%22a%22%2C%22b%22%5D /x?v=%7B%22G%22%3A2%2C%22R%22%3A1%7D"},
	} {
		t.Run(c.param, func(t *testing.T) {
			path := map[bool]string{true: "/x/{v}", false: "/x"}[strings.Contains(c.param, "path")]
			text := fmt.Sprintf("openapi: 3.1.0\npaths: {%q: {get: {operationId: op, parameters: [{name: v, %s}]}}}", path, c.param)
			api := load(t, config.OpenAPI{Spec: specFile(t, text), BaseURL: s.URL}, nil)
			var got []string
			for _, value := range values {
				call(t, api, "op", `{"v":`+value+`}`, "")
				got = append(got, strings.Fields(s.requests())[1])
			}
			equal(t, strings.Join(got, " "), c.want)
		})
	}
}

const places = `
openapi: 3.0.3
paths:
  /déjà vu/{id}/files:
    get:
      operationId: op
      parameters:
        - {name: id, in: query}
        - {name: X-Note, in: header}
        - {name: session, in: cookie}
`

func TestAValueStaysInItsPlace(t *testing.T) {
	var got *http.Request
	s := serve(t, func(_ http.ResponseWriter, r *http.Request) { got = r })
	api := load(t, config.OpenAPI{Spec: specFile(t, places), BaseURL: s.URL + "/v1/"}, nil)
	rapid.Check(t, func(rt *rapid.T) {
		value := rapid.StringMatching(`(\.\.|[a./?#&=;%{}\\\r\n é]|%2e|\{id\}){0,5}`).Draw(rt, "value")
		header := strings.NewReplacer("\r", "", "\n", "", " ", "").Replace(value)
		args, _ := json.Marshal(map[string]string{"id": value, "id_query": value, "X-Note": header, "session": value})
		result := call(t, api, "op", string(args), "")
		if refused := value == "" || value == "." || value == ".."; refused || result.IsError {
			if refused != result.IsError {
				rt.Fatalf("got %s", result.Text)
			}
			return
		}
		s.requests() // which also orders the handler's write before these reads
		segments := strings.Split(got.URL.EscapedPath(), "/")
		segment, _ := url.PathUnescape(segments[3])
		cookie, _ := url.PathUnescape(got.Cookies()[0].Value)
		if len(segments) != 5 || segment != value || got.URL.RawQuery != "id="+segments[3] || cookie != value || got.Header.Get("X-Note") != header {
			rt.Fatalf("got %s with %v", got.RequestURI, got.Header)
		}
	})
	contains(t, call(t, api, "op", `{"id":"1","X-Note":"a\r\nX-Admin: 1"}`, "").Text, "X-Note", "line break")
}

const bodies = `
openapi: 3.0.3
paths:
  /json: {post: {operationId: json, requestBody: {required: true, content: {application/xml: {}, application/vnd.api+json: {}}}}}
  /form:
    post:
      operationId: form
      requestBody: {content: {application/x-www-form-urlencoded: {encoding: {meta: {style: deepObject}, ids: {explode: false}}}}}
  /upload:
    post:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema: {allOf: [{properties: {files: {type: array, items: {type: string, format: binary}}}}]}
  /raw: {put: {operationId: raw, requestBody: {content: {image/*: {}}}}}
`

const swagger = `
swagger: "2.0"
paths:
  /pets:
    get:
      operationId: find
      parameters:
        - {name: a, in: query, type: array, items: {type: integer}}
        - {name: b, in: query, type: array, collectionFormat: multi, required: true}
        - {name: c, in: query, type: array, collectionFormat: tsv}
    post: {operationId: add, parameters: [{name: pet, in: body, schema: {$ref: "#/definitions/Pet"}}]}
    put: {operationId: name, parameters: [{name: name, in: formData, type: string, required: true}]}
    patch: {operationId: photo, parameters: [{name: photo, in: formData, type: file}]}
definitions:
  Pet: {required: [id, name], properties: {id: {readOnly: true}, name: {type: string, x-nullable: true}}}
`

func TestBodies(t *testing.T) {
	s := serve(t, nil)
	for _, c := range []struct {
		spec, id, args string
		want           []string
	}{
		{bodies, "json", `{"body":{"n":9007199254740993}}`, []string{"Content-Type: application/vnd.api+json\n", `{"n":9007199254740993}`}},
		{bodies, "json", `{}`, []string{"required", "body"}},
		{bodies, "form", `{"body":{"a":"x&y","ids":[1,2],"meta":{"k":{"j":1}},"o":{"p":1},"z":null}}`,
			[]string{"a=x%26y&ids=1,2&meta%5Bk%5D%5Bj%5D=1&o=%7B%22p%22%3A1%7D"}},
		{bodies, "upload", `{"body":{"files":["one",{"base64":"dHdv","filename":"b\"\r\n.txt","contentType":"text/x"}],"info":{"a":1}}}`, []string{
			"name=\"files\"; filename=\"files\"\nContent-Type: application/octet-stream\n\none",
			"filename=\"b%22%0D%0A.txt\"\nContent-Type: text/x\n\ntwo", "name=\"info\"\nContent-Type: application/json\n\n{\"a\":1}",
		}},
		{bodies, "upload", `{"body":{"files":[{"text":"a","contentType":"a/b\r\nX: 1"}]}}`, []string{"is no media type"}},
		{bodies, "raw", `{"body":{"base64":"R0lG","contentType":"image/gif"}}`, []string{"Content-Type: image/gif\n", "\nGIF"}},
		{bodies, "raw", `{"body":{}}`, []string{`either "text" or "base64"`}},
		{swagger, "find", `{"a":[1,2],"b":["x","y"],"c":["p","q"]}`, []string{"GET /pets?a=1,2&b=x&b=y&c=p%09q\n"}},
		{swagger, "find", `{"a":["one"],"b":[]}`, []string{"a[]: type"}},
		{swagger, "add", `{"body":{"name":null}}`, []string{"Content-Type: application/json\n", `{"name":null}`}},
		{swagger, "add", `{"body":{}}`, []string{"body: required", "name"}},
		{swagger, "name", `{"body":{"name":"Rex"}}`, []string{"x-www-form-urlencoded", "name=Rex"}},
		{swagger, "photo", `{"body":{"photo":"pixels"}}`, []string{"multipart/form-data; boundary=", `filename="photo"`}},
	} {
		t.Run(c.id+c.args, func(t *testing.T) {
			result := call(t, load(t, config.OpenAPI{Spec: specFile(t, c.spec), BaseURL: s.URL}, nil), c.id, c.args, "")
			contains(t, result.Text+s.requests(), c.want...)
		})
	}
}

const anyPath = `
openapi: 3.0.3
paths:
  /{name}:
    parameters: [{name: X-Api-Key, in: header, required: true}, {name: key, in: query, required: true}, {name: more, in: query}]
    get: {operationId: get}
    post: {operationId: post}
`

func TestCredentialsInTheBaseURLAreHidden(t *testing.T) {
	const onePath = "openapi: 3.1.0\npaths: {/a: {get: {operationId: get}}}"
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		fmt.Fprint(w, r.URL.Query().Get("api_key"), r.URL.Query().Get("sig"), password, " ", r.Header.Get("Authorization"), r.URL.Path)
	})
	for base, want := range map[string]string{
		s.URL + "?sig=${TOKEN}":                                "[hidden] /",
		s.URL + "?api_key=written-out":                         "[hidden] /",
		s.URL + "/bot${BOT_TOKEN}":                             " /bot[hidden]/",
		s.URL + "/${VERSION}":                                  " /of-VERSION/",
		strings.Replace(s.URL, "//", "//user:written-out@", 1): "[hidden] Basic [hidden]/",
	} {
		opts := options()
		opts.Lookup = func(name string) (string, bool) { return "of-" + name, true }
		api := load(t, config.OpenAPI{Spec: specFile(t, onePath), BaseURL: base}, opts)
		equal(t, call(t, api, "get", "{}", tool.ByModel).Text, want+"a")
	}
}

func TestOnlyTheVariablesThatHoldCredentialsAreHidden(t *testing.T) {
	const long = "0123456789abcdef0123456789abcdef"
	for _, c := range []struct{ header, variable, value, want string }{
		{"X-Site", "SITE", "website", "website"},
		{"X-Account-Id", "ID", "1234567", "1234567"},
		{"X-Id", "TENANT", long, long},
		{"X-App", "WEATHER", long, "[hidden]"},
		{"X-Account", "SHOP_PASS", "hunter2", "[hidden]"},
		{"X-Project-Key", "SHOP", "hunter2", "[hidden]"},
	} {
		s := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get(c.header)) })
		opts := options()
		opts.Lookup = func(string) (string, bool) { return c.value, true }
		settings := config.OpenAPI{BaseURL: s.URL, Headers: map[string]string{c.header: "${" + c.variable + "}"}}
		settings.Spec = specFile(t, "openapi: 3.1.0\npaths: {/a: {get: {operationId: get}}}")
		equal(t, call(t, load(t, settings, opts), "get", "{}", tool.ByModel).Text, c.want)
	}
}

func TestResponsesAndCredentials(t *testing.T) {
	elsewhere := serve(t, nil)
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/page":
			w.Header().Set("Link", "</page?"+r.URL.RawQuery+`&page=2>; rel="next"`)
			w.Header().Set("Set-Cookie", "session=1")
			fmt.Fprint(w, "[\n 1\n]")
		case "/echo":
			_ = json.NewEncoder(w).Encode(r.Header.Get("X-Api-Key"))
		case "/busy":
			w.Header().Set("Retry-After", "7")
			http.Error(w, `{"message":"slow down"}`, http.StatusTooManyRequests)
		case "/away":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		case "/moved":
			http.Redirect(w, r, "/latin", http.StatusMovedPermanently)
		case "/latin":
			w.Header().Set("Content-Type", "text/plain; charset=iso-8859-1")
			fmt.Fprint(w, "caf\xe9")
		case "/image":
			fmt.Fprint(w, "GIF89a\x00\xff")
		case "/broken":
			panic(http.ErrAbortHandler)
		default:
			w.WriteHeader(http.StatusNoContent)
		}
	})
	api := load(t, config.OpenAPI{
		Spec: specFile(t, anyPath), BaseURL: s.URL,
		Headers: map[string]string{"x-api-key": "${TOKEN}"}, Query: map[string]string{"key": "${TOKEN}"},
	}, options())
	lacks(t, string(toolOf(t, api, "get").Schema), "ey")
	for _, c := range []struct {
		id, name, want string
		failed         bool
	}{
		{"get", "page", "[1]\n[link: </page?key=[hidden]&page=2>; rel=\"next\"]", false},
		{"get", "echo", "\"[hidden]\"\n", false},
		{"get", "busy", `HTTP 429 Too Many Requests [retry-after: 7]: {"message":"slow down"}`, true},
		{"get", "away", "HTTP 307 Temporary Redirect, which was not followed [location: " + elsewhere.URL + "]", false},
		{"get", "moved", "café", false},
		{"post", "moved", "HTTP 301 Moved Permanently, which was not followed [location: /latin]", true},
		{"post", "none", "HTTP 204 No Content", false},
		{"post", "broken", `API "api": EOF; the call may have run, so check before repeating it`, true},
	} {
		if got := call(t, api, c.id, `{"name":"`+c.name+`"}`, tool.ByModel); got.Text != c.want || got.IsError != c.failed {
			t.Errorf("%s %s: got %q, %v; want %q, %v", c.id, c.name, got.Text, got.IsError, c.want, c.failed)
		}
	}
	contains(t, s.requests(), "X-Api-Key: "+secret, "?key="+url.QueryEscape(secret))
	equal(t, elsewhere.requests(), "")
	contains(t, call(t, api, "get", `{"name":"a","more":{"key":"mine"}}`, "").Text, `the settings give the parameter "key"`)

	page := call(t, api, "get", `{"name":"page"}`, tool.ByCodeMode)
	equal(t, page.Text+string(page.Structured), "[1][1]")
	contains(t, page.HTTP.Headers["link"], "page=2")
	lacks(t, page.HTTP.Headers, "session")
	image := call(t, api, "get", `{"name":"image"}`, tool.ByCodeMode)
	contains(t, image.Images[0].MediaType+string(image.Structured), "image/gif", `"base64":"R0lGODlhAP8="`)
}

func TestALargeImageIsLeftForTheHostToScale(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "\x89PNG\r\n\x1a\n", strings.Repeat("\x00", 4<<20))
	})
	api := load(t, config.OpenAPI{Spec: specFile(t, named), BaseURL: s.URL}, nil)
	if result := call(t, api, "list", "{}", ""); len(result.Images) != 1 {
		t.Errorf("the model got only %q", result.Text)
	}
}

func TestASchemaThatNoValueCouldMeetStillTakesACall(t *testing.T) {
	const description = `
openapi: 3.0.3
paths:
  /a:
    post:
      operationId: post
      parameters:
      - {name: v, in: query, schema: {type: string, enum: [1.0, beta]}}
      - {name: tags, in: query, schema: {type: array, items: {type: string}, enum: [x, y]}}
      - {name: sound, in: query, schema: {type: string, enum: [x]}}
      requestBody: {content: {application/json: {schema: {required: [id], properties: {id: {allOf: [{$ref: "#/id"}]}}}}}}
id: {type: integer, readOnly: true}
`
	s := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.RawQuery) })
	api := load(t, config.OpenAPI{Spec: specFile(t, description), BaseURL: s.URL}, nil)
	equal(t, call(t, api, "post", `{"v": "1.0", "tags": ["x"], "body": {}}`, tool.ByModel).Text, "v=1.0&tags=x")
	contains(t, call(t, api, "post", `{"sound": "y"}`, tool.ByModel).Text, "enum")
}
