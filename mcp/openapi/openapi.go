package openapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/core/support/wildcard"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp/openapi/internal/spec"
)

// Options are the optional settings of [Load].
type Options struct {
	// Lookup gives the value of a ${VARIABLE}. Nil is the process's environment.
	Lookup func(name string) (value string, ok bool)
	// Root is where a relative path starts, by default the working directory. A description inside it may
	// refer to files anywhere in it; any other only to those below its own folder.
	Root string
	// UserHome is what "~" stands for in a path. Empty is the user's home folder.
	UserHome string
	// CacheDir keeps what was made of each description. Empty keeps nothing.
	CacheDir string
	// Timeout bounds each call. Zero is no bound.
	Timeout time.Duration
	// TrustReadOnly marks GET and HEAD operations as read-only, so that they run without a question.
	TrustReadOnly bool
}

// API is the tools of one description.
type API struct {
	Name string
	// Tools are in the order of their paths, and are safe for concurrent use.
	Tools []tool.Tool
	// LeftOut holds the reason for each operation that cannot be used, by the name that its tool would have.
	LeftOut map[string]string
	// Warnings are what the user should know. They hold a stranger's text.
	Warnings []string
}

// Load reads a description, and makes no request to the API itself. What only calls need, such as a
// variable that is not set, is a warning here and an error of each call. opts may be nil.
func Load(ctx context.Context, name string, settings config.OpenAPI, opts *Options) (*API, error) {
	api, err := load(ctx, name, settings, *cmp.Or(opts, &Options{}))
	if err != nil {
		return nil, fmt.Errorf("API %q: %w", name, err)
	}
	for i, warning := range api.Warnings {
		api.Warnings[i] = fmt.Sprintf("API %q: %s", name, warning)
	}
	return api, nil
}

func load(ctx context.Context, name string, settings config.OpenAPI, opts Options) (*API, error) {
	if opts.Lookup == nil {
		opts.Lookup = os.LookupEnv
	}
	c, err := newClient(name, settings, opts)
	if err != nil {
		return nil, err
	}
	source, err := locate(settings.Spec, c, opts)
	if err != nil {
		return nil, err
	}
	described, err := source.load(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", withoutQuery(settings.Spec), c.hide(err.Error()))
	}
	c.chooseServer(described.Server, source.address)
	api := &API{Name: name, LeftOut: map[string]string{}, Warnings: described.Warnings}
	if c.fault != nil {
		api.Warnings = append(api.Warnings, c.fault.Error())
	}
	api.addTools(c, api.choose(described.Operations, settings), opts.TrustReadOnly)
	for i, warning := range api.Warnings {
		api.Warnings[i] = c.hide(warning)
	}
	return api, nil
}

// Check returns the first mistake in an API's settings, and reads no description.
// It is for kcode's own modules, and may change in any release.
func Check(name string, settings config.OpenAPI, env []string) error {
	c, err := newClient(name, settings, Options{Lookup: func(name string) (string, bool) { return environ.Lookup(env, name) }})
	if err == nil {
		err = c.fault
	}
	if err != nil {
		return fmt.Errorf("API %q: %w", name, err)
	}
	return nil
}

func checkSettings(name string, settings config.OpenAPI) error {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	switch {
	case name == "" || strings.Trim(name, letters) != "":
		return errors.New("its name may hold only letters, digits, _ and -")
	case strings.TrimSpace(settings.Spec) == "":
		return errors.New(`it needs a spec, the file or the URL of its description, as in spec = "openapi.yaml"`)
	}
	return nil
}

// withoutQuery returns an address for a message, without the part that is likeliest to hold a key.
func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}

// choose applies the settings' filter, and warns of each pattern that matches nothing.
func (api *API) choose(operations []spec.Operation, settings config.OpenAPI) (chosen []*spec.Operation) {
	matched := map[string]bool{}
	matchesAny := func(patterns []string, op *spec.Operation) (found bool) {
		for _, pattern := range patterns {
			if matches(pattern, op) {
				matched[pattern], found = true, true
			}
		}
		return found
	}
	for i := range operations {
		op := &operations[i]
		included, excluded := matchesAny(settings.Include, op), matchesAny(settings.Exclude, op)
		if (included || len(settings.Include) == 0) && !excluded {
			chosen = append(chosen, op)
		}
	}
	for _, pattern := range slices.Concat(settings.Include, settings.Exclude) {
		if !matched[pattern] {
			api.Warnings = append(api.Warnings, fmt.Sprintf(`%q matches no operation; write an ID, "tag:NAME" or "GET /path*"`, pattern))
		}
	}
	if len(operations) == 0 {
		api.Warnings = append(api.Warnings, "its description has no operations")
	}
	return chosen
}

func matches(pattern string, op *spec.Operation) bool {
	match := func(pattern, text string) bool {
		return wildcard.Match(strings.ToLower(pattern), strings.ToLower(text))
	}
	if tag, ok := strings.CutPrefix(pattern, "tag:"); ok {
		return slices.ContainsFunc(op.Tags, func(own string) bool { return match(tag, own) })
	}
	if strings.Contains(pattern, " ") {
		return match(pattern, op.Method+" "+op.Path)
	}
	return match(pattern, op.ID) || strings.HasPrefix(pattern, "/") && match(pattern, op.Path)
}

func (api *API) addTools(c *client, operations []*spec.Operation, trustReadOnly bool) {
	var first string
	for _, op := range operations {
		name := api.Name + "." + op.ID
		if problem := cmp.Or(op.Problem, c.foreignServer(op)); problem != "" {
			api.LeftOut[name] = problem
			first = cmp.Or(first, op.ID+": "+problem)
			continue
		}
		c.dropGivenParams(op)
		safe := op.Method == http.MethodGet || op.Method == http.MethodHead
		api.Tools = append(api.Tools, tool.Tool{
			Name: name, Description: op.Description, Source: sourcePrefix + api.Name,
			Schema: op.Input, OutputSchema: op.Output, LooseSchemas: true,
			ReadOnly: safe && trustReadOnly,
			Hints:    json.RawMessage(fmt.Sprintf(`{"readOnlyHint":%t,"openWorldHint":true}`, safe)),
			Run:      func(ctx context.Context, call tool.Call) (tool.Result, error) { return c.call(ctx, op, call) },
		})
	}
	if first != "" {
		api.Warnings = append(api.Warnings, fmt.Sprintf("%d of its operations are left out, first %s", len(api.LeftOut), first))
	}
}
