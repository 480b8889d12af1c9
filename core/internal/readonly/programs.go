package readonly

import (
	"fmt"
	"strings"
)

// judge returns nil if a program only reads what it may when it is given args.
type judge func(run invocation, args []argument) error

// judgeOf is the list of programs. It returns nil for one that is not on it.
//
// An option is listed only if GNU's program and BSD's agree on whether it takes a value, or one of them
// rejects it. Programs that a version manager stands in for, such as node and go, are left out even with
// --version, since a file in the project chooses what those run.
func judgeOf(name string) judge {
	switch name {
	case "git":
		return invocation.git
	case "grep", "egrep", "fgrep":
		return invocation.grep
	case "rg":
		return invocation.ripgrep
	case "find":
		return invocation.find
	case "sed":
		return invocation.sed
	case "awk":
		return invocation.awk
	case "jq":
		return invocation.jq
	case "printf":
		return invocation.printf
	case "test", "[":
		return invocation.test
	case "ls":
		return invocation.ls
	case "tree":
		return invocation.tree
	case "du":
		return invocation.du
	case "diff":
		return invocation.diff
	case "date":
		return invocation.date
	case "command":
		return invocation.command
	case "echo", "true", "false", "basename", "dirname", "tr", "seq":
		// They open no file, whatever they are given. The shell has listed the folders of any patterns.
		return func(invocation, []argument) error { return nil }
	}
	if o, ok := readerOptions(name); ok {
		return withOperands(o, invocation.read, -1)
	}
	return otherJudge(name)
}

// readerOptions lists the programs that read each operand.
func readerOptions(name string) (options, bool) {
	switch name {
	case "cat":
		return options{flags: "-A -b -e -E -n -s -t -T -v --number --number-nonblank --show-all --squeeze-blank"}, true
	case "head", "tail":
		return options{flags: "-q -v -r --quiet --verbose", values: "-n -c --lines --bytes", numbers: true}, true
	case "wc":
		return options{flags: "-c -l -L -m -w --bytes --chars --lines --words --max-line-length"}, true
	case "nl":
		return options{values: "-b -n -s -v -w"}, true
	case "cut":
		return options{flags: "-s --complement", values: "-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter"}, true
	case "sort":
		return options{
			flags: `-b -c -d -f -g -h -i -M -n -r -s -u -V -z --reverse --unique --stable --ignore-case --numeric-sort
				--human-numeric-sort --version-sort`,
			values: "-k -t --key --field-separator",
		}, true
	case "comm":
		return options{flags: "-1 -2 -3"}, true
	case "cmp":
		return options{flags: "-b -l -s --silent --quiet"}, true
	case "paste":
		return options{flags: "-s", values: "-d"}, true
	case "column":
		return options{flags: "-t -x", values: "-c -s"}, true
	case "fold":
		return options{flags: "-b -s", values: "-w"}, true
	case "expand":
		return options{values: "-t"}, true
	case "od":
		return options{flags: "-a -b -c -d -o -v -x", values: "-A -j -N -t"}, true
	case "hexdump":
		return options{flags: "-b -c -C -d -o -v -x", values: "-n -s"}, true
	case "file":
		return options{flags: "-b -i -I -L --brief --mime --mime-type --mime-encoding"}, true
	case "shasum":
		return options{flags: "-b", values: "-a"}, true
	case "tac", "rev", "cksum", "md5", "md5sum", "sha1sum", "sha256sum", "sha512sum":
		return options{}, true
	}
	return options{}, false
}

