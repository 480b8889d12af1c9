package lsp

import (
	"context"
	"encoding/json"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

type object = map[string]any

// client is one running server, and the documents that it has been given.
type client struct {
	*conn
	definition definition
	root       string
	// stop ends the server and waits for it. It returns the start of what the server wrote to its standard error.
	stop func() (log string)
	// changed is signalled whenever the server has said something that a wait may depend on.
	changed chan struct{}

	mu sync.Mutex
	// method is the best way to get diagnostics that the server has offered so far.
	method method
	// wantsSaves is set if the server asked to be told when a file is saved.
	wantsSaves bool
	documents  map[string]*document
	// lastVersion counts across documents, so that a report on one that was closed fits none that is opened later.
	lastVersion int
	// reports holds the latest errors of each file that the server has spoken of.
	reports map[string][]diagnostic
	// lateReports holds those that came for a text which had been replaced.
	lateReports map[lateReport][]diagnostic
	// lastSent is when a text was last sent, and slowest the longest that a report has taken after that.
	lastSent time.Time
	slowest  time.Duration
	// silences counts the waits for a report that have run out.
	silences int
	// lastReport is when the server last sent some unasked, and busy holds the work that it says is under way.
	lastReport time.Time
	busy       map[string]bool
}

// document is a file that the server goes by our text for, in place of the disk.
type document struct {
	text    string
	version int
	// current is set once reports holds the errors of this version.
	current bool
	// refusal is the error that the server last gave when it was asked about this version.
	refusal string
	// passedOver is set once a wait for that has run out.
	passedOver bool
}

func newClient(life context.Context, d definition, root string) *client {
	return &client{
		conn:        newConn(life),
		definition:  d,
		root:        root,
		changed:     make(chan struct{}, 1),
		documents:   map[string]*document{},
		reports:     map[string][]diagnostic{},
		lateReports: map[lateReport][]diagnostic{},
		busy:        map[string]bool{},
	}
}

// connect introduces kcode to a server that has been started with these streams.
func (c *client) connect(ctx context.Context, in io.Reader, out io.Writer) error {
	go c.read(in, c.handle)
	go c.write(out)
	var reply struct {
		Capabilities struct {
			DiagnosticProvider     any
			TextDocumentSync       any
			ExecuteCommandProvider struct{ Commands []string }
		}
	}
	err := c.call(ctx, "initialize", object{
		"processId":             nil, // a confined server cannot see whether kcode runs
		"clientInfo":            object{"name": "kcode"},
		"rootUri":               uriOf(c.root),
		"rootPath":              c.root,
		"workspaceFolders":      c.folders(),
		"initializationOptions": c.definition.initializationOptions(),
		"capabilities": object{
			"window": object{"workDoneProgress": true},
			"workspace": object{
				"configuration": true, "workspaceFolders": true, "didChangeWatchedFiles": object{"dynamicRegistration": true},
			},
			"textDocument": object{
				"synchronization":    object{"didSave": true},
				"publishDiagnostics": object{"versionSupport": true},
				"diagnostic":         object{"dynamicRegistration": true},
			},
		},
	}, &reply)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	offered := reply.Capabilities
	if slices.Contains(offered.ExecuteCommandProvider.Commands, tsserverCommand) {
		c.method = askTSServer
	}
	if offered.DiagnosticProvider != nil && offered.DiagnosticProvider != false {
		c.method = ask
	}
	if options, ok := offered.TextDocumentSync.(object); ok {
		c.wantsSaves = options["save"] != nil && options["save"] != false
	}
	c.notify("initialized", object{})
	if len(c.definition.Settings) > 0 {
		c.notify("workspace/didChangeConfiguration", object{"settings": c.definition.Settings})
	}
	return nil
}

func (c *client) folders() []object {
	return []object{{"uri": uriOf(c.root), "name": filepath.Base(c.root)}}
}

// handle takes what the server sends of its own accord. A message that is not as the protocol says counts as empty.
func (c *client) handle(method string, raw json.RawMessage) (any, *rpcError) {
	var params struct {
		Items         []struct{ Section string }
		Registrations []struct{ Method string }
		Token         json.RawMessage
		Value         struct{ Kind string }
	}
	_ = json.Unmarshal(raw, &params)
	c.mu.Lock()
	defer c.mu.Unlock()
	defer signal(c.changed)
	switch method {
	case "textDocument/publishDiagnostics":
		c.takeReport(raw)
	case "$/progress":
		switch params.Value.Kind {
		case "begin":
			c.busy[string(params.Token)] = true
		case "end":
			delete(c.busy, string(params.Token))
		}
	case "workspace/configuration":
		values := []any{}
		for _, item := range params.Items {
			values = append(values, section(c.definition.Settings, item.Section))
		}
		return values, nil
	case "client/registerCapability":
		for _, registration := range params.Registrations {
			if registration.Method == "textDocument/diagnostic" {
				c.method = ask
			}
		}
	case "workspace/workspaceFolders":
		return c.folders(), nil
	case "workspace/applyEdit":
		return object{"applied": false, "failureReason": "kcode only reads diagnostics"}, nil
	case "client/unregisterCapability", "window/workDoneProgress/create", "window/showMessageRequest", "workspace/diagnostic/refresh":
	default:
		return nil, &rpcError{codeNoSuchMethod, "kcode does not offer " + method}
	}
	return nil, nil
}

// section returns the part of the settings that a name such as "python.analysis" stands for, or nil.
func section(settings object, name string) any {
	if value, ok := settings[name]; ok {
		return value
	}
	if name == "" {
		return settings
	}
	first, rest, _ := strings.Cut(name, ".")
	if inner, ok := settings[first].(object); ok {
		return section(inner, rest)
	}
	return nil
}

// setText opens a document or changes it, and reports whether that told the server anything new.
func (c *client) setText(path, text string) (isNews bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.documents[path]
	if old != nil && old.text == text {
		return false
	}
	c.lastVersion++
	c.lastSent = time.Now()
	c.documents[path] = &document{text: text, version: c.lastVersion}
	id := object{"uri": uriOf(path), "version": c.lastVersion}
	if old != nil {
		c.notify("textDocument/didChange", object{"textDocument": id, "contentChanges": []object{{"text": text}}})
		return true
	}
	id["languageId"], id["text"] = c.definition.languageOf(path), text
	c.notify("textDocument/didOpen", object{"textDocument": id})
	return true
}

func (c *client) saved(path string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wantsSaves {
		c.notify("textDocument/didSave", object{"textDocument": object{"uri": uriOf(path)}})
	}
}

func (c *client) close(path string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.documents[path] != nil {
		delete(c.documents, path)
		c.notify("textDocument/didClose", object{"textDocument": object{"uri": uriOf(path)}})
	}
	delete(c.reports, path)
}

// diskChanged tells the server of files that were made, changed or removed.
func (c *client) diskChanged(changes map[string]change) {
	const created, changed, deleted = 1, 2, 3
	var events []object
	for path, ch := range changes {
		kind := changed
		if ch.after == nil {
			kind = deleted
		} else if ch.created {
			kind = created
		}
		events = append(events, object{"uri": uriOf(path), "type": kind})
	}
	if len(events) > 0 {
		c.notify("workspace/didChangeWatchedFiles", object{"changes": events})
	}
}

func uriOf(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// pathOf returns the file that a URI names, or "".
func pathOf(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return ""
	}
	path := filepath.FromSlash(u.Path)
	if len(path) > 1 && filepath.VolumeName(path[1:]) != "" { // servers write a drive as /c:/
		path = strings.ToUpper(path[1:2]) + path[2:]
	}
	return filepath.Clean(path)
}
