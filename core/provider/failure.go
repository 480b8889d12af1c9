package provider

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/retryafter"
)

// failure is a failed attempt. Its cause is not wrapped, as that may quote a key.
type failure struct {
	cause  error
	header http.Header

	// judge sets the rest.
	kind    wire.Kind
	message string
	// remedy is the model package's error that tells the caller what might help, or nil.
	remedy error
	// wait is how long the service wants to be left alone, if it asked.
	wait  time.Duration
	asked bool
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.remedy }

// judge decides what kind of failure f is, and words it for the user.
func (x *exchange) judge(f *failure) {
	advice := x.advice(f)
	f.kind = wire.Transient
	if final(f.cause) {
		f.kind = wire.Final
	}
	if e, ok := errors.AsType[*wire.Error](f.cause); ok {
		f.classify(e, e.Kind(x.req, x.target.Model.Window))
		if f.kind == wire.Overflow {
			x.namedWindow = e.Window()
		}
		// Cut before the status is added, and after the keys are gone: half a key would not be recognised.
		e.Message = plain.Clip(x.redact(plain.Text(e.Message)), 1000)
	}
	f.remedy = remedy(f.kind)
	switch {
	case f.asked && f.wait > longestWait && f.kind == wire.Spent:
		advice = fmt.Sprintf("the service asks to wait %s", f.wait.Round(time.Second))
	case f.kind == wire.Overflow || f.kind == wire.StaleThinking || f.kind == wire.BadImage || f.kind == wire.BadCall:
		advice = "" // The caller mends these.
	}
	f.message = x.target.Name + ": " + f.cause.Error()
	if advice != "" {
		f.message += "; " + advice
	}
	f.message = x.redact(plain.Line(f.message))
}

// classify corrects the kind that an error's body suggests by what the service says about trying again.
func (f *failure) classify(e *wire.Error, kind wire.Kind) {
	if f.wait, f.asked = retryafter.Parse(f.header); !f.asked {
		f.wait, f.asked = e.Wait()
	}
	if e.Status == http.StatusTooManyRequests && f.asked {
		kind = wire.Busy // whatever the text says: only a limit that will lift comes with a wait
	}
	retried := kind == wire.Transient || kind == wire.Busy
	switch should := f.header.Get("X-Should-Retry"); {
	case retried && (f.wait > longestWait || should == "false"):
		kind = wire.Spent
	case should == "true" && (kind == wire.Final || kind == wire.BadRequest):
		kind = wire.Transient
	}
	f.kind = kind
}

func remedy(kind wire.Kind) error {
	switch kind {
	case wire.Overflow:
		return model.ErrOverflow
	case wire.StaleThinking:
		return model.ErrStaleThinking
	case wire.BadImage:
		return model.ErrImage
	case wire.BadCall:
		return model.ErrBadCall
	case wire.BadRequest:
		return model.ErrBadRequest
	case wire.Spent:
		return model.ErrUnavailable
	}
	return nil
}

func (x *exchange) advice(f *failure) string {
	if dial, ok := errors.AsType[*net.OpError](f.cause); ok && dial.Op == "dial" {
		if x.target.Dialect == wire.Ollama {
			return "start Ollama with `ollama serve`"
		}
		return "check the network, that the server is running, and base_url"
	}
	e, ok := errors.AsType[*wire.Error](f.cause)
	if !ok {
		return ""
	}
	name, address := x.service.name, public(x.endpoint.url)
	switch status := e.Status; {
	case status >= 300 && status < 400:
		to, err := x.endpoint.url.Parse(f.header.Get("Location"))
		if err != nil {
			return "kcode follows no redirect; check base_url"
		}
		return fmt.Sprintf("kcode follows no redirect; if %s is right, set base_url to it", public(to))
	case status == http.StatusUnauthorized && x.source == "":
		return fmt.Sprintf("no key was sent: run `kcode login %s`", name)
	case status == http.StatusUnauthorized && x.stored:
		return fmt.Sprintf("run `kcode login %s` to replace the stored key", name)
	case status == http.StatusUnauthorized:
		return "the key came from " + x.source
	case status == http.StatusBadRequest && strings.Contains(e.Message, "max_tokens"):
		return fmt.Sprintf("set max_output_tokens under [models.%q]", x.target.Name)
	case status == http.StatusBadRequest && strings.Contains(e.Message, "not support tools"):
		return "kcode needs a model that can call tools"
	case status == http.StatusOK:
		return "check base_url and api"
	case status == http.StatusNotFound && x.target.API == wire.OllamaChat:
		return fmt.Sprintf("get it with `ollama pull %s`, or see `kcode models`", x.target.ID)
	case status == http.StatusNotFound && (x.target.Dialect == wire.Azure || x.target.Dialect == wire.Foundry):
		return fmt.Sprintf("name the model by its deployment, as in --model %s/DEPLOYMENT, and check that %s is right", name, address)
	case status == http.StatusNotFound && x.target.API != wire.Anthropic && x.endpoint.url.Path == x.target.API.Path():
		return fmt.Sprintf("check the model's name, and that %s is the right address: base_url usually ends in /v1", address)
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		return fmt.Sprintf("check the model's name, and that %s is the right address", address)
	}
	return ""
}

// public returns u without the parts that can hold a key.
func public(u *url.URL) string { return u.Scheme + "://" + u.Host + u.Path }

func (x *exchange) redact(text string) string { return x.service.redact(text, x.key) }

// redact removes the key, and what the settings put in headers or the URL, from a service's words.
func (s *service) redact(text, key string) string {
	password, _ := s.url.User.Password()
	secrets := []string{key, password}
	for _, fields := range []map[string][]string{s.header, s.url.Query()} {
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
