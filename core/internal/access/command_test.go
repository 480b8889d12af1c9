package access_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/permission"
	_ "kcode.invalid/kcode.git/core/support/seeded"
)

func TestAnAllowRuleNeedsEveryCommand(t *testing.T) {
	w := newWorld(t)
	w.Allow = w.rules("bash(git *)", "bash(echo *)", "bash(CI=1 make)", "bash(python3 *)")
	w.expect(permission.Allow, permission.Default, "bash",
		"git status && git diff", "git", `"git"   log -- a/b`, "echo 'a; touch x' # && touch x", "git log 2>&1 >/dev/null | echo",
		"echo $(git rev-parse HEAD) $HOME ${A:-b} $((1+2)) ${a[0]}", "git apply < a.patch", "git commit -F - <<'EOF'\n$(touch x)\nEOF",
		"for f in *.go; do git add $f; done", "if git diff; then echo a; fi", "(git a; { git b; }) &", "CI=1 make", "git \\\n status",
		"echo a >&2", "echo ${a:-'b'} '$(b)'", "echo <<E\na \\\n b\nE", "git diff <(echo a)", "python3 <<EOF\nprint(1)\nEOF")
	w.expect(permission.Ask, permission.Default, "bash",
		"git status && touch x", "git status\ntouch x", "git a | touch x", "echo $(touch x)", "echo \"`touch x`\"", "echo <(touch x)",
		"echo <<EOF\n$(touch x)\nEOF", "echo ${a:-$(touch x)}", "echo ${a:$(touch x)}", "echo ${a/b/$(touch x)}", "case $(touch x) in a) echo;; esac",
		"echo > x", "echo >> x", "echo &> x", "echo >& x", "echo <> x", "{ echo; } > x", "echo > $A", "> x", "echo {PATH}>/dev/null",
		"gitk", "./git a", "/tmp/git a", "'git a' b", "$GIT a", "git$A b", "sudo git a", "PAGER=x git log", "PATH=.; git a", "export PATH=.; git a",
		"for PATH in .; do git a; done", "echo ${PATH:=.}", "echo $((a))", "echo ${a@P}", "echo ${!a}", "echo ${a[b]}", "[[ a -eq 1 ]] && echo",
		"git() { echo; }", "coproc git a", "echo < /dev/tcp/a.test/1", "echo 'a", "echo a\r#; touch x", "CI=1 make install", "", "# nothing")
}

func TestADenyRuleNeedsOneCommand(t *testing.T) {
	w := newWorld(t)
	w.Allow, w.Deny = w.rules("bash"), w.rules("bash(rm *)", "bash(git push*)", "fs_read(.env)", "fs_edit(go.sum)")
	w.expect(permission.Deny, permission.Bypass, "bash",
		"true && rm a", "rm", "/bin/rm a", `\rm a`, `r""m a`, "$'rm' a", "A=1 rm a", "$HOME/bin/rm a", "f() { rm a; }", "echo $(rm a)", "time rm a",
		"sudo -u root rm a", "env -i A=1 rm a", "env -S 'rm a'", "ls | xargs rm", "xargs -I {} rm {}", "timeout -s KILL 1.5s nice -n 5 rm a", "timeout $T rm a",
		"command rm a", "exec rm a", "flock a.lock rm a", "flock a.lock -c 'rm a'", `find . -exec rm {} \;`, "find . -exec ls {} + -execdir rm {} +",
		"bash -c 'rm a'", "sh -ec \"cd b; sudo rm $A\"", "bash -o pipefail -c 'rm a'", "eval 'rm a'", "trap 'rm a' EXIT", "bash <<EOF\nrm a\nEOF", "sh <<< 'rm a'",
		"git -C sub -c a=b push", "/usr/bin/git push", "rm a\nif (", "cat < .env", "echo >> go.sum", "bash -c 'echo > go.sum'",
		"echo 'rm a' | sh", "true && echo -e 'ls\\nrm a' | sudo bash", "printf '%s\\n' 'rm a' | sh -s", "cat <<EOF | bash\nrm a\nEOF", "echo rm a | sh | cat")
	w.expect(permission.Allow, permission.Bypass, "bash",
		"echo rm a", "rmdir a", "git rm a", "sudo git rm a", "command -v rm", "git commit -m 'rm a; git push'", "cat <<EOF\nrm a\nEOF",
		"echo .env >> .gitignore", "$HOME/bin/tool", "[ -f a ]", "bash script.sh", "env A=$B make", "xargs -n1 grep $A", "sudo -u $USER ls", "cat < go.sum",
		"echo 'rm a' | cat", "echo \"it's\" | bash script.sh", "echo ls | sh")
	w.expect(permission.Ask, permission.Bypass, "bash", "$A a", "$(echo rm) a", "{rm,a}", "/bin/r? a", `$'\x72m' a`, `eval "$A"`, `bash -c "$A"`, "ls (", "sudo $A")
}

