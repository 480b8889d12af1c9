package openapi_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/support/schema"
	"kcode.invalid/kcode.git/core/support/search"
	"kcode.invalid/kcode.git/mcp/openapi"
)

// npmFile returns a path among the packages of .ci/npm.txt, which are found by way of one of their programs.
func npmFile(t testing.TB, path string) string {
	t.Helper()
	prism, err := exec.LookPath("prism")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal("prism is not on PATH; see .ci/npm.txt")
	}
	if err != nil {
		t.Skip("prism is not on PATH")
	}
	return filepath.Join(filepath.Dir(prism), "..", path)
}

const gitHub = "@octokit/openapi/generated/api.github.com.json"

// checkSchemas demands that no tool lose its validation, and that a service would take each.
func checkSchemas(t *testing.T, api *openapi.API) {
	t.Helper()
	for _, found := range api.Tools {
		if _, err := schema.Compile(found.Schema); err != nil {
			t.Errorf("%s: %v", found.Name, err)
		}
		if adapted, _ := schema.ForModel(found.Schema); schema.Check(adapted) != nil {
			t.Errorf("%s, for a model: %v", found.Name, schema.Check(adapted))
		}
	}
}

func TestEveryExampleDescription(t *testing.T) {
	t.Parallel()
	count := 0
	for _, version := range []string{"2.0", "3.0", "3.1"} {
		err := filepath.WalkDir(npmFile(t, "@readme/oas-examples/"+version), func(path string, entry fs.DirEntry, err error) error {
			if ext := filepath.Ext(path); err != nil || ext != ".json" && ext != ".yaml" || strings.Contains(path, "openapi-workshop") {
				return err
			}
			count++
			t.Run(version+"/"+entry.Name(), func(t *testing.T) {
				api := load(t, config.OpenAPI{Spec: path, BaseURL: "http://127.0.0.1:0"}, nil)
				if len(api.Warnings) > 0 && !strings.Contains(path, "webhooks") {
					t.Errorf("warnings: %q", api.Warnings)
				}
				checkSchemas(t, api)
			})
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if count < 100 {
		t.Errorf("only %d descriptions were found", count)
	}
}

func searchTexts(api *openapi.API) (texts []*search.Text) {
	for _, found := range api.Tools {
		texts = append(texts, search.Prepare(search.Item{
			Source: api.Name, Name: strings.TrimPrefix(found.Name, api.Name+"."), Description: found.Description,
			Schemas: [][]byte{found.Schema, found.OutputSchema},
		}))
	}
	return texts
}

// gitHubQueries are model-labelled: each has the operation that it means.
var gitHubQueries = map[string]string{
	"create an issue":                   "issues/create",
	"list open pull requests":           "pulls/list",
	"merge pull request":                "pulls/merge",
	"comment on an issue":               "issues/create-comment",
	"files changed in a pull request":   "pulls/list-files",
	"get file contents of a repository": "repos/get-content",
	"latest release":                    "repos/get-latest-release",
	"re-run failed jobs":                "actions/re-run-workflow-failed-jobs",
	"add labels to issue":               "issues/add-labels",
	"who am I, the authenticated user":  "users/get-authenticated",
	"search code":                       "search/code",
	"fork a repo":                       "repos/create-fork",
	"list branches":                     "repos/list-branches",
	"download job logs":                 "actions/download-job-logs-for-workflow-run",
	"request reviewers":                 "pulls/request-reviewers",
	"compare two commits":               "repos/compare-commits",
	"star a repository":                 "activity/star-repo-for-authenticated-user",
	"rate limit":                        "rate-limit/get",
	"dependabot alerts for repository":  "dependabot/list-alerts-for-repo",
	"delete a gist":                     "gists/delete",
}

func TestGitHub(t *testing.T) {
	t.Parallel()
	api := load(t, config.OpenAPI{Spec: npmFile(t, gitHub)}, nil)
	equal(t, fmt.Sprint(api.LeftOut), "map[api.repos/upload-release-asset:it is served from https://uploads.github.com; "+
		"add the API a second time, with that as its base_url]")
	if len(api.Tools) < 1000 {
		t.Errorf("only %d tools", len(api.Tools))
	}
	checkSchemas(t, api)
	texts := searchTexts(api)
	for query, want := range gitHubQueries {
		var first []string
		for _, i := range search.Rank(texts, query)[:5] {
			first = append(first, strings.TrimPrefix(api.Tools[i].Name, "api."))
		}
		t.Logf("%d: %s", slices.Index(first, want)+1, query)
		if !slices.Contains(first, want) {
			t.Errorf("%s: %s is not among %s", query, want, first)
		}
	}
}

// BenchmarkGitHub runs from the description to the result of a first search.
func BenchmarkGitHub(b *testing.B) {
	settings := config.OpenAPI{Spec: npmFile(b, gitHub)}
	ready := func(b *testing.B, cache string) {
		search.Rank(searchTexts(load(b, settings, &openapi.Options{CacheDir: cache})), "list open pull requests")
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			ready(b, b.TempDir())
		}
	})
	b.Run("cached", func(b *testing.B) {
		cache := b.TempDir()
		ready(b, cache)
		for b.Loop() {
			ready(b, cache)
		}
	})
}

// startPrism serves a description as a mock that validates each request, and returns its address.
func startPrism(t *testing.T, description string) string {
	cmd := exec.CommandContext(t.Context(), "prism", "mock", "--host", "127.0.0.1", "--port", "0", "--multiprocess=false", description)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "NO_COLOR=1"}
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var draining sync.WaitGroup
	t.Cleanup(func() {
		draining.Wait()
		_ = cmd.Wait() // the test's end has killed it
	})
	listening := regexp.MustCompile(`listening on (http://\S+)`)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			draining.Go(func() { _, _ = io.Copy(io.Discard, out) })
			return match[1]
		}
	}
	t.Fatal("prism ended without listening")
	return ""
}

