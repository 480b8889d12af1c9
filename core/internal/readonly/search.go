package readonly

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/ignore"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/core/support/wildcard"
)

// searched returns the operands of a search that are files: all of them if an option gave the pattern.
func searched(line *commandLine, patternOptions string) ([]argument, error) {
	if line.has(patternOptions) || len(line.operands) == 0 {
		return line.operands, nil
	}
	if pattern := line.operands[0]; len(pattern.matches) > 0 {
		return nil, fmt.Errorf("%s needs quotes, as the shell would expand it", pattern.text)
	}
	return line.operands[1:], nil
}

func (run invocation) grep(args []argument) error {
	line, err := options{
		flags: `-a -b -c -E -F -G -h -H -i -I -l -L -n -o -P -q -r -R -s -v -w -x -z --color= --colour= --count --extended-regexp
			--files-with-matches --files-without-match --fixed-strings --ignore-case --invert-match --line-buffered --line-number
			--line-regexp --no-filename --no-messages --null --only-matching --perl-regexp --quiet --recursive --text --with-filename
			--word-regexp --context=`,
		values:  "-A -B -C -e -m --after-context --before-context --binary-files --exclude --exclude-dir --include --max-count --regexp",
		numbers: true,
	}.parse(run.name, args)
	if err != nil {
		return err
	}
	if run.getenv("GREP_OPTIONS") != "" && !strings.HasPrefix(run.getenv("GREP_OPTIONS"), "--color") {
		return errors.New("GREP_OPTIONS may change what grep reads")
	}
	if slices.Contains(line.valuesOf("--context"), "") { // GNU's takes the next word for its value, and BSD's does not
		return unknown(run.name, "--context")
	}
	files, err := searched(line, "-e --regexp")
	if err != nil {
		return err
	}
	if !line.has("-r -R --recursive") {
		return each(run.files(files, line), run.read)
	}
	return run.allBelow(run.files(orHere(files), line), walk{content: true, follow: line.has("-R"), skip: grepSkips(line)})
}

// grepSkips returns what tells the entries that grep's --include and --exclude are sure to leave out.
func grepSkips(line *commandLine) func(path, shown string, isDir bool) bool {
	includes, excludes := line.valuesOf("--include"), line.valuesOf("--exclude")
	first := slices.IndexFunc(line.given, func(o option) bool { return o.name == "--include" || o.name == "--exclude" })
	onlyIncluded := first >= 0 && line.given[first].name == "--include"
	excludedDirs := line.valuesOf("--exclude-dir")
	return func(path, shown string, isDir bool) bool {
		name := filepath.Base(path)
		if isDir {
			return surelyMatches(excludedDirs, name)
		}
		if mayMatch(includes, name) || mayMatch(includes, shown) { // BSD's grep tries the whole path too
			return false
		}
		return onlyIncluded || surelyMatches(excludes, name)
	}
}

