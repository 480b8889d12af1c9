package hostapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/egress"
	"kcode.invalid/kcode.git/core/plugin/internal/pure"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

const fetchTime = time.Minute

// HeaderValue is a string or a number.
type HeaderValue string

// UnmarshalJSON implements [json.Unmarshaler].
func (v *HeaderValue) UnmarshalJSON(data []byte) error {
	if !wire.IsScalar(data) {
		return fmt.Errorf("a header's value is %.80s, but must be a string or a number", data)
	}
	*v = HeaderValue(wire.Text(data))
	return nil
}

// FetchOptions are the optional parts of a request.
type FetchOptions struct {
	Method  string                `json:"method"`
	Headers wire.Map[HeaderValue] `json:"headers"`
	Body    abi.Bytes             `json:"body"`
	Auth    *basicAuth            `json:"auth"`
	Sign    *signature            `json:"sign"`
}

type basicAuth struct {
	User     string `json:"user"`
	Password string `json:"password"`
}

// signature describes a header that holds an HMAC.
type signature struct {
	Key    string `json:"key"`
	Header string `json:"header"`
	Prefix string `json:"prefix"`
	// Message is the request's body if it is nil.
	Message   *string `json:"message"`
	Algorithm string  `json:"algorithm"`
	Encoding  string  `json:"encoding"`
}

// Response is the reply to a request.
type Response struct {
	Status int       `json:"status"`
	Body   abi.Bytes `json:"body"`
	// Headers has its names in lower case.
	Headers map[string]string `json:"headers"`
	// Truncated says that Body is only the start.
	Truncated bool `json:"-"`
}

func (f *Funcs) fetch(c bind.Call, address string, opts FetchOptions) (*Response, error) {
	reply, err := f.Fetch(c, address, opts, wire.MaxData)
	if err == nil && reply.Truncated {
		return nil, fmt.Errorf("the reply is past the limit of %d MB; ask for a part with a Range header", wire.MaxData>>20)
	}
	return reply, err
}

// Fetch makes a request to a granted host, and keeps limit bytes of the body. Neither the reply nor the
// error holds a secret of the plugin's.
func (f *Funcs) Fetch(c bind.Call, address string, opts FetchOptions, limit int) (*Response, error) {
	ctx, cancel := context.WithTimeoutCause(c, fetchTime, fmt.Errorf("there was no whole reply within %v", fetchTime))
	defer cancel()
	req, err := f.newRequest(ctx, address, opts)
	if err != nil {
		return nil, err
	}
	secrets := f.in.Secrets
	if opts.Sign != nil {
		if secrets, err = opts.Sign.addTo(req, string(opts.Body), secrets); err != nil {
			return nil, fmt.Errorf("sign: %w", err)
		}
	}
	grant, _ := f.in.Grants.Find("net.http")
	reply, err := send(req, limit, egress.Transport{
		Hosts: grant.Scope, Secrets: secrets, Send: f.plugin.Group.Send,
		Check: func(req *http.Request) error { return f.mayRequest(c, req) },
	})
	if len(secrets) == 0 {
		return reply, err
	}
	if err != nil {
		return nil, errors.New(secrets.Redactor().Replace(err.Error()))
	}
	reply.Body = abi.Bytes(secrets.Redactor().Replace(string(reply.Body)))
	return reply, nil
}

func (f *Funcs) newRequest(ctx context.Context, address string, opts FetchOptions) (*http.Request, error) {
	method := strings.ToUpper(cmp.Or(opts.Method, http.MethodGet))
	if len(opts.Body) > wire.MaxData || method == http.MethodConnect {
		return nil, fmt.Errorf("a request may have a body of %d MB at most, and any method but CONNECT", wire.MaxData>>20)
	}
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(string(opts.Body)))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "kcode-plugin/"+f.plugin.Name)
	for name, value := range opts.Headers {
		req.Header.Set(name, string(value))
	}
	if opts.Auth != nil {
		req.SetBasicAuth(opts.Auth.User, opts.Auth.Password)
	}
	// What is in an address or a body is often stored, and could be read back in a form that hides the secret.
	query, _ := url.QueryUnescape(req.URL.RawQuery) // a malformed query is only sent as it is
	for _, s := range f.in.Secrets {
		placeholder := egress.Placeholder(s.Name)
		if strings.Contains(req.URL.Path+query, placeholder) || strings.Contains(string(opts.Body), placeholder) {
			f.in.Warn(ctx, "fetch: the secret %s was not put into a URL or a body; "+
				"it can stand in a header, in auth or as the key of sign", s.Name)
		}
	}
	return req, nil
}

// mayRequest refuses, where nothing may be changed, a request that is not known only to read.
func (f *Funcs) mayRequest(c bind.Call, req *http.Request) error {
	queries, _ := f.in.Grants.Find("net.query")
	err := f.MayChange(c)
	switch {
	case err == nil || req.Method == http.MethodGet || req.Method == http.MethodHead || egress.IsQuery(queries.Scope, req):
		return nil
	case req.Method == http.MethodPost:
		return fmt.Errorf(`POST: %w. If it only reads, add "net.query" = [%.200q] under [capabilities]`,
			err, req.URL.Hostname()+cmp.Or(req.URL.Path, "/"))
	}
	return fmt.Errorf("%.20s: %w", req.Method, err)
}

// addTo sets the header. An HMAC by a secret key is a secret too, or the plugin could have anything signed
// and use that elsewhere: the header gets a placeholder, and the secrets that are returned include it.
func (s *signature) addTo(req *http.Request, body string, secrets egress.Secrets) (egress.Secrets, error) {
	if s.Key == "" || s.Header == "" || strings.EqualFold(s.Encoding, "raw") {
		return nil, errors.New("it needs a key and a header, and an encoding that is text")
	}
	if s.Message != nil {
		body = *s.Message
	}
	key, used := secrets.Expand(s.Key)
	if err := used.MayGoTo(req.URL); err != nil {
		return nil, err
	}
	value, err := pure.HMAC(cmp.Or(s.Algorithm, "sha256"), key, body, s.Encoding)
	if err != nil {
		return nil, err
	}
	if used != nil {
		signed := egress.Secret{Name: "#signature", Value: value, Hosts: used[0].Hosts}
		secrets, value = append(slices.Clip(secrets), signed), egress.Placeholder(signed.Name)
	}
	req.Header.Set(s.Header, s.Prefix+value)
	return secrets, nil
}

func send(req *http.Request, limit int, transport egress.Transport) (*Response, error) {
	res, err := (&http.Client{Transport: transport}).Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // without the URL, which may hold a token
	}
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	reply := &Response{Status: res.StatusCode, Headers: map[string]string{}, Truncated: len(body) > limit}
	reply.Body = abi.Bytes(body[:min(len(body), limit)])
	for name, values := range res.Header {
		reply.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	return reply, nil
}
