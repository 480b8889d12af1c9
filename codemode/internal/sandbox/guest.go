package sandbox

import (
	_ "embed"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"modernc.org/quickjs"

	"kcode.invalid/kcode.git/codemode/internal/catalog"
	"kcode.invalid/kcode.git/codemode/internal/compile"
	"kcode.invalid/kcode.git/core/support/rawjson"
)

//go:embed prelude.js
var prelude string

const (
	// maxMessage and maxName bound, in characters, what a script can make the host repeat.
	maxMessage = 1024
	maxName    = 512
	// jobBatch is how many promise jobs the engine's wrapper runs before it gives up.
	jobBatch = 1 << 20
)

// guest is one VM and the one script that it runs.
type guest struct {
	vm    *quickjs.VM
	enter quickjs.Value

	setup   Setup
	program *compile.Program
	console *console

	calls           []Call
	inputBytes      int // of calls
	lastID, waiting int
	// misread is the hint for a script that has taken a result for its data.
	misread string
	// outcome is set once the script has ended, which may be before its calls have.
	outcome *Outcome
}

var preludeBytecode = sync.OnceValues(func() ([]byte, error) {
	vm, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	defer vm.Close()
	// The engine reads the time zone's file on first use, and keeps it for every later VM.
	if _, err := vm.Eval("new Date().getTimezoneOffset()", quickjs.EvalGlobal); err != nil {
		return nil, err
	}
	return vm.Compile(prelude, quickjs.EvalGlobal)
})

// Prepare does what the engine cannot once the worker is confined. The first run reports its failure.
func Prepare() { _, _ = preludeBytecode() }

func newGuest() (*guest, error) {
	bytecode, err := preludeBytecode()
	if err != nil {
		return nil, err
	}
	g := &guest{}
	if g.vm, err = quickjs.NewVM(); err != nil {
		return nil, err
	}
	err = errors.Join(
		g.vm.RegisterFunc("hostCall", g.call, false),
		g.vm.RegisterFunc("hostLog", g.log, false),
		g.vm.RegisterFunc("hostMisread", g.noteMisread, false),
		g.vm.RegisterFunc("hostEnd", g.end, false))
	if err == nil {
		g.enter, err = g.vm.EvalBytecodeValue(bytecode)
	}
	return g, err
}

func (g *guest) close() {
	g.enter.Free()
	_ = g.vm.Close() // it never fails
}

func (g *guest) start(program *compile.Program, setup Setup) Turn {
	g.program, g.setup = program, setup
	// A stack names no file, so the script's lines are numbered after the prelude's.
	script, err := g.vm.EvalValue(strings.Repeat("\n", preludeLines())+program.JS, quickjs.EvalGlobal)
	if refused, ok := errors.AsType[*quickjs.Error](err); ok {
		// The engine checks a little more than the compiler, such as regular expressions.
		return Turn{Outcome: &Outcome{Ending: BadSyntax, Message: catalog.Cut(refused.Message, maxMessage), At: g.locate(refused.Stack)}}
	}
	if err != nil {
		return g.broke(err)
	}
	defer script.Free()
	g.vm.SetMemoryLimit(uintptr(setup.MemoryBytes))
	// Most garbage is freed at once, by counting. Few scripts get far enough to need a search for cycles.
	g.vm.SetGCThreshold(uintptr(setup.MemoryBytes / 4))
	return g.run(string(rawjson.Of(setup.Tools)), script)
}

func preludeLines() int { return strings.Count(prelude, "\n") + 1 }

func (g *guest) resume(replies []byte) Turn { return g.run(string(replies)) }

// run enters the prelude, and goes on until the script can only wait.
func (g *guest) run(args ...any) Turn {
	settled, err := g.enter.Call(quickjs.UndefinedValue, args...)
	if count, ok := settled.(int); ok {
		g.waiting -= count
	}
	for jobs := jobBatch; jobs == jobBatch && err == nil; {
		if jobs, err = g.vm.ExecutePendingJobs(); jobs == jobBatch {
			err = nil
		}
	}
	if err != nil {
		return g.broke(err)
	}
	turn := Turn{Calls: g.calls}
	g.calls, g.inputBytes = nil, 0
	switch {
	case g.waiting > 0:
	case g.outcome != nil:
		turn.Outcome = g.outcome
	case g.full():
		turn.Outcome = &Outcome{Ending: OutOfMemory}
	default:
		turn.Outcome = &Outcome{Ending: Stuck}
	}
	return turn
}

