package readonly

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"kcode.invalid/kcode.git/core/internal/paths"
)

const (
	// maxScript is the longest script, in bytes, that is looked at.
	maxScript = 16 << 10
	// maxDirs is the most folders that a script may be in at one point, depending on what has failed.
	maxDirs = 8
)

// outcome holds the folders that the shell may be in after a statement. They are spelled as the shell
// has them, with links unresolved, since `cd ..` goes by that.
type outcome struct{ succeeded, failed []string }

func (o outcome) either() []string { return union(o.succeeded, o.failed) }

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (c *checker) script(source string) error {
	if len(source) > maxScript {
		return errors.New("it is longer than 16 KiB")
	}
	// Bash and the parser differ on these.
	if strings.ContainsAny(source, "\r\x00") || strings.Contains(source, "$\\\n") {
		return errors.New("it holds a carriage return, a NUL, or a line that goes on after a $")
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
	if err != nil {
		return fmt.Errorf("it cannot be parsed (%w)", err)
	}
	if len(file.Stmts) == 0 {
		return errors.New("it names no program")
	}
	if !plainComments(file, source) {
		return errors.New("it has a # that bash may not take for a comment")
	}
	_, err = c.list(file.Stmts, []string{c.Dir})
	return err
}

// plainComments reports whether each comment follows a space and ends with its line, as in bash.
func plainComments(file *syntax.File, source string) bool {
	ok := true
	syntax.Walk(file, func(node syntax.Node) bool {
		if comment, is := node.(*syntax.Comment); is {
			at := comment.Hash.Offset()
			ok = ok && (at == 0 || strings.ContainsRune(" \t\n", rune(source[at-1]))) && !strings.Contains(comment.Text, `\`)
		}
		return ok
	})
	return ok
}

func (c *checker) list(statements []*syntax.Stmt, dirs []string) (last outcome, err error) {
	last = outcome{dirs, dirs}
	for _, s := range statements {
		if last, err = c.statement(s, last.either()); err != nil {
			return outcome{}, err
		}
	}
	return last, nil
}

func (c *checker) statement(s *syntax.Stmt, dirs []string) (outcome, error) {
	if len(dirs) > maxDirs {
		return outcome{}, errors.New("it changes its folder too often")
	}
	if s.Background || s.Coprocess {
		return outcome{}, errors.New("it runs a command in the background")
	}
	for _, dir := range dirs {
		for _, r := range s.Redirs {
			if err := c.redirect(r, dir); err != nil {
				return outcome{}, err
			}
		}
	}
	after, err := c.compound(s.Cmd, dirs)
	if len(s.Redirs) > 0 {
		after.failed = union(after.failed, dirs) // a redirection that fails skips the command
	}
	if s.Negated {
		after = outcome{after.either(), after.either()}
	}
	return after, err
}

func (c *checker) compound(node syntax.Command, dirs []string) (outcome, error) {
	switch node := node.(type) {
	case *syntax.CallExpr:
		return c.call(node, dirs)
	case *syntax.BinaryCmd:
		return c.binary(node, dirs)
	case *syntax.Block:
		return c.list(node.Stmts, dirs)
	case *syntax.Subshell:
		_, err := c.list(node.Stmts, dirs)
		return outcome{dirs, dirs}, err
	case *syntax.IfClause:
		return c.conditional(node, dirs)
	}
	return outcome{}, errors.New("it uses more of the shell than pipes, lists and `if`")
}

func (c *checker) binary(node *syntax.BinaryCmd, dirs []string) (outcome, error) {
	first, err := c.statement(node.X, dirs)
	if err != nil {
		return outcome{}, err
	}
	switch node.Op {
	case syntax.AndStmt:
		second, err := c.statement(node.Y, nonEmpty(first.succeeded, dirs))
		return outcome{second.succeeded, union(first.failed, second.failed)}, err
	case syntax.OrStmt:
		second, err := c.statement(node.Y, nonEmpty(first.failed, dirs))
		return outcome{union(first.succeeded, second.succeeded), second.failed}, err
	}
	second, err := c.statement(node.Y, dirs)
	dirs = union(dirs, second.either()) // with lastpipe, the last command runs in the shell itself
	return outcome{dirs, dirs}, err
}

// nonEmpty keeps a command that is not expected to run from going unjudged.
func nonEmpty(dirs, otherwise []string) []string {
	if len(dirs) == 0 {
		return otherwise
	}
	return dirs
}

func (c *checker) conditional(node *syntax.IfClause, dirs []string) (outcome, error) {
	test, err := c.list(node.Cond, dirs)
	if err != nil {
		return outcome{}, err
	}
	then, err := c.list(node.Then, test.either())
	if err != nil {
		return outcome{}, err
	}
	dirs = union(test.either(), then.either())
	if node.Else != nil {
		otherwise, err := c.conditional(node.Else, test.either())
		if err != nil {
			return outcome{}, err
		}
		dirs = union(dirs, otherwise.either())
	}
	return outcome{dirs, dirs}, nil
}

func (c *checker) redirect(r *syntax.Redirect, dir string) error {
	if r.Hdoc != nil || r.N != nil && !slices.Contains([]string{"0", "1", "2"}, r.N.Value) {
		return errors.New("it has a here-document, or opens a descriptor")
	}
	args, err := c.expand(r.Word, dir)
	if err != nil {
		return err
	}
	if len(args) != 1 || args[0].pattern {
		return errors.New("it redirects to a file pattern")
	}
	target := args[0].text
	switch {
	case r.Op == syntax.WordHdoc:
		return nil
	case r.Op == syntax.RdrIn:
		return invocation{c, dir, "<"}.read(target)
	case r.Op == syntax.DplOut && (target == "1" || target == "2"):
		return nil
	case target == os.DevNull && slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll}, r.Op):
		return nil
	}
	return errors.New("it redirects into a file")
}

func (c *checker) call(node *syntax.CallExpr, dirs []string) (after outcome, err error) {
	for _, assign := range node.Assigns {
		if len(node.Args) == 0 || !harmlessAssignment(assign) {
			return outcome{}, errors.New("it sets a variable")
		}
	}
	name := node.Args[0].Lit()
	if name == "" {
		return outcome{}, errors.New("it takes a program's name from an expansion or from quotes")
	}
	for _, dir := range dirs {
		var args []argument
		for _, word := range node.Args[1:] {
			if name == "echo" && isTextWithNumber(word) {
				continue
			}
			expanded, err := c.expand(word, dir)
			if err != nil {
				return outcome{}, err
			}
			args = append(args, expanded...)
		}
		run := invocation{c, dir, name}
		next := dir
		if name == "cd" {
			next, err = run.cd(args)
		} else {
			err = run.check(args)
		}
		if err != nil {
			return outcome{}, err
		}
		after.succeeded = union(after.succeeded, []string{next})
		if _, err := os.Stat(next + "/."); name != "cd" || err != nil {
			after.failed = union(after.failed, []string{dir})
		}
	}
	return after, nil
}

// harmlessAssignment reports whether a variable before a command only changes how its output looks.
func harmlessAssignment(assign *syntax.Assign) bool {
	if assign.Name == nil || assign.Value == nil || assign.Index != nil || assign.Append {
		return false
	}
	value := assign.Value.Lit()
	switch assign.Name.Value {
	case "LC_ALL", "LC_COLLATE", "LANG":
		return value == "C" || value == "C.UTF-8" || value == "en_US.UTF-8"
	case "PAGER", "GIT_PAGER":
		return value == "cat"
	case "NO_COLOR":
		return value == "1"
	case "TZ":
		return value == "UTC"
	}
	return false
}

// cd returns the folder that the command leads to.
func (run invocation) cd(args []argument) (string, error) {
	if len(args) != 1 || args[0].pattern || args[0].text == "" || strings.HasPrefix(args[0].text, "-") {
		return "", errors.New("`cd` is not given exactly one folder")
	}
	target := args[0].text
	if run.getenv("CDPATH") != "" && !filepath.IsAbs(target) && !strings.HasPrefix(target, "./") {
		return "", errors.New("CDPATH may take `cd` elsewhere")
	}
	// Bash tries the name with ".." taken out, and then the name as it is.
	logical := filepath.Clean(paths.Abs(run.dir, "", target))
	for _, name := range []string{logical, target} {
		if err := run.read(name); err != nil {
			return "", err
		}
	}
	if run.resolve(logical) != run.resolve(target) {
		return "", errors.New("`cd` goes back through a link")
	}
	return logical, nil
}

// invocation is one program, run in one folder.
type invocation struct {
	*checker
	dir, name string
}

func (run invocation) check(args []argument) error {
	judge := judgeOf(run.name)
	if judge == nil {
		return unknown(run.name)
	}
	if err := run.checkProgram(); err != nil {
		return err
	}
	return judge(run, args)
}

// checkProgram refuses a name that the project, and not the system, would supply the program for.
func (run invocation) checkProgram() error {
	if slices.Contains([]string{"echo", "printf", "pwd", "true", "false", "test", "[", "type", "command"}, run.name) {
		return nil // bash has them built in
	}
	for _, dir := range filepath.SplitList(run.getenv("PATH")) {
		named := paths.Abs(run.dir, run.Home, filepath.Join(dir, run.name))
		info, err := os.Stat(named)
		if err != nil || info.IsDir() {
			continue
		}
		_, inProject := paths.Inside(run.Root, run.resolve(named))
		_, dirInProject := paths.Inside(run.Root, run.resolve(filepath.Dir(named)))
		if inProject || dirInProject {
			return fmt.Errorf("PATH leads `%s` to a program in the project", run.name)
		}
		if info.Mode()&0o001 != 0 {
			return nil // anybody may run it, so the shell looks no further
		}
	}
	return nil
}
