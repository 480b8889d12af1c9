// Package spec reads an OpenAPI 3.0, OpenAPI 3.1 or Swagger 2 description into operations that stand on
// their own: each says how to make its request, and has plain JSON Schemas for its input and its result.
//
// Descriptions are strangers' files, and few are valid. So a fault costs only the part that it is in, no
// reference is ever expanded in place, and all that is read or made counts against a limit.
package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// API is what a description says.
type API struct {
	// Server is the address that the operations' paths are added to. It may be relative, or empty.
	Server     string
	Operations []Operation
	// Warnings are about parts that were passed over.
	Warnings []string
}

// Operation is one method of one path.
type Operation struct {
	// ID is unique, and holds only letters, digits and "_-./".
	ID           string
	Method, Path string
	Tags         []string `json:",omitempty"`
	// Server, if set, replaces the API's.
	Server string  `json:",omitempty"`
	Params []Param `json:",omitempty"`
	Body   *Body   `json:",omitempty"`
	Accept string  `json:",omitempty"`
	// Problem, if set, says why the operation cannot be used.
	Problem string `json:",omitempty"`

	// These are large, and are stored apart from the rest.
	Description   string          `json:"-"`
	Input, Output json.RawMessage `json:"-"`
}

// The places of a parameter.
const (
	InPath   = "path"
	InQuery  = "query"
	InHeader = "header"
	InCookie = "cookie"
)

// Param is a parameter, or a field of a form.
type Param struct {
	Name string
	// Argument is its name in the input, if another parameter or the body has taken Name.
	Argument string `json:",omitempty"`
	In       string `json:",omitempty"`
	// Style is one of OpenAPI's, or "tabDelimited" for Swagger's "tsv". Empty is the default for its place.
	Style   string `json:",omitempty"`
	Explode bool   `json:",omitempty"`
	// MediaType, if set, has the value written as a document of that type.
	MediaType string `json:",omitempty"`
	// File marks a field that holds one or more files.
	File bool `json:",omitempty"`
}

// Key returns the parameter's name in the input.
func (p Param) Key() string {
	if p.Argument != "" {
		return p.Argument
	}
	return p.Name
}

// BodyKey is the name of the request's body in the input.
const BodyKey = "body"

// Encoding is how a body is written.
type Encoding string

// The encodings.
const (
	JSON      Encoding = "json"
	Form      Encoding = "form"
	Multipart Encoding = "multipart"
	// Raw is a body that the caller writes, such as a file or XML.
	Raw Encoding = "raw"
)

// Body is a request's body.
type Body struct {
	MediaType string
	Encoding  Encoding
	// Fields are those of a form that are not written in the default way.
	Fields []Param `json:",omitempty"`
}

// Reader returns the text of a description, or of a file that it refers to. It decides which may be read.
type Reader func(address *url.URL) ([]byte, error)

// maxOutput bounds the bytes of all operations together.
const maxOutput = 256 << 20

var errExpands = fmt.Errorf("its references expand it past the limit of %d MB", maxOutput>>20)

// Parse reads the description at an address.
func Parse(address *url.URL, read Reader) (*API, error) {
	files := &files{read: read, loaded: map[string]*file{}}
	main := files.load(address)
	if main.err != nil {
		return nil, main.err
	}
	p := &parser{files: files, root: node{main.root, main}}
	if err := p.checkVersion(); err != nil {
		return nil, err
	}
	p.input, p.output = newConverter(files, true), newConverter(files, false)
	api := &API{Server: p.server()}
	found := p.findOperations()
	for _, o := range found {
		api.Operations = append(api.Operations, p.operation(o, len(found)))
		if p.size+p.input.size+p.output.size > maxOutput {
			return nil, errExpands
		}
	}
	assignIDs(api.Operations)
	api.Warnings = files.warnings()
	if p.misplaced > 0 {
		const format = `parameters are left out whose "in" this version of OpenAPI does not have (%d in all), such as %s`
		api.Warnings = append(api.Warnings, fmt.Sprintf(format, p.misplaced, p.firstMisplaced))
	}
	return api, nil
}

type parser struct {
	files *files
	root  node
	// swagger is set for Swagger 2.
	swagger       bool
	input, output *converter
	// size counts the bytes of the operations so far.
	size int
	// misplaced counts the parameters that have no known place.
	misplaced      int
	firstMisplaced string
}

func (p *parser) checkVersion() error {
	openapi, swagger := p.root.get("openapi").value, p.root.get("swagger").value
	switch {
	case strings.HasPrefix(fmt.Sprint(openapi), "3"):
	case strings.HasPrefix(fmt.Sprint(swagger), "2"):
		p.swagger = true
	case openapi != nil:
		return fmt.Errorf("it is OpenAPI %.20s, and kcode reads OpenAPI 3 and Swagger 2", fmt.Sprint(openapi))
	default:
		return errors.New(`it is no OpenAPI 3 or Swagger 2 description: it has no "openapi" or "swagger" version at its top`)
	}
	return nil
}

func (p *parser) server() string {
	if !p.swagger {
		return firstServer(p.root)
	}
	host, base := p.root.text("host"), p.root.text("basePath")
	if host == "" {
		return base
	}
	scheme := "https"
	if schemes := p.root.texts("schemes"); slices.Contains(schemes, "http") && !slices.Contains(schemes, "https") {
		scheme = "http"
	}
	return scheme + "://" + host + base
}

// firstServer returns the first of a node's servers, with its variables at their defaults.
func firstServer(n node) string {
	servers := n.get("servers").items()
	if len(servers) == 0 {
		return ""
	}
	var pairs []string
	for name, variable := range servers[0].get("variables").members() {
		pairs = append(pairs, "{"+name+"}", fmt.Sprint(variable.get("default").value))
	}
	return strings.NewReplacer(pairs...).Replace(servers[0].text("url"))
}

// written is an operation as the description has it.
type written struct {
	node
	method, path string
	// item is the path's own object, which its operations inherit from.
	item node
}

// findOperations returns them in a fixed order, so that their names are the same every time.
func (p *parser) findOperations() (found []written) {
	paths, _ := p.root.get("paths").value.(object)
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		item, err := p.files.resolve(p.root.get("paths").get(path))
		if err != nil || strings.HasPrefix(path, "x-") {
			continue // a reference that cannot be followed is among the warnings
		}
		for _, method := range []string{"get", "put", "post", "patch", "delete", "head", "options", "query"} {
			if operation, err := p.files.resolve(item.get(method)); err == nil && operation.isObject() {
				found = append(found, written{operation, strings.ToUpper(method), path, item})
			}
		}
	}
	return found
}
