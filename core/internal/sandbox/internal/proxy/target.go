package proxy

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// targetOf returns the scheme and the HOST:PORT that a request is for, spelled in the one way that is
// both judged and dialled.
func targetOf(r *http.Request) (*url.URL, error) {
	scheme, port := "https", "443"
	if r.Method != http.MethodConnect {
		if r.URL.Scheme != "http" {
			return nil, errors.New("this is a proxy, for http:// URLs and CONNECT")
		}
		scheme, port = "http", "80"
	}
	number, err := strconv.ParseUint(cmp.Or(r.URL.Port(), port), 10, 16)
	if err != nil {
		return nil, errors.New("the port is no number")
	}
	host := strings.TrimSuffix(strings.ToLower(r.URL.Hostname()), ".")
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		host = address.Unmap().String()
	} else if !isName(host) {
		return nil, errors.New("the host is neither an address nor a name in ASCII")
	}
	return &url.URL{Scheme: scheme, Host: net.JoinHostPort(host, strconv.Itoa(int(number)))}, nil
}

func isName(host string) bool {
	const longest, letters = 253, "abcdefghijklmnopqrstuvwxyz0123456789.-_"
	return host != "" && len(host) <= longest && !strings.HasSuffix(host, ".") && strings.Trim(host, letters) == ""
}
