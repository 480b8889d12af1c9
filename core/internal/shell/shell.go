// Package shell finds out, without running it, which commands a bash script would run.
package shell

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxScript is the longest script, in bytes, that is analysed.
const MaxScript = 1 << 20

// Script is what is known about a script.
type Script struct {
	// Commands are its simple commands, those in substitutions and function bodies included.
	Commands []Command
	// Reads and Writes are the files that its redirections name outright.
	Reads, Writes []string
	// Effect, if not empty, says what it does besides running Commands: "redirects into a file".
	Effect string
	// Unknown, if not empty, says why it may run commands that are not listed.
	Unknown string

	source string
	// expansion is the outermost one that the walk last entered.
	expansion syntax.Node
	// stack is the nodes that the walk is inside.
	stack []frame
	// inherited is the input of every statement at the top.
	inherited *input
	// budget is how many more bytes of commands may be listed; nesting repeats text.
	budget *int
}

// Command is one simple command.
type Command struct {
	// Assigns are the variable assignments before it, as written.
	Assigns []string
	Words   []Word
	input   *input
}

// Word is a program's name or one of its arguments.
type Word struct {
	// Source is the word as written. Value has the quoting removed, and expansions left as written.
	Source, Value string
	// Dynamic is set when the shell expands the word into something else.
	Dynamic bool
}

// Source returns the command as written, with single spaces between its words.
func (c Command) Source() string { return c.join(func(w Word) string { return w.Source }) }

// Text is like [Command.Source], with quoting removed.
func (c Command) Text() string { return c.join(func(w Word) string { return w.Value }) }

func (c Command) join(text func(Word) string) string {
	parts := append(make([]string, 0, len(c.Assigns)+len(c.Words)), c.Assigns...)
	for _, word := range c.Words {
		parts = append(parts, text(word))
	}
	return strings.Join(parts, " ")
}

// Parse analyses a script. One that does not parse has Unknown set, and lists the commands before
// the mistake, which bash would run.
func Parse(source string) *Script {
	budget := 16 * MaxScript
	return parse(source, nil, &budget)
}

func parse(source string, in *input, budget *int) *Script {
	s := &Script{source: source, budget: budget, inherited: in}
	if len(source) > MaxScript {
		s.Unknown = "is longer than 1 MB"
		return s
	}
	s.doubtText()
	var statements []*syntax.Stmt
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source)) {
		if err != nil {
			s.Unknown = fmt.Sprintf("cannot be parsed (%v)", err)
			break
		}
		statements = append(statements, statement)
	}
	// A here-document is complete only once the line that it starts on has been parsed.
	for _, statement := range statements {
		syntax.Walk(statement, s.visit)
	}
	return s
}

// spend reports whether the analysis may take on size more bytes.
func (s *Script) spend(size int) bool {
	*s.budget -= size
	if *s.budget < 0 {
		s.Unknown = "is nested too deeply"
	}
	return *s.budget >= 0
}

func (s *Script) visit(node syntax.Node) bool {
	if node == nil { // the walk leaves one
		s.stack = s.stack[:len(s.stack)-1]
		return true
	}
	if *s.budget < 0 {
		return false
	}
	s.stack = append(s.stack, frame{node, s.inputAt(node)})
	s.doubtNode(node)
	switch node := node.(type) {
	case *syntax.Stmt:
		s.statement(node)
	case *syntax.Redirect:
		s.redirect(node)
	case *syntax.FuncDecl:
		s.Effect = "defines a function"
	case *syntax.CoprocClause:
		s.Effect = "starts a coprocess"
	case *syntax.WordIter:
		if name := node.Name.Value; name != strings.ToLower(name) {
			s.Effect = "sets the variable " + name
		}
	case *syntax.CStyleLoop:
		s.Effect = evaluates
	case *syntax.ArithmExp:
		if !constant(strings.TrimPrefix(s.text(node), "$")) {
			s.Effect = evaluates
		}
	case *syntax.ParamExp:
		if s.evaluated(node) {
			s.Effect = evaluates
		}
	}
	return true
}

