package syntax

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// maxNesting bounds how deep blocks and expressions go, and so the compiler's recursion.
const maxNesting = 1000

type parser struct {
	lexer
	tok   token
	depth int
	jumps jumps
}

// jumps counts what has been read so far of the function at hand.
type jumps struct{ gotos, breaks, labels int }

func at[N ast.PositionHolder](line int, node N) N {
	node.SetLine(line)
	node.SetLastLine(line)
	return node
}

func (p *parser) advance() {
	p.tok = p.scan()
}

func (p *parser) peek() token {
	ahead := p.lexer
	return ahead.scan()
}

func (p *parser) accept(kind string) bool {
	if p.tok.kind != kind {
		return false
	}
	p.advance()
	return true
}

func (p *parser) unexpected(problem string) {
	near := p.tok.source
	if p.tok.kind == eof {
		near = eof
	}
	p.fail(p.tok.line, "%s near '%.40s'", problem, near)
}

func (p *parser) expect(kind string) string {
	value := p.tok.value
	if !p.accept(kind) {
		p.unexpected("'" + kind + "' expected")
	}
	return value
}

// close expects the token that ends what opener began on line.
func (p *parser) close(kind, opener string, line int) {
	if p.tok.kind != kind && p.tok.line != line {
		p.unexpected("'" + kind + "' expected (to close '" + opener + "' at line " + FormatNumber(float64(line)) + ")")
	}
	p.expect(kind)
}

func (p *parser) descend() {
	p.depth++
	if p.depth > maxNesting {
		p.fail(p.tok.line, "the code nests more than %d levels deep; split it into functions", maxNesting)
	}
}

func (p *parser) chunk() []ast.Stmt {
	p.advance()
	body := p.body()
	p.expect(eof)
	return body
}

// body reads the statements of a function.
func (p *parser) body() []ast.Stmt {
	outer, line := p.jumps, p.tok.line
	p.jumps = jumps{}
	body := p.block()
	if p.jumps.labels > 0 { // the compiler crashes on a label that ends a function's own block
		body = []ast.Stmt{scope(line, body...)}
	}
	p.jumps = outer
	return body
}

func (p *parser) atBlockEnd() bool {
	return slices.Contains([]string{"end", "else", "elseif", "until", eof}, p.tok.kind)
}

func (p *parser) block() []ast.Stmt {
	p.descend()
	gotos, line := p.jumps.gotos, p.tok.line
	var block []ast.Stmt
	for !p.atBlockEnd() {
		if p.tok.kind == "return" {
			block = append(block, p.returnStatement())
			break
		}
		block = append(block, p.statement()...)
	}
	p.depth--
	if p.jumps.gotos > gotos {
		return closing(line, block)
	}
	return block
}

func (p *parser) loopBlock() []ast.Stmt {
	breaks, line := p.jumps.breaks, p.tok.line
	block := p.block()
	if p.jumps.breaks > breaks {
		block = closing(line, block)
	}
	p.jumps.breaks = breaks
	return block
}

// loopBody reads "do ... end".
func (p *parser) loopBody(opener string, line int) []ast.Stmt {
	p.expect("do")
	block := p.loopBlock()
	p.close("end", opener, line)
	return block
}

func (p *parser) returnStatement() ast.Stmt {
	s := at(p.tok.line, &ast.ReturnStmt{})
	p.advance()
	if !p.atBlockEnd() && p.tok.kind != ";" {
		s.Exprs = p.expressions()
	}
	p.accept(";")
	return s
}

