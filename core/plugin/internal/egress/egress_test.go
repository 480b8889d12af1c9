package egress

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
)

func TestReach(t *testing.T) {
	granted := []string{"API.example.com", "*.example.org", "10.1.1.1", "*.7"}
	for host, want := range map[string]Reach{
		"api.example.com": intranet, "api.example.com.": intranet, "a.b.example.org": public, "10.1.1.1": anywhere,
		"example.com": nowhere, "x.api.example.com": nowhere, "api.example.com.example.net": nowhere, "example.org": nowhere, "badexample.org": nowhere, "": nowhere,
		"apİ.example.com": nowhere, "2001:db8::1%x.example.org": nowhere, "::ffff:203.0.113.7%.example.org": nowhere, "203.0.113.7": nowhere,
	} {
		if got := reachOf(granted, host); got != want {
			t.Errorf("%q reaches %d, want %d", host, got, want)
		}
	}
	for address, least := range map[string]Reach{
		"203.0.113.7": public, "2001:db8::1": public, "192.168.0.1": intranet, "100.64.0.1": intranet, "fd00::1": intranet,
		"127.0.0.2": anywhere, "::1": anywhere, "::ffff:127.0.0.1": anywhere, "0.0.0.0": anywhere, "169.254.1.1": anywhere, "fe80::1%lo": anywhere,
		"64:ff9b::203.0.113.7": public, "64:ff9b::10.0.0.1": intranet, "64:ff9b::127.0.0.1": anywhere,
	} {
		if a := netip.MustParseAddr(address); !least.allows(a) || (least - 1).allows(a) || (reachOf([]string{"*"}, address) == public) != (least == public) {
			t.Errorf("%s should need a reach of exactly %d", address, least)
		}
	}
}

func TestAGrantedNameMayNotLeadToThisMachine(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request was made") }))
	defer server.Close()
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, strings.Replace(server.URL, "127.0.0.1", "localhost", 1), nil)
	res, err := Network{Getenv: func(string) string { return "" }}.Send(req, intranet)
	if err == nil {
		res.Body.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "local or private address") {
		t.Errorf("got %v, want a refusal of the address", err)
	}
}

func TestWhereASecretMayGo(t *testing.T) {
	secrets := Secrets{{Name: "token", Hosts: []string{"api.example.com", "*.example.org", "10.1.1.1", "localhost"}}}
	for address, want := range map[string]string{
		"https://api.example.com": "<nil>", "https://a.example.org:8443": "<nil>", "http://10.1.1.1": "<nil>", "http://localhost:1": "<nil>",
		"http://api.example.com": "https only", "https://example.net": "may not be sent",
	} {
		parsed, _ := url.Parse(address)
		if got := fmt.Sprint(secrets.MayGoTo(parsed)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestNoCommonEncodingOfASecretSurvivesRedaction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-z]{4}[!-~]{12,40}`).Draw(t, "secret")
		sent := rapid.StringMatching(`[A-Z ]{0,5}`).Draw(t, "before") + secret + rapid.StringMatching(`[A-Z]{0,3}`).Draw(t, "after")
		redactor := Secrets{{Name: "x", Value: secret}}.Redactor()
		quoted, _ := json.Marshal(sent)
		for _, reply := range []string{
			sent, string(quoted), url.QueryEscape(sent), hex.EncodeToString([]byte(sent)),
			base64.StdEncoding.EncodeToString([]byte(sent)), base64.URLEncoding.EncodeToString([]byte(sent)),
		} {
			// All that is left is what stood around the secret.
			if left := strings.Replace(redactor.Replace(reply), Placeholder("x"), "", 1); len(left) > 2*(len(sent)-len(secret))+6 {
				t.Fatalf("%q is left of %q", left, reply)
			}
		}
	})
}

func TestASecretThatIsEncodedTwiceIsRedacted(t *testing.T) {
	const secret = `k3y/with+"odd"&signs=0123456789`
	encoders := []func(string) string{
		url.QueryEscape,
		func(s string) string { quoted, _ := json.Marshal(s); return string(quoted) },
		func(s string) string { return hex.EncodeToString([]byte(s)) },
		func(s string) string { return base64.StdEncoding.EncodeToString([]byte("Bearer " + s)) },
	}
	redactor := Secrets{{Name: "x", Value: secret}}.Redactor()
	for _, inner := range encoders {
		for _, outer := range encoders {
			reply := outer(inner(secret))
			if left := strings.Replace(redactor.Replace(reply), Placeholder("x"), "", 1); len(left) > len(reply)/2 {
				t.Errorf("%q is left of %q", left, reply)
			}
		}
	}
}

func TestASecretThatIsEscapedInPartIsRedacted(t *testing.T) {
	redactor := Secrets{{Name: "secret", Value: "ab+cd/ef>>>="}, {Name: "word", Value: "secret"}}.Redactor()
	const reply = `ab+cd/ef>>>\u003d ab%2Bcd/ef%3e%3e%3e= YWIrY2QvZWY\u002BPj49 secret`
	if got, want := redactor.Replace(reply), strings.Repeat(Placeholder("secret")+" ", 3)+Placeholder("word"); got != want {
		t.Errorf("got %s", got)
	}
}
