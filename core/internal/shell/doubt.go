package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file finds the places where the parser and bash may read a script differently.

const continuation = "\\\n"

// doubtText looks for what bash deals with before it parses.
func (s *Script) doubtText() {
	// The parser takes a carriage return for a space and drops NULs. Bash does neither.
	if strings.ContainsAny(s.source, "\r\x00") {
		s.Unknown = "holds a carriage return or a NUL"
	}
	if strings.Contains(s.source, "$"+continuation) {
		s.Unknown = "continues a line right after a $"
	}
}

func (s *Script) doubtNode(node syntax.Node) {
	switch node := node.(type) {
	case *syntax.ParamExp, *syntax.ArithmExp, *syntax.ArithmCmd:
		if !s.inExpansion(node) {
			s.expansion = node
		}
	case *syntax.Lit:
		s.doubtLiteral(node, node.Value)
	case *syntax.SglQuoted:
		s.doubtLiteral(node, node.Value)
	case *syntax.Redirect:
		if node.Hdoc != nil {
			s.doubtHereDocument(node)
		}
	}
}

// doubtHereDocument looks for an earlier end: bash joins continued lines before it seeks one.
func (s *Script) doubtHereDocument(r *syntax.Redirect) {
	body, end := s.text(r.Hdoc), s.word(r.Word).Value
	if size := int(r.ClosePos.Offset()) - int(r.Hdoc.Pos().Offset()); r.ClosePos.IsValid() && size >= 0 && size < len(body) {
		body = body[:size]
	}
	for line := range strings.Lines(strings.ReplaceAll(body, continuation, "")) {
		if r.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		if line == end+"\n" {
			s.Unknown = "ends a here-document on a continued line"
		}
	}
}

func (s *Script) inExpansion(node syntax.Node) bool {
	return s.expansion != nil && node.Pos().Offset() >= s.expansion.Pos().Offset() && node.Pos().Offset() < s.expansion.End().Offset()
}

// doubtLiteral looks at text inside an expansion, where quotes do not always quote: bash runs the
// command in "${a:-'$(b)'}".
func (s *Script) doubtLiteral(node syntax.Node, text string) {
	for _, opening := range []string{"$(", "${", "$[", "`", "<(", ">("} {
		if strings.Contains(text, opening) && s.inExpansion(node) {
			s.Unknown = "may have a substitution in the text of an expansion"
		}
	}
}