func (p *parser) statement() []ast.Stmt {
	line := p.tok.line
	var s ast.Stmt
	switch {
	case p.accept(";"):
		return nil
	case p.accept("local"):
		return p.local(line)
	case p.accept("if"):
		s = p.conditional(line)
	case p.accept("while"):
		s = &ast.WhileStmt{Condition: condition(p.expression()), Stmts: p.loopBody("while", line)}
	case p.accept("do"):
		s = &ast.DoBlockStmt{Stmts: p.block()}
		p.close("end", "do", line)
	case p.accept("for"):
		s = p.forLoop(line)
	case p.accept("repeat"):
		block := p.loopBlock()
		p.close("until", "repeat", line)
		s = &ast.RepeatStmt{Stmts: block, Condition: condition(p.expression())}
	case p.accept("function"):
		s = p.functionStatement(line)
	case p.accept("break"):
		p.jumps.breaks++
		s = &ast.BreakStmt{}
	case p.accept("::"):
		p.jumps.labels++
		s = &ast.LabelStmt{Name: p.expect(name)}
		p.expect("::")
	case p.tok.kind == name && p.tok.value == "goto" && p.peek().kind == name:
		p.advance()
		p.jumps.gotos++
		s = scope(line, closing(line, []ast.Stmt{at(line, &ast.GotoStmt{Label: p.expect(name)})})...)
	default:
		s = p.callOrAssignment(line)
	}
	return []ast.Stmt{at(line, s)}
}

func (p *parser) conditional(line int) ast.Stmt {
	p.descend()
	s := at(p.tok.line, &ast.IfStmt{Condition: condition(p.expression())})
	p.expect("then")
	s.Then = p.block()
	if p.accept("elseif") {
		gotos := p.jumps.gotos
		s.Else = []ast.Stmt{p.conditional(line)}
		if p.jumps.gotos > gotos {
			s.Else = closing(line, s.Else)
		}
	} else {
		if p.accept("else") {
			s.Else = p.block()
		}
		p.close("end", "if", line)
	}
	p.depth--
	return s
}

func (p *parser) forLoop(line int) ast.Stmt {
	names := []string{p.expect(name)}
	if p.accept("=") {
		s := &ast.NumberForStmt{Name: names[0], Init: p.expression()}
		p.expect(",")
		s.Limit = p.expression()
		if p.accept(",") {
			s.Step = p.expression()
		}
		s.Stmts = p.loopBody("for", line)
		return s
	}
	for p.accept(",") {
		names = append(names, p.expect(name))
	}
	if !p.accept("in") {
		p.unexpected("'=' or 'in' expected")
	}
	return iteration(line, names, p.expressions(), p.loopBody("for", line))
}

func (p *parser) local(line int) []ast.Stmt {
	if p.accept("function") {
		id := p.expect(name)
		return []ast.Stmt{at(line, &ast.LocalAssignStmt{Names: []string{id}, Exprs: []ast.Expr{p.function(line)}})}
	}
	var names []string
	for more := true; more; more = p.accept(",") {
		names = append(names, p.expect(name))
		if p.accept("<") {
			if attribute := p.expect(name); attribute != "const" {
				p.fail(line, "<%s> is not supported; only <const> is", attribute)
			}
			p.expect(">")
		}
	}
	var values []ast.Expr
	if p.accept("=") {
		values = p.expressions()
	}
	return []ast.Stmt{declaration(line, names, values)}
}

func (p *parser) functionStatement(line int) ast.Stmt {
	depth := p.depth
	target := variable(line, p.expect(name))
	var params []string
	for params == nil && (p.tok.kind == "." || p.tok.kind == ":") {
		if p.tok.kind == ":" {
			params = []string{"self"}
		}
		p.advance()
		p.descend()
		target = index(line, target, literal(line, p.expect(name)))
	}
	p.depth = depth
	return assignment(line, []ast.Expr{target}, []ast.Expr{p.function(line, params...)})
}

func (p *parser) callOrAssignment(line int) ast.Stmt {
	var targets []ast.Expr
	for more := true; more; more = p.accept(",") {
		e, form := p.suffixed()
		if form == called && targets == nil {
			return &ast.FuncCallStmt{Expr: e}
		}
		if form != assignable {
			p.unexpected("syntax error")
		}
		targets = append(targets, e)
	}
	p.expect("=")
	return assignment(line, targets, p.expressions())
}
