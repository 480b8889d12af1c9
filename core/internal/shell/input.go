package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file finds the text that a script spells out and may hand to a command: through a pipe, a
// here-document, <(…) or >(…). If that command is a shell, the text is more commands.

// input is where a command's input may come from. Nil is nowhere.
type input struct {
	script *Script
	// node is a statement whose output leads to the command, or a redirection or an argument of the command's.
	node syntax.Node
	more *input
}

// frame is a node that the walk is inside, with the input of the commands in it.
type frame struct {
	node  syntax.Node
	input *input
}

// inputAt returns the input of the commands in a node that the walk is entering.
func (s *Script) inputAt(node syntax.Node) *input {
	around := frame{input: s.inherited}
	if len(s.stack) > 0 {
		around = s.stack[len(s.stack)-1]
	}
	in := around.input
	add := func(node syntax.Node) { in = &input{s, node, in} }
	switch node := node.(type) {
	case *syntax.Stmt:
		if pipe, ok := around.node.(*syntax.BinaryCmd); ok && pipe.Y == node && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll) {
			add(pipe.X)
		}
		for _, redirect := range node.Redirs {
			add(redirect)
		}
		// What `exec` redirects stays open for the statements after it.
		if call, ok := node.Cmd.(*syntax.CallExpr); ok && len(call.Args) == 1 && call.Args[0].Lit() == "exec" {
			s.inherited = in
		}
	case *syntax.ProcSubst:
		if node.Op == syntax.CmdOut {
			add(s.innermostStatement())
		}
	}
	return in
}

func (s *Script) innermostStatement() syntax.Node {
	for i := len(s.stack) - 1; ; i-- { // the walk starts from a statement, so there is one
		if statement, ok := s.stack[i].node.(*syntax.Stmt); ok {
			return statement
		}
	}
}

// withArguments adds the <(…) among a command's arguments.
func (s *Script) withArguments(in *input, args []*syntax.Word) *input {
	for _, arg := range args {
		if process, ok := arg.Parts[0].(*syntax.ProcSubst); ok && process.Op == syntax.CmdIn {
			in = &input{s, process, in}
		}
	}
	return in
}

// texts returns the here-documents and here-strings on the way, and what echo and printf print there.
// complete is false if the script is too involved to tell.
func (in *input) texts() (texts []string, complete bool) {
	for ; in != nil; in = in.more {
		s := in.script
		syntax.Walk(in.node, func(node syntax.Node) bool {
			if text := s.spelledOut(node); text != "" {
				texts = append(texts, text)
			}
			return s.spend(1)
		})
		if *s.budget < 0 {
			return texts, false
		}
	}
	return texts, true
}

func (s *Script) spelledOut(node syntax.Node) string {
	switch node := node.(type) {
	case *syntax.Redirect:
		if node.Hdoc != nil {
			return s.word(node.Hdoc).Value
		}
		if node.Op == syntax.WordHdoc {
			return s.word(node.Word).Value
		}
	case *syntax.CallExpr:
		return s.printed(node.Args)
	}
	return ""
}

// printed returns the text of an echo or a printf, without its options and a leading format such as "%s\n".
func (s *Script) printed(args []*syntax.Word) string {
	for len(args) > 1 && (args[0].Lit() == "command" || args[0].Lit() == "builtin") {
		args = args[1:]
	}
	if len(args) == 0 {
		return ""
	}
	program := args[0].Lit()
	program = program[strings.LastIndexByte(program, '/')+1:]
	if program != "echo" && program != "printf" {
		return ""
	}
	var printed Command
	for _, arg := range args[1:] {
		if word := s.word(arg); len(printed.Words) > 0 || !option(word) && !strings.HasPrefix(word.Value, "%") {
			printed.Words = append(printed.Words, word)
		}
	}
	return strings.ReplaceAll(printed.Text(), `\n`, "\n")
}
