package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// These bound the descriptions that are kept, in characters.
const (
	maxOperationText = 2000
	maxPropertyText  = 500
)

// The definitions in one schema take at most this many bytes. In some APIs nearly every type leads to
// every other, so the farthest are left open.
const (
	maxInputDefs  = 48 << 10
	maxOutputDefs = 24 << 10
)

// draft is an operation that is being put together.
type draft struct {
	Operation
	properties object
	required   []string
}

func (p *parser) operation(w written, count int) Operation {
	d := &draft{properties: object{}, Operation: Operation{
		ID: w.text("operationId"), Method: w.method, Path: w.path, Tags: w.texts("tags"), Description: describe(w),
		Server: cmp.Or(firstServer(w.node), firstServer(w.item)),
	}}
	if err := p.addRequest(d, w); err != nil {
		d.Problem = err.Error()
		return d.Operation
	}
	input := object{"type": "object", "properties": d.properties, "additionalProperties": false}
	if len(d.required) > 0 {
		input["required"] = d.required
	}
	// An API with very many operations has less room for each.
	share := maxOutput / 8 / count
	d.Input = p.input.finish(input, min(maxInputDefs, share))
	if result := p.result(d, w); result.value != nil {
		d.Output = p.output.finish(p.output.convert(result, 0), min(maxOutputDefs, share))
	}
	p.size += len(d.Description) + len(d.Input) + len(d.Output) + len(d.Server) + len(d.Accept) + 64*(len(d.Tags)+len(d.Params))
	return d.Operation
}

// describe puts the summary first, as a search weighs the first line most.
func describe(w written) string {
	summary := strings.Join(strings.Fields(fmt.Sprintf("%.300s", cmp.Or(w.text("summary"), w.item.text("summary")))), " ")
	request := w.method + " " + w.path
	if w.flag("deprecated") {
		request += " (deprecated)"
	}
	details := strings.TrimSpace(fmt.Sprintf("%.*s", maxOperationText, w.text("description")))
	if summary == "" {
		summary, details, _ = strings.Cut(details, "\n")
	}
	if details == summary {
		details = ""
	}
	return strings.TrimSpace(summary + "\n" + request + "\n" + details)
}

func (p *parser) addRequest(d *draft, w written) error {
	params, err := p.parameters(w)
	if err != nil {
		return err
	}
	p.noteMisplaced(w, params)
	if p.swagger {
		p.addSwaggerBody(d, w, params)
	} else if err := p.addBody(d, w); err != nil {
		return err
	}
	for _, name := range placeholders(w.path) {
		declared := slices.IndexFunc(params, func(n node) bool { return n.text("in") == InPath && n.text("name") == name })
		if declared < 0 {
			d.addParam(Param{Name: name, In: InPath}, object{"type": "string"}, true)
		} else {
			p.addParam(d, params[declared])
		}
	}
	for _, place := range []string{InQuery, InHeader, InCookie} {
		for _, param := range params {
			if param.text("in") == place && (place != InHeader || !isOwnHeader(param.text("name"))) {
				p.addParam(d, param)
			}
		}
	}
	return nil
}

// noteMisplaced counts the parameters that no request can carry, for a warning.
func (p *parser) noteMisplaced(w written, params []node) {
	places := []string{InPath, InQuery, InHeader, InCookie}
	if p.swagger {
		places = append(places, "body", "formData")
	}
	for _, param := range params {
		if slices.Contains(places, param.text("in")) {
			continue
		}
		if p.misplaced == 0 {
			p.firstMisplaced = fmt.Sprintf("%.80q in %.40q of %s %.200s", param.text("name"), param.text("in"), w.method, w.path)
		}
		p.misplaced++
	}
}

// maxParams bounds the parameters of one operation, and the placeholders of its path.
const maxParams = 1000

// parameters returns the operation's own, and those of its path that it does not replace.
func (p *parser) parameters(w written) (params []node, err error) {
	listed := slices.Concat(w.get("parameters").items(), w.item.get("parameters").items())
	p.size += 16 * len(listed)
	if len(listed) > maxParams || strings.Count(w.path, "{") > maxParams {
		return nil, fmt.Errorf("it has more than %d parameters", maxParams)
	}
	seen := map[[2]string]bool{}
	for _, param := range listed {
		if param, err = p.files.resolve(param); err != nil {
			return nil, err
		}
		if key := [2]string{param.text("in"), param.text("name")}; !seen[key] && (key[1] != "" || key[0] == "body") {
			seen[key] = true
			p.size += len(key[1])
			params = append(params, param)
		}
	}
	return params, nil
}

// placeholders returns the names that a path has in braces, each once.
func placeholders(path string) (names []string) {
	path, _, _ = strings.Cut(path, "#")
	for _, rest := range strings.Split(path, "{")[1:] {
		if name, _, closed := strings.Cut(rest, "}"); closed && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// isOwnHeader reports whether a header is the client's to set, and so no parameter.
func isOwnHeader(name string) bool {
	switch strings.ToLower(name) {
	case "accept", "content-type", "authorization", "host", "content-length", "transfer-encoding", "connection", "accept-encoding":
		return true
	}
	return false
}

func (p *parser) addParam(d *draft, n node) {
	param := Param{Name: n.text("name"), In: n.text("in")}
	shape := n.get("schema")
	switch mediaType, content := chooseContent(n.get("content")); {
	case p.swagger:
		shape = n
		param.setCollectionFormat(n.text("collectionFormat"))
	case mediaType != "":
		shape, param.MediaType = content.get("schema"), mediaType
	default:
		param.setStyle(n)
	}
	d.addParam(param, described(p.input.convert(shape, 0), n), param.In == InPath || n.flag("required"))
}

// setStyle reads "style" and "explode" from a parameter, or from the encoding of a form's field.
func (param *Param) setStyle(n node) {
	param.Style = n.text("style")
	isForm := param.Style == "form" || param.Style == "" && param.In != InPath && param.In != InHeader
	param.Explode = n.flag("explode") || isForm && n.get("explode").value == nil
}

func (d *draft) addParam(param Param, shape object, required bool) {
	for d.properties[param.Key()] != nil {
		param.Argument = param.Key() + "_" + param.In
	}
	d.Params = append(d.Params, param)
	d.addProperty(param.Key(), shape, required)
}

func (d *draft) addProperty(name string, shape object, required bool) {
	d.properties[name] = shape
	if required {
		d.required = append(d.required, name)
	}
}

// described gives a schema the description of the parameter or the body that it belongs to.
func described(shape object, owner node) object {
	if text := owner.text("description"); text != "" {
		shape["description"] = fmt.Sprintf("%.*s", maxPropertyText, text)
	}
	return shape
}

// result sets what the operation accepts, and returns the schema of its first successful response, if that is JSON.
func (p *parser) result(d *draft, w written) node {
	var response node
	for status, candidate := range w.get("responses").members() {
		if strings.HasPrefix(status, "2") && !response.get("content").isObject() && !response.get("schema").isObject() {
			response, _ = p.files.resolve(candidate) // without it, the result merely has no type
		}
	}
	mediaType, content := chooseContent(response.get("content"))
	if p.swagger {
		mediaType, content = chooseMediaType(p.inherited(w, "produces")), response
	}
	d.Accept = mediaType
	if EncodingOf(mediaType) != JSON {
		return node{}
	}
	return content.get("schema")
}
