// Package htmltext turns a web page into text for a model: its headings, lists, links, tables and code
// in the manner of Markdown, without scripts, styles and navigation.
package htmltext

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"kcode.invalid/kcode.git/core/support/plain"
)

// maxText stops a page whose links or indentation would make its text far longer than its source.
const maxText = 16 << 20

// Convert reads a page in UTF-8. Links are made absolute against base.
func Convert(page io.Reader, base *url.URL) (string, error) {
	doc, err := html.Parse(page)
	if err != nil {
		return "", err
	}
	w := writer{base: base}
	w.children(doc)
	return w.out.String(), nil
}

// writer holds back white space and markers until there is text to put them before.
type writer struct {
	out            strings.Builder
	base           *url.URL
	breaks         int
	space          bool
	marker, indent string
	inCell         bool
}

func (w *writer) write(text string) {
	switch {
	case w.out.Len() == 0:
	case w.breaks > 0:
		w.out.WriteString(strings.Repeat("\n", w.breaks) + w.indent)
	case w.space:
		w.out.WriteByte(' ')
	}
	w.out.WriteString(w.marker + text)
	w.breaks, w.space, w.marker = 0, false, ""
}

func (w *writer) words(text string) {
	w.space = w.space || strings.TrimLeftFunc(text, unicode.IsSpace) != text
	if fields := strings.Fields(text); len(fields) > 0 {
		w.write(strings.Join(fields, " "))
		w.space = strings.TrimRightFunc(text, unicode.IsSpace) != text
	}
}

func (w *writer) lineBreak(breaks int) {
	if w.inCell {
		w.space = true
	} else {
		w.breaks = max(w.breaks, breaks)
	}
}

func (w *writer) children(n *html.Node) {
	for child := range n.ChildNodes() {
		switch {
		case w.out.Len() > maxText:
			return
		case child.Type == html.TextNode:
			w.words(child.Data)
		case child.Type == html.ElementNode && !hidden(child):
			w.element(child)
		}
	}
}

func (w *writer) block(n *html.Node, breaks int, marker string) {
	w.lineBreak(breaks)
	w.marker += marker
	w.children(n)
	w.marker = strings.TrimSuffix(w.marker, marker)
	w.lineBreak(breaks)
}

func (w *writer) element(n *html.Node) {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		w.block(n, 2, strings.Repeat("#", int(n.Data[1]-'0'))+" ")
	case atom.P, atom.Title, atom.Table, atom.Dl, atom.Figure, atom.Hr:
		w.block(n, 2, "")
	case atom.Blockquote:
		w.block(n, 2, "> ")
	case atom.Div, atom.Br, atom.Dt, atom.Dd, atom.Li, atom.Section, atom.Article, atom.Main, atom.Header, atom.Footer,
		atom.Aside, atom.Details, atom.Summary, atom.Form, atom.Figcaption, atom.Caption:
		w.block(n, 1, "")
	case atom.Ul, atom.Ol:
		w.list(n)
	case atom.Tr:
		w.row(n)
	case atom.Pre:
		w.code(n)
	case atom.Code:
		w.enclose(n, "`", "`")
	case atom.Sup: // or 10<sup>3</sup> would be 103
		w.enclose(n, "^", "")
	case atom.Del, atom.S:
		w.enclose(n, "~~", "~~")
	case atom.Base:
		if base, err := w.base.Parse(attribute(n, "href")); err == nil {
			w.base = base
		}
	case atom.A:
		w.link(n)
	case atom.Img:
		if alt := attribute(n, "alt"); alt != "" {
			w.words("[image: " + alt + "]")
		}
	default:
		w.children(n)
	}
}

// enclose puts marks around an element's text, if it has any.
func (w *writer) enclose(n *html.Node, before, after string) {
	length, marker := w.out.Len(), w.marker
	w.marker += before
	w.children(n)
	if w.out.Len() > length {
		w.out.WriteString(after)
	} else {
		w.marker = marker
	}
}

func (w *writer) link(n *html.Node) {
	href := strings.TrimSpace(attribute(n, "href"))
	target, err := w.base.Parse(href)
	if err != nil || href == "" || href[0] == '#' || target.Scheme != "http" && target.Scheme != "https" {
		w.children(n)
		return
	}
	w.enclose(n, "[", "]("+target.String()+")")
}

func (w *writer) list(n *html.Node) {
	indent, number := w.indent, numberIn(n, "start", 1)
	for outer := range n.Ancestors() {
		if outer.DataAtom == atom.Li {
			w.indent += "  "
			break
		}
	}
	for item := range n.ChildNodes() {
		if item.Type != html.ElementNode || hidden(item) {
			continue
		}
		switch {
		case item.DataAtom != atom.Li:
			w.element(item)
		case n.DataAtom == atom.Ol:
			number = numberIn(item, "value", number)
			w.block(item, 1, fmt.Sprintf("%d. ", number))
			number++
		default:
			w.block(item, 1, "- ")
		}
	}
	w.indent = indent
}

func (w *writer) row(n *html.Node) {
	w.lineBreak(1)
	outer := w.inCell
	for cell := range n.ChildNodes() {
		if cell.Type == html.ElementNode {
			w.words(" | ")
			w.inCell = true
			w.children(cell)
			w.inCell = outer
		}
	}
	w.words(" |")
	w.lineBreak(1)
}

func (w *writer) code(n *html.Node) {
	w.breaks = 2
	w.write(plain.Fence("", string(appendCode(nil, n))))
	w.breaks = 2
}

// appendCode adds the text in n as it is. Highlighters put each line in a block, and a button beside them.
func appendCode(text []byte, n *html.Node) []byte {
	for child := range n.ChildNodes() {
		if child.Type == html.TextNode {
			text = append(text, child.Data...)
		} else if !hidden(child) {
			text = appendCode(text, child)
		}
		if child.DataAtom == atom.Br || child.DataAtom == atom.Div && !bytes.HasSuffix(text, []byte("\n")) {
			text = append(text, '\n')
		}
	}
	return text
}

func hidden(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Svg, atom.Nav, atom.Iframe, atom.Select, atom.Button:
		return true
	}
	for _, a := range n.Attr {
		if a.Key == "hidden" && a.Val != "until-found" || a.Key == "role" && a.Val == "navigation" {
			return true
		}
	}
	return false
}

func attribute(n *html.Node, key string) (value string) {
	for _, a := range n.Attr {
		if a.Key == key {
			value = cmp.Or(value, a.Val)
		}
	}
	return value
}

func numberIn(n *html.Node, key string, otherwise int) int {
	if number, err := strconv.Atoi(attribute(n, key)); err == nil {
		return number
	}
	return otherwise
}
