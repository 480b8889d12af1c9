package provider

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
	"kcode.invalid/kcode.git/core/retryafter"
)

// failure is a failed attempt. Its cause is not wrapped, as that may quote a key.
type failure struct {
	cause  error
	header http.Header
	began  bool // part of a reply has been emitted

	// judge sets the rest.
	message   string
	repair    error
	transient bool
	wait      time.Duration // negative when the service asked for none
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.repair }

func (f *failure) status() int {
	if e, ok := errors.AsType[*wire.Error](f.cause); ok {
		return e.Status
	}
	return 0
}

// judge decides whether f is worth another attempt, and words it for the user.
func (x *exchange) judge(f *failure) {
	advice := x.advice(f)
	f.transient = !final(f.cause)
	if e, ok := errors.AsType[*wire.Error](f.cause); ok {
		f.repair, f.wait = e.Repair(x.req), askedWait(f.header, e.Message)
		should := f.header.Get("X-Should-Retry")
		f.transient = (should == "true" || should != "false" && e.Transient()) && f.repair == nil && !e.Spent()
		if f.wait > longestWait {
			f.transient, advice = false, fmt.Sprintf("the service asks to wait %s", f.wait.Round(time.Second))
		}
		// Cut before the status is added, and after the keys are gone: half a key would not be recognised.
		e.Message = plain.Clip(x.redact(plain.Text(e.Message)), 1000)
	}
	f.message = x.target.Name + ": " + f.cause.Error()
	if advice != "" && f.repair == nil {
		f.message += "; " + advice
	}
	f.message = x.redact(plain.Line(f.message))
}

func (x *exchange) advice(f *failure) string {
	s := x.service
	dial, _ := errors.AsType[*net.OpError](f.cause)
	switch status := f.status(); {
	case dial != nil && dial.Op == "dial" && s.dialect == wire.Ollama:
		return "start Ollama with `ollama serve`"
	case dial != nil && dial.Op == "dial":
		return "check the network, that the server is running, and base_url"
	case status >= 300 && status < 400:
		to, err := s.endpoint.Parse(f.header.Get("Location"))
		if err != nil {
			return "kcode follows no redirect; check base_url"
		}
		return fmt.Sprintf("kcode follows no redirect; if %s is right, set base_url to it", public(to))
	case status == http.StatusUnauthorized && x.source == "":
		return fmt.Sprintf("no key was sent: run `kcode login %s`", s.name)
	case status == http.StatusUnauthorized && x.stored:
		return fmt.Sprintf("run `kcode login %s` to replace the stored key", s.name)
	case status == http.StatusUnauthorized:
		return "the key came from " + x.source
	case status == http.StatusBadRequest && strings.Contains(f.cause.Error(), "max_tokens"):
		return fmt.Sprintf("set max_output_tokens under [models.%q]", x.target.Name)
	case status == http.StatusOK:
		return "check base_url and api"
	case status == http.StatusNotFound && s.api != wire.Anthropic && s.endpoint.Path == s.api.Path():
		return fmt.Sprintf("check the model's name, and that %s is the right address: base_url usually ends in /v1", public(s.endpoint))
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		return fmt.Sprintf("check the model's name, and that %s is the right address", public(s.endpoint))
	}
	return ""
}

// public returns u without the parts that can hold a key.
func public(u *url.URL) string { return u.Scheme + "://" + u.Host + u.Path }

// redact removes the key, and what the settings put in headers or the URL, from a service's words.
func (x *exchange) redact(text string) string {
	password, _ := x.service.endpoint.User.Password()
	secrets := []string{x.key, password}
	for _, fields := range []map[string][]string{x.service.header, x.service.endpoint.Query()} {
		for _, values := range fields {
			secrets = append(secrets, strings.Fields(values[0])...)
		}
	}
	for _, secret := range secrets {
		if len(secret) >= 8 { // A shorter one is a placeholder, and would match ordinary words.
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	return text
}

// askedWait returns how long the service wants to be left alone, or -1.
func askedWait(h http.Header, message string) time.Duration {
	if wait, ok := retryafter.Parse(h); ok {
		return wait
	}
	for _, phrase := range []string{"retry in ", "try again in "} {
		_, rest, _ := strings.Cut(strings.ToLower(message), phrase)
		word, _, _ := strings.Cut(rest, " ")
		if wait, err := time.ParseDuration(strings.TrimRight(word, ".,\n")); err == nil && wait >= 0 {
			return wait
		}
	}
	return -1
}
