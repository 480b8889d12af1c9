package marketplace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/support/loopback"
)

const (
	downloadTime = 2 * time.Minute
	maxRedirects = 10
)

// IsFileURL reports whether text is the web address of a catalog's own file, and not that of a repository.
func IsFileURL(text string) bool {
	address, err := url.Parse(text)
	return err == nil && (address.Scheme == "https" || address.Scheme == "http") && address.Fragment == "" &&
		strings.EqualFold(path.Ext(address.Path), ".json")
}

// CheckFileURL says why an address may not be kept as a marketplace's. Its error repeats no secret.
func CheckFileURL(text string) error {
	address, err := url.Parse(text)
	if err == nil && (address.User != nil || address.RawQuery != "") {
		return fmt.Errorf("the URL of %s holds a login or a query, which would be stored and shown; "+
			"keep a private marketplace in git or in a registry", address.Host)
	}
	return err
}

// checkHop keeps plain HTTP to this machine, and keeps a server elsewhere from sending the client to it.
func checkHop(to, from *url.URL) error {
	switch local := loopback.Is(to.Hostname()); {
	case local && !loopback.Is(from.Hostname()):
		return fmt.Errorf("a server on another machine may not refer to %s", to.Host)
	case !local && to.Scheme != "https":
		return fmt.Errorf("%s needs https, as plain HTTP is only for localhost and loopback addresses", to.Host)
	}
	return nil
}

func download(ctx context.Context, address string) (*Catalog, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return nil, err
	}
	if err := checkHop(req.URL, req.URL); err != nil {
		return nil, err
	}
	client := http.Client{Timeout: downloadTime, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return fmt.Errorf("it is redirected more than %d times", maxRedirects)
		}
		return checkHop(next.URL, via[len(via)-1].URL)
	}}
	resp, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the caller names the address
	}
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answers %d %s; the file must be there, and need no login",
			resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxCatalog+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxCatalog {
		return nil, fmt.Errorf("it is past the limit of %d MB", maxCatalog>>20)
	}
	catalog, err := Parse(path.Base(req.URL.Path), data)
	if err != nil && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		return nil, errors.New("it is a web page; give the URL of the raw file, or that of its repository")
	}
	return catalog, err
}
