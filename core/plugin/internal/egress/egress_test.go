package egress

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

func TestReach(t *testing.T) {
	granted := []string{"API.example.com", "*.example.org", "10.1.1.1", "*.7"}
	for host, want := range map[string]Reach{
		"api.example.com": intranet, "api.example.com.": intranet, "a.b.example.org": public, "10.1.1.1": anywhere,
		"example.com": nowhere, "x.api.example.com": nowhere, "api.example.com.example.net": nowhere, "example.org": nowhere, "badexample.org": nowhere, "": nowhere,
		"apİ.example.com": nowhere, "2001:db8::1%x.example.org": nowhere, "::ffff:203.0.113.7%.example.org": nowhere, "203.0.113.7": nowhere,
	} {
		if got := reachOf(granted, host); got != want {
			t.Errorf("%q reaches %d, want %d", host, got, want)
		}
	}
	for address, least := range map[string]Reach{
		"203.0.113.7": public, "2001:db8::1": public, "192.168.0.1": intranet, "100.64.0.1": intranet, "fd00::1": intranet,
		"127.0.0.2": anywhere, "::1": anywhere, "::ffff:127.0.0.1": anywhere, "0.0.0.0": anywhere, "169.254.1.1": anywhere, "fe80::1%lo": anywhere,
		"64:ff9b::203.0.113.7": public, "64:ff9b::10.0.0.1": intranet, "64:ff9b::127.0.0.1": anywhere,
	} {
		if a := netip.MustParseAddr(address); !least.allows(a) || (least - 1).allows(a) || (reachOf([]string{"*"}, address) == public) != (least == public) {
			t.Errorf("%s should need a reach of exactly %d", address, least)
		}
	}
}

func TestAGrantedNameMayNotLeadToThisMachine(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request was made") }))
	defer server.Close()
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, strings.Replace(server.URL, "127.0.0.1", "localhost", 1), nil)
	res, err := Network{Getenv: func(string) string { return "" }}.Send(req, intranet)
	if err == nil {
		res.Body.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "local or private address") {
		t.Errorf("got %v, want a refusal of the address", err)
	}
}
