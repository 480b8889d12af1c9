package spec

import "slices"

// inherited returns an operation's "consumes" or "produces", or else the description's.
func (p *parser) inherited(w written, key string) []string {
	if own := w.texts(key); own != nil {
		return own
	}
	return p.root.texts(key)
}

// setCollectionFormat gives the style that writes a list as Swagger's format does.
func (param *Param) setCollectionFormat(format string) {
	param.Style = map[string]string{"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}[format]
	param.Explode = format == "multi"
}

// addSwaggerBody makes a body of the parameters that Swagger 2 has in its place.
func (p *parser) addSwaggerBody(d *draft, w written, params []node) {
	consumes := p.inherited(w, "consumes")
	form := draft{properties: object{}}
	body := &Body{MediaType: "application/x-www-form-urlencoded", Encoding: Form}
	for _, param := range params {
		switch name := param.text("name"); param.text("in") {
		case "body":
			// Some descriptions say "form" for everything, and then give a JSON body.
			documents := slices.DeleteFunc(consumes, func(kind string) bool { return EncodingOf(kind) == Form })
			shape := p.setBody(d, chooseMediaType(documents), param.get("schema"))
			d.addProperty(BodyKey, described(shape, param), param.flag("required"))
			return
		case "formData":
			field := body.field(name)
			field.File = p.isFile(param)
			field.setCollectionFormat(param.text("collectionFormat"))
			form.addProperty(name, p.input.convert(param, 0), param.flag("required"))
		}
	}
	if len(body.Fields) == 0 {
		return
	}
	onlyMultipart := slices.Contains(consumes, "multipart/form-data") && !slices.Contains(consumes, body.MediaType)
	if onlyMultipart || slices.ContainsFunc(body.Fields, func(field Param) bool { return field.File }) {
		body.MediaType, body.Encoding = "multipart/form-data", Multipart
	}
	shape := object{"type": "object", "properties": form.properties}
	if len(form.required) > 0 {
		shape["required"] = form.required
	}
	d.Body = body
	d.addProperty(BodyKey, shape, len(form.required) > 0)
}
