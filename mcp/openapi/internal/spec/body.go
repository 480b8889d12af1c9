package spec

import (
	"slices"
	"strings"
)

// EncodingOf returns how a body of a media type is written.
func EncodingOf(mediaType string) Encoding {
	bare, _, _ := strings.Cut(strings.ToLower(mediaType), ";")
	switch bare = strings.TrimSpace(bare); {
	case strings.HasSuffix(bare, "/json") || strings.HasSuffix(bare, "+json") || bare == "*/*":
		return JSON
	case bare == "application/x-www-form-urlencoded":
		return Form
	case strings.HasPrefix(bare, "multipart/"):
		return Multipart
	}
	return Raw
}

// chooseMediaType returns the one that suits a caller with JSON values best. With none, JSON is assumed.
func chooseMediaType(offered []string) string {
	if len(offered) == 0 || slices.Contains(offered, "application/json") {
		return "application/json"
	}
	preference := []Encoding{JSON, Form, Multipart, Raw}
	return slices.MinFunc(offered, func(a, b string) int {
		return slices.Index(preference, EncodingOf(a)) - slices.Index(preference, EncodingOf(b))
	})
}

// chooseContent picks from a "content" object. The media type is "" if that is empty.
func chooseContent(content node) (mediaType string, chosen node) {
	var offered []string
	for name := range content.members() {
		offered = append(offered, name)
	}
	if len(offered) == 0 {
		return "", node{}
	}
	mediaType = chooseMediaType(offered)
	return mediaType, content.get(mediaType)
}

// fileSchema is how a caller gives a file. Its content is in the call, so an API can read nothing from the disk.
func fileSchema() object {
	text := object{"type": "string"}
	return object{"anyOf": []any{text, object{
		"type": "object", "additionalProperties": false,
		"properties": object{"text": text, "base64": text, "filename": text, "contentType": text},
	}}}
}

func (p *parser) addBody(d *draft, w written) error {
	body, err := p.files.resolve(w.get("requestBody"))
	if err != nil {
		return err
	}
	mediaType, content := chooseContent(body.get("content"))
	if mediaType == "" {
		return nil
	}
	shape := p.setBody(d, mediaType, content.get("schema"))
	for name, encoding := range content.get("encoding").members() {
		field := d.Body.field(name)
		field.MediaType = encoding.text("contentType")
		field.setStyle(encoding)
		p.size += 64 + len(name) + len(field.MediaType)
	}
	d.addProperty(BodyKey, described(shape, body), body.flag("required"))
	return nil
}

// setBody gives the operation a body, and returns the schema of what the caller passes for it.
func (p *parser) setBody(d *draft, mediaType string, shape node) object {
	d.Body = &Body{MediaType: mediaType, Encoding: EncodingOf(mediaType)}
	switch {
	case d.Body.Encoding == Raw || strings.Contains(mediaType, "*") && p.isFile(shape):
		d.Body.Encoding = Raw
		file := fileSchema()
		file["description"] = "The content, as " + mediaType
		return file
	case d.Body.Encoding == Multipart:
		budget := maxParams
		p.markFiles(d.Body, shape, &budget)
	}
	return p.input.convert(shape, 0)
}

// field returns the named field, and adds it if need be.
func (b *Body) field(name string) *Param {
	i := slices.IndexFunc(b.Fields, func(field Param) bool { return field.Name == name })
	if i < 0 {
		i, b.Fields = len(b.Fields), append(b.Fields, Param{Name: name, Explode: true})
	}
	return &b.Fields[i]
}

// markFiles finds the fields of a form that hold files. budget is how many more schemas it may look at.
func (p *parser) markFiles(body *Body, form node, budget *int) {
	form, _ = p.files.resolve(form) // a form that cannot be found has no files
	for name, field := range form.get("properties").members() {
		*budget--
		if *budget > 0 && p.isFile(field) {
			body.field(name).File = true
		}
	}
	for _, part := range slices.Concat(form.get("allOf").items(), form.get("anyOf").items(), form.get("oneOf").items()) {
		*budget--
		if *budget > 0 {
			p.markFiles(body, part, budget)
		}
	}
}

// isFile reports whether a schema stands for a file, or a list of them.
func (p *parser) isFile(shape node) bool {
	shape, _ = p.files.resolve(shape)
	item, _ := p.files.resolve(shape.get("items"))
	return isBinary(shape) || isBinary(item)
}

// isBinary knows the spellings of Swagger 2, OpenAPI 3.0 and OpenAPI 3.1.
func isBinary(shape node) bool {
	return shape.text("type") == "file" || shape.text("format") == "binary" ||
		shape.text("contentMediaType") == "application/octet-stream" && shape.text("contentEncoding") == ""
}