// Arithmetic, subscripts and indirection run any substitution that a variable's value holds.
const evaluates = "evaluates or assigns a variable inside an expansion"

func constant(arithmetic string) bool { return strings.Trim(arithmetic, "0123456789+-*/%()@ ") == "" }

func (s *Script) evaluated(p *syntax.ParamExp) bool {
	if p.Exp != nil {
		switch p.Exp.Op {
		case syntax.AssignUnset, syntax.AssignUnsetOrNull, syntax.OtherParamOps:
			return true
		}
	}
	variable := func(e syntax.ArithmExpr) bool { return e != nil && !constant(s.text(e)) }
	return p.Excl || variable(p.Index) || p.Slice != nil && (variable(p.Slice.Offset) || variable(p.Slice.Length))
}

func (s *Script) statement(statement *syntax.Stmt) {
	command := Command{input: s.stack[len(s.stack)-1].input}
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		for _, assign := range node.Assigns {
			command.Assigns = append(command.Assigns, s.text(assign))
		}
		for _, arg := range node.Args {
			command.Words = append(command.Words, s.word(arg))
		}
		command.input = s.withArguments(command.input, node.Args)
	case *syntax.DeclClause, *syntax.LetClause, *syntax.TestClause, *syntax.ArithmCmd:
		for field := range strings.FieldsSeq(s.text(node)) {
			command.Words = append(command.Words, Word{Source: field, Value: field})
		}
	default:
		return
	}
	s.Commands = append(s.Commands, command)
}

func (s *Script) redirect(r *syntax.Redirect) {
	if r.N != nil && !digits(r.N.Value) {
		s.Effect = "sets the variable " + r.N.Value
	}
	target := s.word(r.Word)
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc, syntax.DplIn:
		return
	case syntax.RdrIn:
		s.Reads = append(s.Reads, target.Value)
		_, process := r.Word.Parts[0].(*syntax.ProcSubst)
		if target.Dynamic && !process || strings.HasPrefix(target.Value, "/dev/tcp/") || strings.HasPrefix(target.Value, "/dev/udp/") {
			s.Effect = "redirects from what may be a network address"
		}
		return
	case syntax.DplOut:
		if target.Value != "" && digits(strings.TrimSuffix(target.Value, "-")) {
			return
		}
	}
	switch target.Value {
	case "/dev/null", "/dev/stdout", "/dev/stderr":
	default:
		s.Writes = append(s.Writes, target.Value)
		s.Effect = "redirects into a file"
	}
}

func digits(s string) bool { return strings.Trim(s, "0123456789") == "" }

func (s *Script) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(s.source))
	text := s.source[min(int(node.Pos().Offset()), end):end]
	if !s.spend(len(text)) {
		return ""
	}
	return text
}

func (s *Script) word(node *syntax.Word) Word {
	var value, bare strings.Builder
	word := Word{Source: s.text(node)}
	expansion := func(part syntax.WordPart) {
		word.Dynamic = true
		value.WriteString(s.text(part))
	}
	for _, part := range node.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value.WriteString(unescape(part.Value, false))
			bare.WriteString(part.Value)
		case *syntax.SglQuoted:
			word.Dynamic = word.Dynamic || part.Dollar && strings.Contains(part.Value, `\`)
			value.WriteString(part.Value)
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				if lit, ok := inner.(*syntax.Lit); ok {
					value.WriteString(unescape(lit.Value, true))
				} else {
					expansion(inner)
				}
			}
		default:
			expansion(part)
		}
	}
	word.Value = value.String()
	word.Dynamic = word.Dynamic || expands(bare.String())
	return word
}

// expands reports whether unquoted text may be a file pattern or a brace expansion.
func expands(text string) bool {
	return text != "[" && text != "{}" && strings.ContainsAny(text, "*?[{")
}

// unescape removes the backslashes that quote a character. In double quotes, only a few do.
func unescape(text string, inQuotes bool) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!inQuotes || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
