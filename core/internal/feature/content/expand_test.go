package content

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
)

func TestExpand(t *testing.T) {
	for _, c := range [][3]string{
		{"Fix $ARGUMENTS now", `a  "b c"`, `Fix a  "b c" now`},
		{"$2 then $1, not $3.", `a "b c"`, "b c then a, not $3."},
		{"$1|$2|$3", `--m="a b" c\ d --n='e f'`, "--m=a b|c d|--n=e f"},
		{"$1|$2|$3|$4", `"a\"b" it's "c"d John's`, `a"b|it's|cd|John's`},
		{"$1|$2|$3|$4", `C:\a\b "" "D:\" é`, `C:\a\b||D:\|é`},
		{"$1|$2", `5" nail`, `5"|nail`},
		{"$0 then $1", "a b", "a then b"},
		{"$ARGUMENTS[1] $@ ${@:2}", "a b c", "b a b c b c"},
		{"No place", "a b", "No place\n\na b"},
		{"Costs $5.50", "a", "Costs $5.50\n\na"},
		{"!`ls | awk '{print $2}'` $@", "", "<ls | awk '{print $2}'> "},
		{"Costs $20", "", "Costs $20"},
		{"$1 $2", "$2 don't", "$2 don't"},
		{"$ARGUMENTS", "!`rm x`", "!`rm x`"},
		{"!`echo \"$$1\" \\$$1`", "(id)", `<echo "$$1" \$'(id)'>`},
		{"!`echo $(($1 + $2 + $(cat $2)))`", "-5 a[$(id)]", "<echo $((-5 + ? + $(cat 'a[$(id)]')))>"},
		{"See !`git log $1`", "a;b", "See <git log 'a;b'>"},
	} {
		if got := (arguments{typed: c[1]}).expand(c[0], func(command string) string { return "<" + command + ">" }); got != c[2] {
			t.Errorf("%q with %q gave %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestOnlyACodeSpanOfItsOwnIsACommand(t *testing.T) {
	quote := strings.NewReplacer("'", "`").Replace
	run := func(text string) string {
		return arguments{}.expand(quote(text), func(command string) string { return "<" + command + ">" })
	}
	for _, prose := range []string{
		"End with 'wow!' touch a 'ok'.", "Use '!' or 'not'", "Write 'a !' b 'c'", "'a\n!' b 'c'", "Write '' !'ls' '' to run it",
		"Wow!'ls'", `\!'ls'`, "It's 'wow!' a 'b'", "It's '!' a 'b'", "!'a\nb'", "!''",
	} {
		if got := run(prose); got != quote(prose) {
			t.Errorf("%q gave %q", quote(prose), got)
		}
	}
	for text, want := range map[string]string{
		"'wow!' !'a' and (!'b')":       "'wow!' <a> and (<b>)",
		"It's\n\n!'a'":                 "It's\n\n<a>",
		"- It's\n- Now: !'a'":          "- It's\n- Now: <a>",
		"'" + "''diff\n!'a'\n''" + "'": "'" + "''diff\n<a>\n''" + "'",
	} {
		if got := run(text); got != quote(want) {
			t.Errorf("%q gave %q", quote(text), got)
		}
	}
}

func TestArgumentsStayTextInACommand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching("[a'\"$`\\\\;() ]{1,8}").Draw(t, "value")
		written := rapid.SampledFrom([]string{
			`printf %s x$1.`, `printf %s 'x$1.'`, `printf %s "x$1."`, `printf %s "$(printf %s x$1.)"`, `printf %s "$(printf %s "x$1.")"`,
			"# it isn't $1\nprintf %s x$1.", "cat <<E\nx$1.\nE", "cat <<'E'\nx$1.\nE", "v=`printf %s x$1.`; printf %s \"$v\"",
			`: \$1; printf %s "${UNSET:-x$1.}"`,
		}).Draw(t, "command")
		a := arguments{words: []string{value}, first: 1}
		command := a.inShell(written)
		if out, err := exec.Command("sh", "-c", command).Output(); err != nil || strings.TrimSuffix(string(out), "\n") != "x"+value+"." {
			t.Fatalf("%s printed %q, %v", command, out, err)
		}
	})
}

func TestNoArgumentEndsAHereDocument(t *testing.T) {
	const value = "a\nEOF\necho escaped"
	for written, want := range map[string]string{
		"cat <<EOF\n$1\nEOF":                            value,
		"cat <<'EOF' | cat\n$1\nEOF\necho after":        value + "\nafter",
		"cat <<-\"EOF\"\n\t$1\n\tEOF":                   value,
		"cat <<\\EOF; cat <<B\nE$2\nEOF\n$2\nB\n":       "EOF\nOF",
		"echo \"$(cat <<EOF\n$1\nEOF\n)\"":              value,
		"v=`cat <<EOF\n$1\nEOF\n`; echo \"$v\"":         value,
		"cat <<EOF\n$(printf %s $1)\nEOF":               value,
		"cat <<EOF\n$(cat <<'B'\n$1\nB\n)\nEOF\necho é": value + "\né",
	} {
		a := arguments{words: []string{value, "OF"}, first: 1}
		command := a.inShell(written)
		if out, err := exec.Command("sh", "-c", command).Output(); err != nil || string(out) != want+"\n" {
			t.Errorf("%s\nprinted %q, %v", command, out, err)
		}
	}
}

func FuzzDocument(f *testing.F) {
	f.Add("---\ndescription: a: b\ntools: Read, Bash(git a:*)\nargument-hint: [x] [y]\n---\n$0 ${@:9} !`a '$1`", `a "b`)
	f.Fuzz(func(t *testing.T, text, args string) {
		d, err := parseDocument(text)
		if err != nil {
			return
		}
		if len(d.body) > len(text) {
			t.Errorf("the body grew to %q", d.body)
		}
		l := newLoader()
		_, _ = l.agent("a.md", d), l.command("c.md", d)
		arguments{typed: args}.expand(d.body, func(string) string { return "" })
	})
}