func otherJudge(name string) judge {
	const anyNumber = -1
	isName := func(run invocation, name string) error {
		if strings.Contains(name, "/") {
			return run.look(name)
		}
		return nil
	}
	switch name {
	case "uniq": // a second operand is written to, here and in the next two
		return withOperands(options{flags: "-c -d -i -u --count --repeated --unique", values: "-f -s"}, invocation.read, 1)
	case "xxd":
		return withOperands(options{flags: "-p", values: "-c -g -l -s", apart: true}, invocation.read, 1)
	case "base64":
		return withOperands(options{flags: "-d -D --decode"}, invocation.read, 1)
	case "stat": // BSD's -f takes a format, which passes as the name of a file
		return withOperands(options{flags: "-f -L", values: "-c --format --printf"}, invocation.look, anyNumber)
	case "readlink", "realpath":
		return withOperands(options{flags: "-e -f -m -n -q"}, invocation.look, anyNumber)
	case "df":
		return withOperands(options{flags: "-h -H -i -k -m -P"}, invocation.look, anyNumber)
	case "which", "type":
		return withOperands(options{flags: "-a -p -t"}, isName, anyNumber)
	case "pwd":
		return withOperands(options{flags: "-L -P"}, nil, 0)
	case "uname":
		return withOperands(options{flags: "-a -m -n -o -p -r -s -v"}, nil, 0)
	case "id":
		return withOperands(options{flags: "-g -G -n -u"}, nil, 0)
	case "whoami", "hostname", "nproc", "sw_vers":
		return withOperands(options{}, nil, 0)
	}
	return nil
}

// withOperands returns the judge of a program that takes at most limit operands, or any number if that is negative.
func withOperands(o options, operand func(invocation, string) error, limit int) judge {
	return func(run invocation, args []argument) error {
		line, err := o.parse(run.name, args)
		if err != nil {
			return err
		}
		count := len(line.late)
		for _, arg := range line.operands {
			count += max(1, len(arg.matches))
		}
		if limit >= 0 && count > limit {
			return fmt.Errorf("`%s` may change something when it is given so many arguments", run.name)
		}
		return each(run.files(line.operands, line), func(name string) error { return operand(run, name) })
	}
}

func (run invocation) ls(args []argument) error {
	line, err := options{flags: `-1 -a -A -b -B -c -C -d -f -F -g -G -h -i -k -l -m -n -o -p -q -r -R -s -S -t -u -U -v -x -X -@
		--all --almost-all --classify --color= --directory --full-time --group-directories-first --human-readable --recursive
		--reverse --sort= --time-style=`}.parse(run.name, args)
	if err != nil {
		return err
	}
	operands := run.files(orHere(line.operands), line)
	if line.has("-R --recursive") {
		return run.allBelow(operands, walk{})
	}
	return each(operands, run.look)
}

func (run invocation) tree(args []argument) error {
	line, err := options{
		flags:  "-a -C -d -D -f -F -h -i -n -p -s -t --dirsfirst --du --gitignore --noreport --prune",
		values: "-I -L -P --charset --filelimit",
		apart:  true,
	}.parse(run.name, args)
	if err != nil {
		return err
	}
	var w walk
	if depths := line.valuesOf("-L"); len(depths) == 1 && !line.has("--du") {
		w.depth = depthOf(depths[0])
	}
	return run.allBelow(orHere(line.operands), w)
}

// depthOf returns a small number as it is, and otherwise the depth that means no limit.
func depthOf(text string) int {
	if len(text) == 1 && isNumber(text) {
		return int(text[0] - '0')
	}
	return 0
}

func (run invocation) du(args []argument) error {
	line, err := options{flags: "-a -c -h -k -m -s -x --apparent-size --summarize", values: "-d --max-depth"}.parse(run.name, args)
	if err != nil {
		return err
	}
	return run.allBelow(run.files(orHere(line.operands), line), walk{})
}

func (run invocation) diff(args []argument) error {
	line, err := options{
		flags:  "-a -b -B -i -N -p -q -r -s -u -w -y --brief --color= --recursive --side-by-side --strip-trailing-cr --unified=",
		values: "-U -W -x --exclude",
	}.parse(run.name, args)
	if err != nil {
		return err
	}
	return run.allBelow(run.files(line.operands, line), walk{content: true, follow: true})
}

func (run invocation) date(args []argument) error {
	line, err := options{flags: "-u -R -I= --utc --iso-8601="}.parse(run.name, args)
	if err != nil {
		return err
	}
	for _, arg := range line.operands {
		if !strings.HasPrefix(arg.text, "+") { // any other sets the clock
			return unknown(run.name, arg.text)
		}
	}
	return nil
}

func (run invocation) command(args []argument) error {
	if len(args) == 0 || args[0].text != "-v" {
		return unknown(run.name)
	}
	return otherJudge("which")(run, args[1:])
}