const specialInPatterns = `?[]{}\`

func surelyMatches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return !strings.ContainsAny(pattern, specialInPatterns) && wildcard.Match(pattern, name)
	})
}

// mayMatch takes all of a pattern between its first and its last special character to match anything.
func mayMatch(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if first := strings.IndexAny(pattern, specialInPatterns); first >= 0 {
			pattern = pattern[:first] + "*" + pattern[strings.LastIndexAny(pattern, specialInPatterns)+1:]
		}
		return wildcard.Match(strings.ToLower(pattern), strings.ToLower(name))
	})
}

func (run invocation) ripgrep(args []argument) error {
	line, err := options{
		flags: `-0 -a -b -c -F -H -i -I -l -n -N -o -p -P -q -s -S -u -U -v -w -x -. --case-sensitive --column --count --count-matches
			--files --files-with-matches --files-without-match --fixed-strings --heading --hidden --ignore-case --invert-match --json
			--line-number --line-regexp --max-columns-preview --multiline --multiline-dotall --no-config --no-filename --no-heading
			--no-ignore --no-ignore-vcs --no-line-number --no-messages --null --only-matching --pcre2 --pretty --quiet --smart-case
			--stats --text --trim --type-list --version --vimgrep --with-filename --word-regexp`,
		values: `-A -B -C -d -e -g -j -m -M -r -t -T --after-context --before-context --color --context --glob --iglob --max-columns
			--max-count --max-depth --max-filesize --regexp --replace --sort --sortr --threads --type --type-not`,
	}.parse(run.name, args)
	if err != nil {
		return err
	}
	files, err := searched(line, "-e --regexp --files")
	if err != nil {
		return err
	}
	return each(orHere(files), func(name string) error {
		filter := newRipgrepFilter(run, line, name)
		w := walk{content: !line.has("--files"), enter: filter.readExceptions, skip: filter.skips}
		if run.getenv("RIPGREP_CONFIG_PATH") != "" && !line.has("--no-config") {
			w.follow, w.skip = true, nil // as the user's file may say
		}
		return run.below(name, w)
	})
}

// ripgrepFilter tells the entries that rg is sure to pass over: hidden ones and those that git ignores,
// unless anything might bring them back.
type ripgrepFilter struct {
	skipsHidden bool
	// ignored is nil if git's rules may not apply.
	ignored *ignore.Cache
	// exceptions are patterns for the names that an option or a "!" line asks for.
	exceptions []string
	// types are patterns for the files that --type asks for, even if they are hidden.
	types []string
	// consults is [Place.Consults].
	consults func(path string)
}

func newRipgrepFilter(run invocation, line *commandLine, start string) *ripgrepFilter {
	f := &ripgrepFilter{skipsHidden: !line.has("-. --hidden") && len(line.valuesOf("-u")) < 2, consults: run.Consults}
	dir := run.resolve(start)
	_, inProject := paths.Inside(run.Root, dir)
	// Outside a repository rg does not read .gitignore, and it searches an ignored folder that is named.
	rules := ignore.NewCache(run.Root, run.Environ)
	if !line.has("-u --no-ignore --no-ignore-vcs") && inProject && isDir(ignore.GitDir(run.Root)) && !rules.Ignored(dir, true) {
		f.ignored = rules
	}
	for _, glob := range line.valuesOf("-g --glob --iglob") {
		if !strings.HasPrefix(glob, "!") {
			f.exceptions = append(f.exceptions, namePatterns(glob)...)
		}
	}
	for _, name := range line.valuesOf("-t --type") {
		f.types = append(f.types, typePatterns(name)...)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		f.readExceptions(filepath.Dir(dir))
	}
	return f
}

// namePatterns returns patterns that match the last name of each path that a glob matches.
func namePatterns(glob string) []string {
	glob = strings.TrimRight(glob, "/ \t\r\n")
	if open := strings.Index(glob, "{"); open >= 0 && strings.Contains(glob[open:], "/") {
		return []string{"*"}
	}
	last := glob[strings.LastIndex(glob, "/")+1:]
	if start, list, ok := strings.Cut(last, "{"); ok && strings.IndexAny(list, `{}[\`) == len(list)-1 && strings.HasSuffix(list, "}") {
		var patterns []string
		for choice := range strings.SplitSeq(strings.TrimSuffix(list, "}"), ",") {
			patterns = append(patterns, start+choice)
		}
		return patterns
	}
	return []string{last}
}

// typePatterns returns patterns that cover the files of one of rg's types.
func typePatterns(name string) []string {
	switch name {
	case "go", "java", "css", "html", "lua", "sql", "swift":
		return []string{"*." + name + "*", "*.jsp*", "*.properties", "*.scss", "*.htm", "*.ejs", "*.psql"}
	case "py", "python":
		return []string{"*.py*"}
	case "rust":
		return []string{"*.rs"}
	case "js", "ts", "typescript":
		return []string{"*js", "*.jsx", "*.vue", "*ts", "*.tsx"}
	}
	return []string{"*"}
}

func (f *ripgrepFilter) readExceptions(dir string) {
	for _, name := range []string{".gitignore", ".ignore", ".rgignore", ".git", ".git/info/exclude"} { // a .git file says where the last is
		file := filepath.Join(dir, name)
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if f.consults != nil {
			f.consults(file)
		}
		text, err := textfile.Read(file, 1<<20)
		if err != nil {
			f.exceptions = append(f.exceptions, "*")
		}
		for line := range strings.Lines(string(text)) {
			if glob, ok := strings.CutPrefix(line, "!"); ok {
				f.exceptions = append(f.exceptions, namePatterns(glob)...)
			}
		}
	}
}

func (f *ripgrepFilter) skips(path, _ string, isDir bool) bool {
	name := filepath.Base(path)
	if mayMatch(f.exceptions, name) {
		return false
	}
	if f.skipsHidden && name[0] == '.' && (isDir || !mayMatch(f.types, name)) {
		return true
	}
	inGit := strings.Contains(filepath.ToSlash(path)+"/", "/.git/") // which to rg is only one more hidden folder
	return f.ignored != nil && !inGit && f.ignored.Ignored(path, isDir)
}
