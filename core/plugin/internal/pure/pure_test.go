package pure

import (
	"context"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	_ "kcode.invalid/kcode.git/core/support/seeded"
)

func call(name, args string) string {
	entry, err := Table().Find(abi.Kcode, name)
	if err != nil {
		return err.Error()
	}
	result, err := entry.Call(bind.Call{Context: context.Background()}, []byte(args))
	if err != nil {
		return "error: " + err.Error()
	}
	return string(result)
}

func TestKnownAnswers(t *testing.T) {
	for _, c := range []struct{ name, args, want string }{
		{"base64.encode", `[{"$bytes":"+/8="}]`, `"+/8="`},
		{"base64.encode", `[{"$bytes":"+/8="}, true]`, `"-_8"`},
		{"base64.decode", `["-_8"]`, `{"$bytes":"+/8="}`},
		{"base64.decode", `["aMOp\r\nbGxv\n"]`, `"héllo"`},
		{"base64.decode", `["a b"]`, "error: base64.decode: illegal base64 data at input byte 1"},
		{"url.escape", `["a b/é&+"]`, `"a%20b%2F%C3%A9%26%2B"`},
		{"url.unescape", `["a+b%2F"]`, `"a+b/"`},
		{"url.query", `[{"q":"a b","n":1,"tag":["x","y"],"all":true,"none":{}}]`, `"all=true&n=1&q=a%20b&tag=x&tag=y"`},
		{"url.query", `[{"q":{"a":1}}]`, "error: url.query: q must be a string, a number, true or false, or a list of those"},
		{"hash", `["SHA-256","abc"]`, `"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"`},
		{"hash", `["md5","","base64"]`, `"1B2M2Y8AsgTpgAmY7PhCfg=="`},
		{"hash", `["sha1","abc"]`, `"a9993e364706816aba3e25717850c26c9cd0d89d"`},
		{"hash", `["crc","abc"]`, `error: hash: the algorithm is "crc"; use md5, sha1, sha256, sha384 or sha512`},
		// RFC 4231, test case 2.
		{"hmac", `["sha256","Jefe","what do ya want for nothing?"]`, `"5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"`},
		{"regex.find", `["(?P<key>[A-Z]+)-(\\d+)(x)?","é PAY-12"]`, `{"text":"PAY-12","from":4,"to":9,"groups":["PAY","12",""],"named":{"key":"PAY"}}`},
		{"regex.find", `["x","abc"]`, "null"},
		{"regex.find_all", `["x","abc"]`, "[]"},
		{"regex.find_all", `["\\b.","a b"]`, `[{"text":"a","from":1,"to":1,"groups":[],"named":{}},` +
			`{"text":" ","from":2,"to":2,"groups":[],"named":{}},{"text":"b","from":3,"to":3,"groups":[],"named":{}}]`},
		{"regex.replace", `["(\\w+)@(\\w+)","a@b c@d","${2}$$${1}"]`, `"b$a d$c"`},
		{"regex.escape", `["a.b*"]`, `"a\\.b\\*"`},
		{"regex.find", `["(a+)+$","` + strings.Repeat("a", 5000) + `!"]`, "null"},
	} {
		if got := call(c.name, c.args); got != c.want {
			t.Errorf("%s%.80s\n got %s\nwant %s", c.name, c.args, got, c.want)
		}
	}
}

func TestLimitsAndFaultsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		`["(?=a)","a"]`: "no lookaround",
		`["` + strings.Repeat("a", maxPattern+1) + `","a"]`: "limit of 64 KB",
		`["a","` + strings.Repeat("a", maxMatches+1) + `"]`: "more than 100000 matches",
	} {
		if got := call("regex.find_all", args); !strings.Contains(got, want) {
			t.Errorf("got %.200s, want %s", got, want)
		}
	}
}

func TestEncodingsGoThereAndBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, _ := abi.Bytes(rapid.SliceOf(rapid.Byte()).Draw(t, "data")).MarshalJSON()
		for _, pair := range [][3]string{{"base64.encode", ",false", "base64.decode"}, {"base64.encode", ",true", "base64.decode"}, {"url.escape", "", "url.unescape"}} {
			if got := call(pair[2], "["+call(pair[0], "["+string(data)+pair[1]+"]")+"]"); got != string(data) {
				t.Fatalf("%v made %s of %s", pair, got, data)
			}
		}
	})
}
