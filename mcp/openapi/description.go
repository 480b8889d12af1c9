package openapi

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/core/support/loopback"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/mcp/openapi/internal/spec"
)

const (
	// freshFor is how long a description from the web is used without asking for it again.
	freshFor = time.Hour
	// fetchTimeout bounds the download of a description, with the files that it refers to.
	fetchTimeout = time.Minute
)

// description is where an API's description is: in a file, or on the web.
type description struct {
	address *url.URL
	client  *client
	// folder is what a local one may refer to.
	folder string
	// cachePath is empty if nothing is kept.
	cachePath string
}

func locate(written string, c *client, opts Options) (*description, error) {
	where, unset := environ.Expand(strings.TrimSpace(written), c.lookup)
	if unset != nil {
		return nil, fmt.Errorf("spec holds %s, which is not set", unset[0])
	}
	d := &description{client: c}
	if strings.Contains(where, "://") {
		address, err := url.Parse(where)
		if err != nil || !isWeb(address) {
			return nil, errors.New("spec must be a file's path, or start with https:// or http://")
		}
		d.address = address
	} else if err := d.setPath(where, opts); err != nil {
		return nil, err
	}
	if opts.CacheDir != "" {
		d.cachePath = filepath.Join(opts.CacheDir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(d.address.String()+"\n"+d.folder))))
	}
	return d, nil
}

func (d *description) setPath(path string, opts Options) (err error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if opts.UserHome == "" {
			opts.UserHome, _ = os.UserHomeDir() // without one, the file is not found
		}
		path = filepath.Join(opts.UserHome, rest)
	}
	root, err := filepath.Abs(opts.Root)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(root, path)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	d.folder = filepath.Dir(path)
	if root, err := filepath.EvalSymlinks(root); err == nil && root != opts.UserHome &&
		strings.HasPrefix(path, root+string(filepath.Separator)) {
		d.folder = root
	}
	d.address = &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return nil
}

// load returns what the description says: from the cache, unless it has changed.
func (d *description) load(ctx context.Context) (*spec.API, error) {
	cached := readCache(d.cachePath)
	if isWeb(d.address) {
		return d.loadFromWeb(ctx, cached)
	}
	if cached != nil && cached.filesUnchanged() {
		return cached.API, nil
	}
	fresh := &entry{Stamps: map[string]string{}}
	return d.parse(fresh, func(address *url.URL) ([]byte, error) { return d.readFile(address, fresh) })
}

func (d *description) parse(into *entry, read spec.Reader) (_ *spec.API, err error) {
	if into.API, err = spec.Parse(d.address, read); err != nil {
		return nil, err
	}
	into.write(d.cachePath)
	return into.API, nil
}

// readFile keeps a description from reading the user's other files, and from reaching the network.
func (d *description) readFile(address *url.URL, into *entry) ([]byte, error) {
	if address.Scheme != "file" || address.Host != "" {
		return nil, errors.New("it leads to another host")
	}
	path := filepath.FromSlash(address.Path)
	if filepath.VolumeName(d.folder) != "" { // a URL has a slash before the drive
		path = strings.TrimPrefix(path, `\`)
	}
	inside, err := filepath.Rel(d.folder, path)
	if err != nil || !filepath.IsLocal(inside) {
		return nil, fmt.Errorf("it leads out of %s", d.folder)
	}
	into.Stamps[path] = stamp(path)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.OpenInRoot(d.folder, inside)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return textfile.ReadFrom(filepath.Base(path), file, spec.MaxBytes)
}

// loadFromWeb falls back on the cached copy when the description cannot be had. One on this machine
// belongs to a server that is being worked on, and is asked for every time.
func (d *description) loadFromWeb(ctx context.Context, cached *entry) (*spec.API, error) {
	if cached != nil && time.Since(cached.checked) < freshFor && !loopback.Is(d.address.Hostname()) {
		return cached.API, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, fmt.Errorf("it did not arrive within %s", fetchTimeout))
	defer cancel()
	text, err := d.download(ctx, d.address)
	if err != nil && cached != nil {
		cached.API.Warnings = append(cached.API.Warnings, fmt.Sprintf("its description cannot be fetched, so the last copy is used: %v", err))
		return cached.API, nil
	}
	if err != nil {
		return nil, err
	}
	fresh := &entry{Digest: fmt.Sprintf("%x", sha256.Sum256(text))}
	if cached != nil && cached.Digest == fresh.Digest {
		_ = os.Chtimes(d.cachePath, time.Time{}, time.Now()) // if that fails, it is only fetched again sooner
		return cached.API, nil
	}
	return d.parse(fresh, func(address *url.URL) ([]byte, error) {
		if address == d.address {
			return text, nil
		}
		if !sameOrigin(address, d.address) {
			return nil, errors.New("it leads to another host")
		}
		fresh.Digest = "" // the main file's no longer stands for the whole
		return d.download(ctx, address)
	})
}

// download sends the credentials only to the origin of base_url. Without that setting nothing says yet whose the
// description's host is, and often it is a code host's.
func (d *description) download(ctx context.Context, address *url.URL) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, errors.New("its address is malformed")
	}
	c := d.client
	if c.fault == nil && c.fixedBase && sameOrigin(address, c.base) {
		c.authorize(req)
		if query := req.URL.Query(); len(c.query) > 0 {
			maps.Copy(query, c.query)
			req.URL.RawQuery = query.Encode()
		}
	}
	resp, body, err := send(req, spec.MaxBytes) //nolint:bodyclose // send has closed it
	if err != nil {
		return nil, err
	}
	if to, err := resp.Location(); err == nil && resp.StatusCode/100 == 3 {
		return nil, fmt.Errorf("it redirects to %s; if that is right, make it the spec", withoutQuery(to.Redacted()))
	}
	if resp.StatusCode == http.StatusOK {
		return textfile.Decode("it", body)
	}
	err = fmt.Errorf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	if resp.StatusCode/100 == 4 && c.hasCredentials() && !c.fixedBase {
		err = fmt.Errorf("%w; if it needs the API's credentials, set base_url, since they are sent only there", err)
	}
	return nil, err
}
