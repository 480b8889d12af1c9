package vm_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// writer makes random programs that end. A variable's first letter is its type: n for a number, s for
// a string, t for a table and v for any value. Closures change variables, and are called only by
// statements, since Lua leaves open when an expression reads a variable.
type writer struct {
	dice
	scope  []string
	names  int
	inLoop bool
	// dots says that "..." is in scope.
	dots bool
}

func (w *writer) variable(kind byte) string {
	fitting := slices.DeleteFunc(slices.Clone(w.scope), func(name string) bool { return name[0] != kind })
	return w.pick(fitting[max(len(fitting)-4, 0):]...)
}

func (w *writer) fresh(kind byte) string {
	if w.IntN(4) == 0 && !strings.Contains(w.variable(kind), "g") {
		return w.variable(kind) // hides another
	}
	w.names++
	return string(kind) + strconv.Itoa(w.names)
}

func (w *writer) kind() byte { return "nnstvv"[w.IntN(6)] }

// fill replaces each @n, @s, @t and @v with an expression of that type, and $n and so on with a variable.
func (w *writer) fill(template string, depth int) string {
	var out strings.Builder
	for i := 0; i < len(template); i++ {
		switch template[i] {
		case '@':
			i++
			out.WriteString(w.expression(template[i], depth))
		case '$':
			i++
			out.WriteString(w.variable(template[i]))
		default:
			out.WriteByte(template[i])
		}
	}
	return out.String()
}

func (w *writer) expression(kind byte, depth int) string {
	leaves := map[byte][]string{
		'n': {"$n", "$n", "1", "2", "-3", "0.25"},
		's': {"$s", "$s", `"x"`, `""`},
		't': {"$t", "$t", "({})"},
		'v': {"$v", "$v", "$v", "$n", "nil", "true", "false", "7", `"k"`, "$t.x"},
	}[kind]
	if depth == 0 || w.IntN(5) == 0 {
		return w.fill(w.pick(leaves...), 0)
	}
	branches := map[byte][]string{
		'n': {"@n + @n", "(@n - @n)", "(@n * 2 % 7)", "- @n", "#(@s)", "((@v) and @n or @n)", "(show(@n, @v))", `select("#", @v, show())`, "(@n or (@v))"},
		's': {"(@s .. @n):sub(-9)", "(@s .. @s .. @s):sub(2, 9)", "type(@v)", "((@s):gsub('x', 'y'))", "((@v) and @s or @s)"},
		't': {"({@v, @v, x = @v})", "({x = show(@v), [@s] = @n, show(@n, @v)})", "({@n, x = @v and @v})", "((@v) and @t or @t)", "(show(@t))"},
		'v': {"@v and @v", "@v or @v", "(@v and @v)", "(@v or @v)", "(@v or @v)", "not (@v)", "not $v", "(@n) < (@n)", "(@s) >= (@s)", "(@v) == (@v)", "$v ~= $v",
			"@t[1]", "@t.x", "@t[@s]", "show(@v, @v)", "(show(@v))", "(function(a, ...) return a or $v, ... end)(@v, @v)", "@s", "@t"},
	}[kind]
	if kind == 'v' && w.dots {
		branches = append(branches, "...", "(...)")
	}
	return w.fill(w.pick(branches...), depth-1)
}

func (w *writer) block(depth int, locals ...string) string {
	outer := len(w.scope)
	w.scope = append(w.scope, locals...)
	block := w.several(4, "; ", func() string { return w.statement(depth - 1) })
	if block != "" {
		block += ";"
	}
	block += w.fill(" show($n, $s, $v, $v)", 0)
	w.scope = w.scope[:outer]
	return block
}

func (w *writer) loop(depth int, locals ...string) string {
	defer func(was bool) { w.inLoop = was }(w.inLoop)
	w.inLoop = true
	return w.block(depth, locals...)
}

