package egress

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/support/echo"
)

// PlaceholderPrefix starts each placeholder. A placeholder can stand in a header and in the password of a URL.
const PlaceholderPrefix = "kcode-secret("

// Placeholder returns what a plugin holds in place of the secret with that name.
func Placeholder(name string) string { return PlaceholderPrefix + name + ")" }

// Secret is a value that the host puts into a plugin's requests, and that the plugin never sees.
type Secret struct {
	// Name is that of its setting.
	Name, Value string
	// Hosts are those that it may be sent to.
	Hosts []string
}

// Secrets are those of one plugin.
type Secrets []Secret

// Expand puts each secret's value in place of its placeholder, and returns the secrets that it has used.
func (ss Secrets) Expand(text string) (_ string, used Secrets) {
	var pairs []string
	for _, s := range ss {
		if placeholder := Placeholder(s.Name); strings.Contains(text, placeholder) {
			pairs, used = append(pairs, placeholder, s.Value), append(used, s)
		}
	}
	if used == nil {
		return text, nil
	}
	return strings.NewReplacer(pairs...).Replace(text), used
}

// expandHeader is [Secrets.Expand] for a header's value. It looks inside the credentials of basic authentication.
func (ss Secrets) expandHeader(value string) (string, Secrets) {
	scheme, credentials, _ := strings.Cut(value, " ")
	if decoded, err := base64.StdEncoding.DecodeString(credentials); err == nil && strings.EqualFold(scheme, "Basic") {
		if expanded, used := ss.Expand(string(decoded)); used != nil {
			return scheme + " " + base64.StdEncoding.EncodeToString([]byte(expanded)), used
		}
	}
	return ss.Expand(value)
}

// fill puts the secrets into the headers of a request. One that a redirect has led to another host than the
// plugin named goes without those headers.
func (ss Secrets) fill(req *http.Request) error {
	first := req
	for first.Response != nil {
		first = first.Response.Request
	}
	for name, values := range req.Header {
		for i, value := range values {
			expanded, used := ss.expandHeader(value)
			if used != nil && !strings.EqualFold(req.URL.Host, first.URL.Host) {
				req.Header.Del(name)
				break
			}
			if err := used.MayGoTo(req.URL); err != nil {
				return err
			}
			values[i] = expanded
		}
	}
	return nil
}

// MayGoTo says why one of the secrets may not be sent to an address, or returns nil.
func (ss Secrets) MayGoTo(address *url.URL) error {
	for _, s := range ss {
		switch reach := reachOf(s.Hosts, address.Hostname()); {
		case reach == nowhere:
			return fmt.Errorf(`the secret %s may not be sent to %.200q, only to the hosts that "net.http" named when it was set; `+
				"to allow that one, name it there and set the secret again", s.Name, address.Hostname())
		case address.Scheme != "https" && reach != anywhere:
			return fmt.Errorf("the secret %s is sent over https only, unless its host is granted as an address or as localhost", s.Name)
		}
	}
	return nil
}

// minDerived is the length below which a part of an encoded secret is too likely to occur by chance.
const minDerived = 6

// Redactor puts the placeholders back in place of secrets, as they are and in the encodings with which
// servers commonly repeat what they were sent, one within another too.
type Redactor struct {
	forms *strings.Replacer
	// escaped finds what has only some of its characters escaped, which no list of forms can hold.
	escaped []escapedSecret
}

type escapedSecret struct {
	pattern     *regexp.Regexp
	placeholder string
}

// Replace returns the text without the secrets.
func (r Redactor) Replace(text string) string {
	text = r.forms.Replace(text)
	for _, s := range r.escaped {
		text = s.pattern.ReplaceAllStringFunc(text, func(found string) string {
			if strings.ContainsAny(found, `\%&+`) {
				return s.placeholder
			}
			return found // it is a part of a placeholder
		})
	}
	return text
}

// Redactor returns the one for these secrets.
func (ss Secrets) Redactor() (r Redactor) {
	type pair struct{ form, placeholder string }
	var pairs []pair
	for _, s := range ss {
		pairs = append(pairs, pair{s.Value, Placeholder(s.Name)})
		r.escaped = append(r.escaped, escapedSecret{echo.Pattern(s.Value), Placeholder(s.Name)})
		for _, form := range inBase64(s.Value, base64.RawStdEncoding) {
			if len(form) >= minDerived && strings.ContainsAny(form, "+/") {
				r.escaped = append(r.escaped, escapedSecret{echo.Pattern(form), Placeholder(s.Name)})
			}
		}
		for _, form := range derived(s.Value) {
			pairs = append(pairs, pair{form, Placeholder(s.Name)})
		}
	}
	// The longest come first, so that a secret which starts with another leaves nothing behind.
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(len(b.form), len(a.form)) })
	var oldAndNew []string
	for _, p := range pairs {
		oldAndNew = append(oldAndNew, p.form, p.placeholder)
	}
	r.forms = strings.NewReplacer(oldAndNew...)
	return r
}

// derived returns the forms of a secret that has been encoded once or twice.
func derived(secret string) []string {
	distinct := func(forms []string) []string {
		slices.Sort(forms)
		return slices.DeleteFunc(slices.Compact(forms), func(form string) bool { return len(form) < minDerived })
	}
	once := distinct(encodings(secret))
	forms := slices.Clone(once)
	for _, form := range once {
		forms = append(forms, encodings(form)...)
	}
	return distinct(forms)
}

func encodings(secret string) []string {
	quoted, _ := json.Marshal(secret) // a string always encodes
	inJSON := string(quoted[1 : len(quoted)-1])
	quotesOnly := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret)
	inHex := hex.EncodeToString([]byte(secret))
	forms := []string{
		strings.ToLower(secret), strings.ToUpper(secret), inHex, strings.ToUpper(inHex),
		inJSON, quotesOnly, strings.ReplaceAll(quotesOnly, "/", `\/`), html.EscapeString(secret),
		url.QueryEscape(secret), url.PathEscape(secret), strings.ReplaceAll(url.QueryEscape(secret), "+", "%20"),
	}
	return slices.Concat(forms, inBase64(secret, base64.RawStdEncoding), inBase64(secret, base64.RawURLEncoding))
}

// inBase64 returns the three forms of a secret, by how many bytes come before it. Of each, the characters at the
// two ends also depend on the neighbours, and are left out.
func inBase64(secret string, encoding *base64.Encoding) (forms []string) {
	for before := range 3 {
		encoded := encoding.EncodeToString(append(make([]byte, before), secret...))
		from, to := (before*8+5)/6, (before+len(secret))*8/6
		forms = append(forms, encoded[min(from, to):to], encoded[min(from, to):])
	}
	return forms
}
