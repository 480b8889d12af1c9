package readonly

import (
	"fmt"
	"slices"
	"strings"
)

func (run invocation) find(args []argument) error {
	start := slices.IndexFunc(args, func(arg argument) bool { return startsExpression(arg.text) })
	if start < 0 {
		start = len(args)
	}
	for _, arg := range args[:start] {
		if slices.ContainsFunc(arg.matches, startsExpression) {
			return fmt.Errorf("%s matches a file whose name `find` would take for an option", arg.text)
		}
	}
	depth, err := run.findExpression(args[start:])
	if err != nil {
		return err
	}
	return run.allBelow(orHere(args[:start]), walk{depth: depth})
}

func startsExpression(word string) bool { return word == "" || strings.ContainsAny(word[:1], "-(!),") }

// findExpression returns the depth that an expression limits the search to, or 0.
func (run invocation) findExpression(args []argument) (depth int, err error) {
	const (
		alone     = "( ) ! -a -and -o -or -not -print -print0 -ls -prune -quit -empty -true -false -xdev -executable -readable -writable"
		withValue = `-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -type -size -perm -user -group
			-links -maxdepth -mindepth -mtime -mmin -ctime -cmin -atime -amin -newermt -newer -printf`
	)
	for _, arg := range args {
		if len(arg.matches) > 0 {
			return 0, fmt.Errorf("%s needs quotes, as the shell would expand it", arg.text)
		}
	}
	for i := 0; i < len(args); i++ {
		word := args[i].text
		if listed(alone, word) {
			continue
		}
		i++
		if !listed(withValue, word) || i == len(args) {
			return 0, unknown(run.name, word)
		}
		switch word {
		case "-maxdepth":
			depth = depthOf(args[i].text)
		case "-newer":
			if err := run.look(args[i].text); err != nil {
				return 0, err
			}
		}
	}
	return depth, nil
}