func TestADenyRuleSeesTheTextThatReachesAShell(t *testing.T) {
	w := newWorld(t)
	w.Deny = w.rules("bash(rm *)")
	w.expect(permission.Deny, permission.Bypass, "bash",
		"source <(echo 'rm a.txt')", ". <(printf 'rm a')", "bash <(echo rm a.txt)", "sudo sh -e <(cat <<E\nrm a\nE\n)", "bash < <(echo rm a)",
		"source /dev/stdin <<< 'rm a'", "echo rm a | . /proc/self/fd/0", "builtin source -- <(/bin/echo rm a)", "bash --rcfile <(echo rm a) -i",
		"echo rm a > >(sh)", "echo rm a | tee >(bash)", "cat <(echo rm a) | sh", "echo rm a | cat | sh", "{ echo ls; echo rm a; } | sh",
		"echo rm a | (cd b && sh)", "{ sh; } <<< 'rm a'", "echo rm a | bash -c sh", "exec 3<<< 'rm a'; sh <&3", "bash -c '. $1' _ <(echo rm a)",
		"source <(echo 'source <(echo rm a)')", "diff <(rm a) b", "tee >(rm a)")
	w.expect(permission.Allow, permission.Bypass, "bash",
		"diff <(echo rm a) b", "source <(kubectl completion bash)", "source env.sh <<< 'rm a'", "bash a.sh <(echo rm a)",
		"echo 'rm (is denied)'; curl a | sh", "if a; then echo \"it's\"; curl a | sh; fi", "sh -c ls | echo rm a", `source "$HOME/env"`)
	w.expect(permission.Ask, permission.Bypass, "bash", `source <(echo "$A")`, strings.Repeat("sh|", 20_000)+"sh")
}

func TestWithoutDenyRulesBypassAndAWholeToolRuleTakeAnything(t *testing.T) {
	w := newWorld(t)
	w.expect(permission.Allow, permission.Bypass, "bash", "$A", "ls (")
	w.Allow = w.rules("bash")
	w.expect(permission.Allow, permission.Default, "bash", "$A > x", "ls (")
}

func TestHugeCommandsAreNeverAllowedUnread(t *testing.T) {
	w := newWorld(t)
	w.Allow, w.Deny = w.rules("bash(*)"), w.rules("bash(rm *)")
	w.expect(permission.Ask, permission.Default, "bash",
		strings.Repeat("echo $(", 20_000), strings.Repeat("a", 1<<20+1), strings.Repeat("sudo -a ", 20)+strings.Repeat("x", 50_000), strings.Repeat("eval ", 500)+"ls")
	w.expect(permission.Allow, permission.Default, "bash", strings.Repeat("echo a\n", 2000))
}