func (w *writer) function(depth int) string {
	defer func(inLoop, dots bool) { w.inLoop, w.dots = inLoop, dots }(w.inLoop, w.dots)
	w.inLoop, w.dots = false, w.IntN(2) == 0
	params := []string{w.fresh('n'), w.fresh('v')}
	head := strings.Join(params, ", ")
	if w.dots {
		head += ", ..."
	}
	w.scope = append(w.scope, params...)
	defer func() { w.scope = w.scope[:len(w.scope)-2] }()
	return "function(" + head + ") " + w.block(depth) + w.fill(w.pick("", " return @v", " return @v, @v", " return show(@v)", " error(@t)"), 2) + " end"
}

func (w *writer) simple() string {
	a, b := string(w.kind()), string(w.kind())
	switch w.IntN(4) {
	case 0:
		values := w.fill(w.pick("@"+a+", @"+b, "@"+a+", @"+b+", @v", "show(@"+a+", @"+b+")"), 3)
		first, second := w.fresh(a[0]), w.fresh(b[0])
		w.scope = append(w.scope, first, second)
		return "local " + first + ", " + second + " = " + values
	case 1:
		if first, second := w.variable(a[0]), w.variable(a[0]); first != second {
			return first + ", " + second + " = " + w.fill(w.pick(second+", "+first, "@"+a+", @"+a, "show(@"+a+", @"+a+")"), 2)
		}
	case 2:
		if w.inLoop && w.IntN(2) == 0 {
			return w.fill("if @v then break end", 2)
		}
		return w.fill(w.pick("$t.x = @v", "$t[@s] = @v", "$t[1], $v = @v, @v", "$t, $t.x = @t, @v", "$v, $t.y = @v", "$v = @v, @v", "show(@v, @v)"), 3)
	}
	return w.fill("$"+a+" = @"+a, 3)
}

func (w *writer) statement(depth int) string {
	if depth <= 0 {
		return w.simple()
	}
	switch n, v := w.fresh('n'), w.fresh('v'); w.IntN(14) {
	case 0:
		return w.fill("if @v then ", 3) + w.block(depth) + w.fill(" elseif @v then ", 2) + w.block(depth) + " else " + w.block(depth) + " end"
	case 1:
		return w.fill("if @v then ", 3) + w.block(depth) + " end"
	case 2:
		return "for " + n + w.fill(w.pick(" = 1, 2", " = 2, @n and 1, -1", " = 1, (@n) % 3"), 1) + " do " + w.loop(depth, n) + " end"
	case 3:
		return w.fill(w.pick("for _, "+v+" in ipairs({@v, @v})", "for "+v+" in ('ab'):gmatch('.')", "for "+v+" in next, {@n}",
			"for "+v+" in coroutine.wrap(function(s, c) show(s, c); coroutine.yield(@n) end)"), 1) + " do " + w.loop(depth, v) + " end"
	case 4:
		return w.fill("do local i = 0; while i < 2 and (@v) do i = i + 1; ", 2) + w.loop(depth) + " end end"
	case 5:
		return "do local i = 0; repeat i = i + 1; local done = i > 1; " + w.loop(depth) + " until done or show(false) end"
	case 6:
		return "kept[#kept + 1] = " + w.function(min(depth, 2))
	case 7:
		return "where(pcall(" + w.function(depth) + w.fill(", @n, @v, @v))", 1)
	case 8:
		return "if kept[1] then where(pcall(table.remove(kept, 1), 4, 5)) end"
	}
	return w.simple()
}

func TestProgramsAgreeWithLua51(t *testing.T) {
	agreeOnRandom(t, 600, func(d dice) string {
		w := &writer{dice: d, dots: true, scope: []string{"ng", "sg", "tg", "vg", "n0", "s0", "t0", "v0"}}
		return fmt.Sprintf(`ng, sg, tg, vg = 1, "g", {}; local kept, n0, s0, t0, v0 = {}, 2, "x", {1}; %s; %s
			for i = 1, 5 do if kept[i] then where(pcall(kept[i], i, i)) end end`, w.block(4), w.block(3))
	})
}
