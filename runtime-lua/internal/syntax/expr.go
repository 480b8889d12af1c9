package syntax

import "github.com/yuin/gopher-lua/ast"

const unaryPriority = 12

// priority returns how tightly a binary operator binds what is on its left and on its right.
// It is 0 for any other token.
func priority(op string) (left, right int) {
	switch op {
	case "or":
		return 1, 1
	case "and":
		return 2, 2
	case "<", ">", "<=", ">=", "~=", "==":
		return 3, 3
	case "|":
		return 4, 4
	case "~":
		return 5, 5
	case "&":
		return 6, 6
	case "<<", ">>":
		return 7, 7
	case "..":
		return 9, 9 // a whole chain is read at once
	case "+", "-":
		return 10, 10
	case "*", "/", "//", "%":
		return 11, 11
	case "^":
		return 14, 13
	}
	return 0, 0
}

func (p *parser) expressions() []ast.Expr {
	list := []ast.Expr{p.expression()}
	for p.accept(",") {
		list = append(list, p.expression())
	}
	return list
}

func (p *parser) expression() ast.Expr { return p.tighterThan(0) }

func (p *parser) tighterThan(limit int) ast.Expr {
	depth := p.depth
	p.descend()
	e := p.unary()
	for {
		op := p.tok
		left, right := priority(op.kind)
		if left <= limit {
			p.depth = depth
			return e
		}
		p.advance()
		p.descend()
		operands := []ast.Expr{e, p.tighterThan(right)}
		for op.kind == ".." && p.accept("..") {
			operands = append(operands, p.tighterThan(right))
		}
		e = at(op.line, binary(op, operands))
	}
}

func binary(op token, operands []ast.Expr) ast.Expr {
	a, b := operands[0], operands[1]
	switch op.kind {
	case "and", "or":
		return logical(op.kind, a, b)
	case "<", ">", "<=", ">=", "~=", "==":
		return &ast.RelationalOpExpr{Operator: op.kind, Lhs: a, Rhs: b}
	case "+", "-", "*", "/", "%", "^":
		return &ast.ArithmeticOpExpr{Operator: op.kind, Lhs: a, Rhs: b}
	}
	return operator(op.line, op.kind, operands...)
}

func (p *parser) unary() ast.Expr {
	line := p.tok.line
	switch {
	case p.accept("not"):
		return at(line, &ast.UnaryNotOpExpr{Expr: p.tighterThan(unaryPriority)})
	case p.accept("-"):
		return at(line, &ast.UnaryMinusOpExpr{Expr: p.tighterThan(unaryPriority)})
	case p.accept("#"):
		return operator(line, "#", p.tighterThan(unaryPriority))
	case p.accept("~"):
		return operator(line, "~", p.tighterThan(unaryPriority), numeral(line, -1))
	}
	return p.simple()
}

func (p *parser) simple() ast.Expr {
	tok := p.tok
	switch {
	case p.accept(number):
		return at(tok.line, &ast.NumberExpr{Value: tok.value})
	case p.accept(text):
		return literal(tok.line, tok.value)
	case p.accept("nil"):
		return at(tok.line, &ast.NilExpr{})
	case p.accept("true"):
		return at(tok.line, &ast.TrueExpr{})
	case p.accept("false"):
		return at(tok.line, &ast.FalseExpr{})
	case p.accept("..."):
		return at(tok.line, &ast.Comma3Expr{})
	case p.accept("function"):
		return p.function(tok.line)
	case tok.kind == "{":
		return p.table()
	}
	e, _ := p.suffixed()
	return e
}

// form says what a statement may do with an expression.
type form int

const (
	bracketed form = iota
	assignable
	called
)

func (p *parser) suffixed() (e ast.Expr, f form) {
	switch tok := p.tok; {
	case p.accept(name):
		e, f = variable(tok.line, tok.value), assignable
	case p.accept("("):
		e = single(p.expression())
		p.close(")", "(", tok.line)
	default:
		p.unexpected("unexpected symbol")
	}
	for depth := p.depth; ; p.descend() {
		switch line := p.tok.line; {
		case p.accept("."):
			e, f = index(line, e, literal(line, p.expect(name))), assignable
		case p.accept("["):
			e, f = index(line, e, p.expression()), assignable
			p.close("]", "[", line)
		case p.accept(":"):
			e, f = at(line, &ast.FuncCallExpr{Receiver: e, Method: p.expect(name), Args: p.arguments()}), called
		case p.tok.kind == "(" || p.tok.kind == "{" || p.tok.kind == text:
			e, f = at(line, &ast.FuncCallExpr{Func: e, Args: p.arguments()}), called
		default:
			p.depth = depth
			return e, f
		}
	}
}

func (p *parser) arguments() (args []ast.Expr) {
	line := p.tok.line
	if p.tok.kind == "{" || p.tok.kind == text {
		return []ast.Expr{p.simple()}
	}
	if !p.accept("(") {
		p.unexpected("function arguments expected")
	}
	if p.tok.kind != ")" {
		args = p.expressions()
	}
	p.close(")", "(", line)
	return args
}

func (p *parser) function(line int, params ...string) ast.Expr {
	list := &ast.ParList{Names: params}
	p.expect("(")
	for more := p.tok.kind != ")"; more; more = !list.HasVargs && p.accept(",") {
		if list.HasVargs = p.accept("..."); !list.HasVargs {
			list.Names = append(list.Names, p.expect(name))
		}
	}
	p.expect(")")
	f := at(line, &ast.FunctionExpr{ParList: list, Stmts: p.body()})
	f.SetLastLine(p.tok.line)
	p.close("end", "function", line)
	return f
}

func (p *parser) table() ast.Expr {
	line := p.tok.line
	var fields []*ast.Field
	for p.advance(); p.tok.kind != "}"; {
		field := &ast.Field{}
		if p.accept("[") {
			field.Key = p.expression()
			p.expect("]")
			p.expect("=")
		} else if p.tok.kind == name && p.peek().kind == "=" {
			field.Key = literal(p.tok.line, p.expect(name))
			p.advance()
		}
		field.Value = p.expression()
		fields = append(fields, field)
		if !p.accept(",") && !p.accept(";") {
			break
		}
	}
	p.close("}", "{", line)
	return constructor(line, fields)
}
