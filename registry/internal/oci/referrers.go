package oci

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const maxReferrerPages = 100

// joinPages makes one answer of all the pages of a list of referrers, since package remote reads only the first.
func (g guard) joinPages(req *http.Request, first *http.Response) (*http.Response, error) {
	var all v1.IndexManifest
	for resp, pages := first, 1; ; pages++ {
		data, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		if err != nil {
			return nil, err
		}
		page, err := Decode[v1.IndexManifest](data)
		if err != nil {
			return nil, err
		}
		page.Manifests = append(all.Manifests, page.Manifests...)
		all = *page
		next := nextPage(req.URL, resp.Header)
		if next == nil {
			break
		}
		if pages == maxReferrerPages {
			return nil, fmt.Errorf("the list of referrers is past the limit of %d pages", maxReferrerPages)
		}
		req = req.Clone(req.Context())
		req.URL = next
		if resp, err = g.send(req); err != nil || resp.StatusCode != http.StatusOK {
			return resp, err
		}
	}
	joined := Encode(all)
	first.Body, first.ContentLength = io.NopCloser(bytes.NewReader(joined)), int64(len(joined))
	return first, nil
}

// nextPage returns the address in a Link header, or nil. One on another host would be sent this registry's token.
func nextPage(current *url.URL, header http.Header) *url.URL {
	target, parameters, _ := strings.Cut(strings.TrimPrefix(header.Get("Link"), "<"), ">")
	next, err := current.Parse(target)
	if err != nil || !strings.Contains(parameters, "next") || next.Host != current.Host {
		return nil
	}
	return next
}
