package hostapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/egress"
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

// Fetch makes a request to a granted host, and keeps limit bytes of the body.
func (f *Funcs) Fetch(c bind.Call, address string, opts FetchOptions, limit int) (*Response, error) {
	method := strings.ToUpper(cmp.Or(opts.Method, http.MethodGet))
	if err := f.MayChange(c); err != nil && method != http.MethodGet && method != http.MethodHead {
		return nil, fmt.Errorf("%.20s: %w", method, err)
	}
	if len(opts.Body) > wire.MaxData || method == http.MethodConnect {
		return nil, fmt.Errorf("a request may have a body of %d MB at most, and any method but CONNECT", wire.MaxData>>20)
	}
	ctx, cancel := context.WithTimeoutCause(c, fetchTime, fmt.Errorf("there was no whole reply within %v", fetchTime))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(string(opts.Body)))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "kcode-plugin/"+f.plugin.Name)
	for name, value := range opts.Headers {
		req.Header.Set(name, string(value))
	}
	grant, _ := f.in.Grants.Find("net.http")
	client := http.Client{Transport: egress.Transport{Hosts: grant.Scope, Send: f.plugin.Group.Send}}
	res, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // without the URL, which may hold a token
	}
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	return readResponse(res, limit)
}

func readResponse(res *http.Response, limit int) (*Response, error) {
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
