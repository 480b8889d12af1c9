package syntax

import (
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// This file builds the nodes that gopher-lua would compile wrongly if they were written down as they
// stand. The names that it makes up are in brackets, so no program can use them.

// operatorMark starts the string constants that [link] replaces with functions.
const operatorMark = "\x00\xffoperator "

func variable(line int, id string) ast.Expr { return at(line, &ast.IdentExpr{Value: id}) }
func literal(line int, s string) ast.Expr   { return at(line, &ast.StringExpr{Value: s}) }
func numeral(line, n int) ast.Expr          { return at(line, &ast.NumberExpr{Value: strconv.Itoa(n)}) }

func index(line int, object, key ast.Expr) ast.Expr {
	return at(line, &ast.AttrGetExpr{Object: object, Key: key})
}

func scope(line int, block ...ast.Stmt) ast.Stmt { return at(line, &ast.DoBlockStmt{Stmts: block}) }

// single makes e yield exactly one value, as brackets do.
func single(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = true
	case *ast.Comma3Expr:
		e.AdjustRet = true
	}
	return e
}

func isMultiple(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	}
	return false
}

func operatorCall(line int, op string, args ...ast.Expr) ast.Expr {
	return at(line, &ast.FuncCallExpr{Func: literal(line, operatorMark+op), Args: args, AdjustRet: true})
}

// operator calls one of the [Operators]. The machine's own ".." prints numbers as Go does.
func operator(line int, op string, operands ...ast.Expr) ast.Expr {
	single(operands[len(operands)-1])
	return operatorCall(line, op, operands...)
}

// declaration is a local statement. The compiler takes "local f = function" for "local function f",
// which would hide an outer f from the body, unless a second value follows.
func declaration(line int, names []string, values []ast.Expr) ast.Stmt {
	if len(values) == 1 {
		if _, ok := values[0].(*ast.FunctionExpr); ok {
			values = append(values, at(line, &ast.NilExpr{}))
		}
	}
	return at(line, &ast.LocalAssignStmt{Names: names, Exprs: values})
}

// assignment goes through temporaries wherever the compiler would overwrite a variable that it has
// yet to read, as in "a, b = b, a", "a = (f() or g()) and a" and "s = (s:gsub(x, y))".
func assignment(line int, targets, values []ast.Expr) ast.Stmt {
	if len(targets) == 1 && len(values) == 1 && !clobbers(targets[0], values[0]) {
		return at(line, &ast.AssignStmt{Lhs: targets, Rhs: values})
	}
	var names []string
	var places []ast.Expr
	temporary := func() ast.Expr {
		names = append(names, "("+strconv.Itoa(len(names))+")")
		return variable(line, names[len(names)-1])
	}
	for _, target := range targets {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			places = append(places, field.Object, field.Key)
			field.Object, field.Key = temporary(), temporary()
		}
	}
	var stores []ast.Stmt
	for _, target := range targets {
		stores = append(stores, at(line, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{temporary()}}))
	}
	slices.Reverse(stores)
	return scope(line, slices.Insert(stores, 0, declaration(line, names, append(places, values...)))...)
}

func clobbers(target, value ast.Expr) bool {
	if field, ok := target.(*ast.AttrGetExpr); ok {
		switch field.Object.(type) {
		case *ast.IdentExpr, *ast.AttrGetExpr, *ast.FuncCallExpr:
			return false
		}
		return true // a constant has no register to store into
	}
	switch value.(type) {
	case *ast.LogicalOpExpr, *ast.FuncCallExpr, *ast.Comma3Expr:
		return !isMultiple(value)
	}
	return false
}

// iteration is a generic for. The compiler fills the loop's three hidden variables only as far as
// the loop has names, so they are filled here.
func iteration(line int, names []string, values []ast.Expr, body []ast.Stmt) ast.Stmt {
	hidden := []string{"(next)", "(state)", "(key)"}
	loop := at(line, &ast.GenericForStmt{Names: names, Stmts: body})
	for _, id := range hidden {
		loop.Exprs = append(loop.Exprs, variable(line, id))
	}
	return scope(line, declaration(line, hidden, values), loop)
}

