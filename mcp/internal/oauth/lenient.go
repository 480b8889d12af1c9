package oauth

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// authority carries a login's requests to the authorisation server. It notes where that server's
// metadata departs from the specification, and for a lenient client mends it before the SDK refuses it.
// The SDK makes one request at a time.
type authority struct {
	client Client
	// departures are what was found, in words.
	departures []string
	// claimed is the issuer that the metadata names, and expected the one that its address implies.
	claimed, expected string
}

func (a *authority) RoundTrip(req *http.Request) (*http.Response, error) {
	if a.client.OmitResource && req.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
		var err error
		if req, err = withoutResource(req); err != nil {
			return nil, err
		}
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	issuer, isMetadata := issuerAt(req)
	if err != nil || !isMetadata || resp.StatusCode != http.StatusOK {
		return resp, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	if err != nil {
		return nil, err
	}
	mended := a.mend(data, issuer)
	if a.client.Lenient {
		data = mended
	}
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
	return resp, nil
}

// issuerAt returns the issuer whose metadata a request asks for, or the request that was redirected to it.
func issuerAt(req *http.Request) (issuer string, ok bool) {
	for req.Response != nil {
		req = req.Response.Request
	}
	for _, known := range []string{"/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"} {
		if before, after, found := strings.Cut(req.URL.String(), known); found {
			return before + after, true
		}
	}
	return "", false
}

// mend returns metadata as the specification would have it.
func (a *authority) mend(data []byte, issuer string) []byte {
	var metadata map[string]any
	if json.Unmarshal(data, &metadata) != nil || metadata == nil {
		return data
	}
	if methods, _ := metadata["code_challenge_methods_supported"].([]any); len(methods) == 0 {
		a.departures = append(a.departures, "does not say that it takes PKCE")
		metadata["code_challenge_methods_supported"] = []string{"S256"}
	}
	if claimed, _ := metadata["issuer"].(string); strings.TrimSuffix(claimed, "/") != strings.TrimSuffix(issuer, "/") {
		a.departures = append(a.departures, "names another issuer than the address that it was asked at")
		a.claimed, a.expected, metadata["issuer"] = claimed, issuer, issuer
	}
	mended, _ := json.Marshal(metadata) // it was decoded from JSON
	return mended
}

// issuerInReply translates the "iss" that the browser brings back, if it is the one that the metadata
// claimed. Any other stays as it is, for the SDK to refuse. Entra ID's metadata leaves the tenant open.
func (a *authority) issuerInReply(iss string) string {
	before, after, open := strings.Cut(a.claimed, "{tenantid}")
	if iss != "" && (iss == a.claimed || open && strings.HasPrefix(iss, before) && strings.HasSuffix(iss, after)) {
		return a.expected
	}
	return iss
}

func withoutResource(req *http.Request) (*http.Request, error) {
	req = req.Clone(req.Context())
	defer req.Body.Close()
	data, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	form := dropResource(string(data))
	req.Body, req.GetBody, req.ContentLength = io.NopCloser(strings.NewReader(form)), nil, int64(len(form))
	return req, nil
}

// dropResource takes the "resource" parameter out of a query or a form.
func dropResource(encoded string) string {
	values, _ := url.ParseQuery(encoded) // the oauth2 package has just encoded it
	values.Del("resource")
	return values.Encode()
}