// sample makes a value with every property of a schema.
func sample(root, shape any, depth int) any {
	s, _ := shape.(map[string]any)
	inner := func(keyword string) []any {
		list, _ := s[keyword].([]any)
		return list
	}
	kind, _ := s["type"].(string)
	switch {
	case s["$ref"] != nil:
		return sample(root, schema.At(root, s["$ref"].(string)[1:]), depth)
	case s["const"] != nil || s["default"] != nil:
		return slices.DeleteFunc([]any{s["const"], s["default"]}, func(v any) bool { return v == nil })[0]
	case inner("enum") != nil:
		return inner("enum")[0]
	case inner("anyOf") != nil && s["properties"] == nil:
		return sample(root, inner("anyOf")[0], depth)
	case kind == "integer" || kind == "number":
		return 2
	case kind == "boolean":
		return true
	case kind == "array":
		return []any{sample(root, s["items"], depth+1), sample(root, s["items"], depth+1)}
	case kind == "object" || s["properties"] != nil || inner("allOf") != nil:
		return sampleObject(root, s, depth)
	}
	format, _ := s["format"].(string)
	if text, ok := map[string]string{"date-time": "2024-02-01T09:00:00Z", "uuid": "efdbb9d1-02c2-4bc3-afb7-6788d8782b1e"}[format]; ok {
		return text
	}
	return "a b+é"
}

func sampleObject(root any, s map[string]any, depth int) map[string]any {
	members := map[string]any{}
	properties, _ := s["properties"].(map[string]any)
	for name, property := range properties {
		if depth < 4 && schema.At(property, "/readOnly") == nil {
			members[name] = sample(root, property, depth+1)
		}
	}
	parts, _ := s["allOf"].([]any)
	for _, part := range parts {
		more, _ := sample(root, part, depth).(map[string]any)
		for name, member := range more {
			members[name] = member
		}
	}
	return members
}

func TestPrismTakesEveryRequest(t *testing.T) {
	for _, name := range []string{
		"2.0/json/petstore-expanded.json", "3.0/yaml/petstore.yaml", "3.0/json/file-uploads.json", "3.1/json/train-travel.json",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := npmFile(t, "@readme/oas-examples/"+name)
			headers := map[string]string{"Authorization": "Bearer ${TOKEN}", "api_key": "${TOKEN}"}
			// Prism does not take several parts of one name for a list, as RFC 7578 has them.
			unknownToPrism := []string{"PUT /anything/multipart-formdata"}
			api := load(t, config.OpenAPI{Spec: path, BaseURL: startPrism(t, path), Headers: headers, Exclude: unknownToPrism}, options())
			for _, found := range api.Tools {
				var root any
				_ = json.Unmarshal(found.Schema, &root)
				args, _ := json.Marshal(sample(root, root, 0))
				result := call(t, api, strings.TrimPrefix(found.Name, "api."), string(args), "")
				// An operation that describes only failures gets one of those from Prism, with no complaint.
				if result.HTTP == nil || strings.Contains(result.HTTP.Headers["sl-violations"], `"request"`) || strings.Contains(result.Text, "prism/errors") {
					t.Errorf("%s %s: %.600s %v", found.Name, args, result.Text, result.HTTP)
				}
			}
			if strings.HasSuffix(name, "petstore.yaml") { // to show that it does complain
				result, _ := toolOf(t, api, "placeOrder").Run(t.Context(), toolCall(`{"body":{"quantity":"many"}}`))
				contains(t, result.HTTP.Headers["sl-violations"], `"request"`, "quantity")
			}
		})
	}
}