// closing makes a block look as if a closure used one of its variables. Only then does a break or a
// goto out of it close the right upvalues: a break would close none, and a goto all of the function's.
func closing(line int, block []ast.Stmt) []ast.Stmt {
	use := at(line, &ast.ReturnStmt{Exprs: []ast.Expr{variable(line, "(open)")}})
	closure := at(line, &ast.FunctionExpr{ParList: &ast.ParList{}, Stmts: []ast.Stmt{use}})
	never := &ast.IfStmt{Condition: at(line, &ast.FalseExpr{}), Then: []ast.Stmt{declaration(line, []string{"(unused)"}, []ast.Expr{closure})}}
	return slices.Insert(block, 0, declaration(line, []string{"(open)"}, nil), ast.Stmt(at(line, never)))
}

// truth returns whether e counts as true, if it is a constant.
func truth(e ast.Expr) (value, constant bool) {
	switch e.(type) {
	case *ast.FalseExpr, *ast.NilExpr:
		return false, true
	case *ast.TrueExpr, *ast.NumberExpr, *ast.StringExpr:
		return true, true
	}
	return false, false
}

// logical is "and" or "or", decided here when a is a constant. That would compile to a bare jump,
// and the compiler misdirects a loop that jumps back to one.
func logical(op string, a, b ast.Expr) ast.Expr {
	switch value, constant := truth(a); {
	case !constant:
		return &ast.LogicalOpExpr{Operator: op, Lhs: a, Rhs: b}
	case value == (op == "or"):
		return a
	}
	return single(b)
}

// condition spells a constant as a comparison, for the same reason.
func condition(e ast.Expr) ast.Expr {
	if value, constant := truth(e); constant {
		comparison := at(e.Line(), &ast.RelationalOpExpr{Operator: "~=", Lhs: numeral(e.Line(), 1), Rhs: numeral(e.Line(), 1)})
		if value {
			comparison.Operator = "=="
		}
		return comparison
	}
	switch e := e.(type) {
	case *ast.UnaryNotOpExpr:
		e.Expr = condition(e.Expr)
	case *ast.LogicalOpExpr:
		e.Lhs, e.Rhs = condition(e.Lhs), condition(e.Rhs)
	}
	return e
}

// constructor is a table. The compiler stores listed items in batches, and loses count when a full
// batch is followed by a key or a call, or after 511 batches. Such a table gets explicit indices, from
// as late an item as possible: each is a constant, and finding a constant takes a search of all before it.
func constructor(line int, fields []*ast.Field) ast.Expr {
	listed := 0
	for _, field := range fields {
		if field.Key != nil {
			single(field.Value) // else its value would join the list
		} else {
			listed++
		}
	}
	table := at(line, &ast.TableExpr{Fields: fields})
	if listed < lua.FieldsPerFlush {
		return table
	}
	last := fields[len(fields)-1]
	open := isMultiple(last.Value)
	if listed == len(fields) && !open && listed <= 511*lua.FieldsPerFlush {
		return table
	}
	batched := slices.IndexFunc(fields, func(field *ast.Field) bool { return field.Key != nil || field == last })
	if batched = min(batched, 511*lua.FieldsPerFlush); batched%lua.FieldsPerFlush == 0 {
		batched--
	}
	n := 0
	for _, field := range fields {
		if field.Key != nil {
			continue
		}
		n++
		if n > batched {
			field.Key = numeral(line, n)
		}
		if field != last {
			single(field.Value)
		}
	}
	if !open {
		return table
	}
	table.Fields = fields[:len(fields)-1]
	return operatorCall(line, "{}", table, last.Key, last.Value)
}