// broke ends a run for an error that got past the prelude's own handlers.
func (g *guest) broke(err error) Turn {
	if text := err.Error(); text == "null" || strings.Contains(text, "out of memory") || g.full() {
		return Turn{Outcome: &Outcome{Ending: OutOfMemory}}
	}
	return Turn{Outcome: &Outcome{Ending: Threw, Message: catalog.Cut(err.Error(), maxMessage)}}
}

// full reports whether the VM has no room left. The engine then drops promise jobs without a word.
func (g *guest) full() bool {
	_, err := g.vm.Eval(`"`+strings.Repeat(" ", 64<<10)+`".length`, quickjs.EvalGlobal)
	return err != nil
}

func (g *guest) call(source, tool, input, fault string) int {
	g.lastID++
	g.waiting++
	call := Call{
		ID: g.lastID, Source: catalog.Cut(source, maxName), Tool: catalog.Cut(tool, maxName),
		Bytes: len(input), Fault: catalog.Cut(fault, maxName),
	}
	if tooDeep(input) {
		call.Fault = nestingFault
	} else if g.inputBytes+len(input) <= g.setup.InputBytes {
		g.inputBytes += len(input)
		call.Input = json.RawMessage(input)
	}
	g.calls = append(g.calls, call)
	return call.ID
}

func (g *guest) log(level, message string) {
	if limit := g.setup.LogBytes; len(message) > limit {
		const mark = "…"
		message = strings.ToValidUTF8(message[:max(limit-len(mark), 0)], "") + mark
	}
	g.console.write(Log{Level: level, Message: message})
}

// noteMisread logs its hint as well, since such a script often goes on with undefined and fails at nothing.
func (g *guest) noteMisread(member string) {
	g.misread = "a call resolves to {content, structuredContent?}, and the script read " + catalog.Cut(member, 64) +
		" of that; the data is in .structuredContent, or else in .content[0].text"
	g.log("warn", g.misread)
}

// end records how the script ended. text is the returned JSON, or else a message.
func (g *guest) end(ending, text, stack string, call int) {
	switch {
	case Ending(ending) != Returned:
		g.outcome = &Outcome{Ending: Ending(ending), At: g.locate(stack), Call: call}
		if name := g.program.NameAt(g.outcome.At); text == "TypeError: not a function" && name != "" {
			text += ", in the call at `" + name + "`" // the engine does not say what was called
			g.outcome.Callee = catalog.Cut(name, maxName)
		}
		g.outcome.Message = catalog.Cut(text, maxMessage)
		if g.misread != "" && g.outcome.Ending == Threw {
			g.outcome.Message += "; " + g.misread
		}
	case len(text) > g.setup.ValueBytes:
		g.outcome = &Outcome{Ending: TooLarge, Bytes: len(text)}
	case tooDeep(text):
		g.outcome = &Outcome{Ending: Threw, Message: "the returned value is not JSON that a client can read: " + nestingFault}
	default:
		g.outcome = &Outcome{Ending: Returned, Value: json.RawMessage(text)}
	}
}

const (
	maxNesting   = 256
	nestingFault = "it is nested more than 256 deep"
)

// tooDeep reports whether valid JSON is nested past what a reader is sure to take. Some lose their
// whole connection over one such message.
func tooDeep(text string) bool {
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= maxNesting; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth > maxNesting
}

var stackFrame = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<eval>:(\d+):(\d+)`) })

// locate finds the innermost frame of a stack that is in the submitted text.
func (g *guest) locate(stack string) compile.Position {
	const maxFrames = 32
	original := g.program.Locator()
	for _, frame := range stackFrame().FindAllStringSubmatch(stack, maxFrames) {
		line, _ := strconv.Atoi(frame[1])
		column, _ := strconv.Atoi(frame[2])
		if at := original(line-preludeLines(), column); at.Line > 0 {
			return at
		}
	}
	return compile.Position{}
}