func TestRulesCopiedFromOtherAgentsDoNotFailUnnoticed(t *testing.T) {
	w := newWorld(t)
	w.Deny = w.rules("Bash(git push:*)")
	w.expect(permission.Deny, permission.Bypass, "bash", "git push", "git push -f")
	w.expect(permission.Allow, permission.Bypass, "bash", "git pull")
	for rule, fix := range map[string]string{
		"Read(.env)": `"fs_read"`, "Write": `"fs_write"`, "mcp__github": `"github.*"`, "mcp__github__merge": `"github.merge"`,
		"web_fetch(domain:example.com)": `"web_fetch(example.com)"`,
	} {
		if _, err := access.ParseRules([]string{rule}); err == nil || !strings.HasSuffix(err.Error(), fix) {
			t.Errorf("%s: %v", rule, err)
		}
	}
}

func TestACommandIsFoundInAnyNesting(t *testing.T) {
	w := newWorld(t)
	allowing, denying := access.Engine{Allow: w.rules("bash(echo *)")}, access.Engine{Deny: w.rules("bash(touch *)")}
	forms := []string{"echo a; @", "@ && echo a", "echo a | @", "echo $( @ )", `echo "$( @ )"`, "( @ )", "{ @; }", "echo <( @ )",
		"if @; then echo; fi", "while echo; do @; done", "echo ${a:-$( @ )}", "echo <<< $( @ )", "case a in a) @;; esac"}
	rapid.Check(t, func(t *rapid.T) {
		script := "@"
		for _, form := range rapid.SliceOfN(rapid.SampledFrom(forms), 0, 6).Draw(t, "forms") {
			script = strings.Replace(script, "@", form, 1)
		}
		good, bad := w.call("bash", strings.Replace(script, "@", "echo x", 1)), w.call("bash", strings.Replace(script, "@", "touch x", 1))
		got := [...]permission.Outcome{allowing.Judge(permission.Default, good, false).Outcome, allowing.Judge(permission.Default, bad, false).Outcome,
			denying.Judge(permission.Bypass, good, false).Outcome, denying.Judge(permission.Bypass, bad, false).Outcome}
		if got != [...]permission.Outcome{permission.Allow, permission.Ask, permission.Allow, permission.Deny} {
			t.Fatalf("%s: %v", script, got)
		}
	})
}

func FuzzSuggestionsSuffice(f *testing.F) {
	for _, seed := range []string{"a 'b' $(c) | d", "sudo -u x bash -c 'a *'", "a <<E\n$b\nE", `find -exec a \;`, "a=1 b ${c:1} >&2"} {
		f.Add(seed)
	}
	w := newWorld(f)
	f.Fuzz(func(t *testing.T, command string) {
		call := w.call("bash", command)
		decision := access.Engine{KeyFiles: []string{"/keys"}}.Judge(permission.Default, call, false)
		rules, err := access.ParseRules(decision.Rules)
		if err != nil || decision.Outcome == permission.Allow || rules != nil && !rules.Covers(call) {
			t.Fatalf("%q: %+v, %v", command, decision, err)
		}
	})
}

func TestARedirectionIsFollowedPastCd(t *testing.T) {
	w := newWorld(t)
	w.Deny = w.rules("fs_edit(src/gen/**)")
	w.expect(permission.Deny, permission.Bypass, "bash", "cd src && echo > gen/a", "cd src; cd gen; echo > a", "(cd docs; ls); pushd src/gen; echo > a", "cd $HOME/project/src && echo > gen/a")
	w.expect(permission.Allow, permission.Bypass, "bash", "cd src && echo > a", "cd src/gen && ls")
}

func TestSeveralRulesInOneStringAreRefused(t *testing.T) {
	for _, rule := range []string{"bash(rm *), bash(sudo *)", "Bash(rm:*) Read(.env)", "fs_read(a),fs_read(b)"} {
		if _, err := access.ParseRules([]string{rule}); err == nil || !strings.Contains(err.Error(), "several rules") {
			t.Errorf("%s: %v", rule, err)
		}
	}
	newWorld(t).rules("bash(echo $(a) bash(b))", "fs_read(app/(auth)/(x)/**)")
}
