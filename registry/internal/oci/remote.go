package oci

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	// Images are accepted too, so that one is refused for what it is and not reported as missing.
	anyManifest = types.OCIManifestSchema1 + "," + types.OCIImageIndex + "," + types.DockerManifestSchema2 + "," + types.DockerManifestList
	maxPages    = 1000
)

func (r *remote) Manifest(ctx context.Context, version string) (data []byte, err error) {
	err = r.do(ctx, request{method: http.MethodGet, url: "manifests/" + version, accept: anyManifest}, func(resp *http.Response) (err error) {
		if data, err = readDocument(resp.Body); err != nil {
			return err
		}
		return checkManifest(version, data)
	})
	return data, err
}

func (r *remote) Read(ctx context.Context, blob v1.Descriptor, use func(io.Reader) error) error {
	return r.do(ctx, request{method: http.MethodGet, url: "blobs/" + blob.Digest.String()}, func(resp *http.Response) error {
		return verified(resp.Body, blob, use)
	})
}

// pages follows the Link headers of a list.
func pages[T any](ctx context.Context, r *remote, next string, add func(*T)) error {
	size := 0
	for seen := map[string]bool{}; next != ""; {
		if seen[next] || len(seen) == maxPages || size > 4*MaxDocument {
			return fmt.Errorf("the registry's list does not end within %d pages and %d MB", maxPages, 4*MaxDocument>>20)
		}
		seen[next] = true
		if err := r.do(ctx, request{method: http.MethodGet, url: next}, func(resp *http.Response) error {
			data, err := readDocument(resp.Body)
			if err != nil {
				return err
			}
			page, err := Decode[T](data)
			if err != nil {
				return err
			}
			add(page)
			size += len(data)
			next, err = nextPage(resp)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func nextPage(resp *http.Response) (string, error) {
	for _, link := range strings.Split(strings.Join(resp.Header.Values("Link"), ","), "<")[1:] {
		if target, params, _ := strings.Cut(link, ">"); strings.Contains(strings.ReplaceAll(params, `"`, ""), "rel=next") {
			next, err := resp.Request.URL.Parse(target)
			if err != nil {
				return "", err
			}
			return next.String(), nil
		}
	}
	return "", nil
}

func (r *remote) Tags(ctx context.Context) (tags []string, err error) {
	err = pages(ctx, r, "tags/list", func(page *struct{ Tags []string }) {
		tags = append(tags, slices.DeleteFunc(page.Tags, func(tag string) bool { return !isTag(tag) })...)
	})
	return tags, err
}

// referrersTag names the index that stands in for the referrers API.
func referrersTag(subject v1.Hash) string { return subject.Algorithm + "-" + subject.Hex }

func (r *remote) Referrers(ctx context.Context, subject v1.Hash) (found []v1.Descriptor, err error) {
	err = pages(ctx, r, "referrers/"+subject.String(), func(page *v1.IndexManifest) { found = append(found, page.Manifests...) })
	// The specification asks for 404 from a registry without the API, but others are in use.
	if refusal, ok := errors.AsType[*transport.Error](err); errors.Is(err, ErrNotFound) || ok && refusal.StatusCode < 500 {
		return r.taggedReferrers(ctx, subject)
	}
	return found, err
}

func (r *remote) taggedReferrers(ctx context.Context, subject v1.Hash) ([]v1.Descriptor, error) {
	data, err := r.Manifest(ctx, referrersTag(subject))
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	index, err := Decode[v1.IndexManifest](data)
	if err != nil {
		return nil, err
	}
	return index.Manifests, nil
}

func (r *remote) PutBlob(ctx context.Context, blob v1.Descriptor, content io.ReaderAt) error {
	if err := r.do(ctx, request{method: http.MethodHead, url: "blobs/" + blob.Digest.String(), push: true}, nil); !errors.Is(err, ErrNotFound) {
		return err
	}
	// A failed upload cannot be taken up again, so each attempt starts a new one.
	return r.retry(ctx, func() error {
		var target *url.URL
		if err := r.once(ctx, request{method: http.MethodPost, url: "blobs/uploads/", push: true}, func(resp *http.Response) (err error) {
			target, err = resp.Location()
			return err
		}); err != nil {
			return err
		}
		target.RawQuery = strings.TrimPrefix(target.RawQuery+"&digest="+url.QueryEscape(blob.Digest.String()), "&")
		return r.once(ctx, request{method: http.MethodPut, url: target.String(), push: true, kind: "application/octet-stream", body: content, size: blob.Size}, nil)
	})
}

func (r *remote) PutManifest(ctx context.Context, tag string, data []byte) error {
	d, subject, err := entry(data)
	if err != nil {
		return err
	}
	if tag == "" {
		tag = d.Digest.String()
	}
	listed := false
	put := request{method: http.MethodPut, url: "manifests/" + tag, push: true, kind: d.MediaType, body: bytes.NewReader(data), size: d.Size}
	if err = r.do(ctx, put, func(resp *http.Response) error {
		listed = resp.Header.Get("OCI-Subject") != ""
		return nil
	}); err != nil || subject == nil || listed {
		return err
	}
	others, err := r.taggedReferrers(ctx, subject.Digest)
	if err != nil || slices.ContainsFunc(others, func(other v1.Descriptor) bool { return other.Digest == d.Digest }) {
		return err
	}
	return r.PutManifest(ctx, referrersTag(subject.Digest), Encode(v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: append(others, d)}))
}
