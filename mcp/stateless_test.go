package mcp_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"kcode.invalid/kcode.git/mcp"
)

// stateless starts a server that speaks only 2026-07-28. answer returns the members of a reply, or "" for none.
func stateless(t *testing.T, capabilities string, answer func(w http.ResponseWriter, r *http.Request, method string) string) *mcp.Pool {
	web := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct {
			ID     json.RawMessage
			Method string
		}
		_ = json.NewDecoder(r.Body).Decode(&asked)
		w.Header().Set("Content-Type", "application/json")
		reply := `"result":{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":` + capabilities + `}`
		switch asked.Method {
		case "server/discover":
		case "initialize":
			w.WriteHeader(http.StatusNotFound)
			reply = `"error":{"code":-32601,"message":"no such method"}`
		default:
			reply = answer(w, r, asked.Method)
		}
		if reply != "" {
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, asked.ID, reply)
		}
	}))
	return connect(t, nil, mcp.Server{Name: "up", URL: web.URL})
}

func marked(name, header string) string {
	return fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object","properties":{"region":{"type":"string","x-mcp-header":%q}}}}`, name, header)
}

func TestArgumentsAreMirroredInHeaders(t *testing.T) {
	t.Parallel()
	pool := stateless(t, `{"tools":{}}`, func(w http.ResponseWriter, r *http.Request, method string) string {
		switch region := r.Header.Get("Mcp-Param-Region"); {
		case method == "tools/list":
			return `"result":{"tools":[` + marked("good", "Region") + "," + marked("bad", "two words") + `]}`
		case region == "nowhere":
			w.WriteHeader(http.StatusBadRequest)
			return `"error":{"code":-32020,"message":"header mismatch"}`
		default:
			return `"result":{"content":[{"type":"text","text":"in ` + region + `"}]}`
		}
	})
	source := pool.Catalog().Sources[0]
	equal(t, len(source.Tools), 1)
	contains(t, source.Quarantined, "bad", "x-mcp-header")
	equal(t, call(t, pool, "up.good", `{"region":"north"}`).Text, "in north")
	// The SDK lists the tools again after this refusal, and that list is not the call's result.
	_, err := run(t.Context(), source.Tools[0], `{"region":"nowhere"}`)
	contains(t, err, "header mismatch")
}

func TestAChangeIsFoundAfterTheNotificationStreamEnds(t *testing.T) {
	t.Parallel()
	var streams atomic.Int32
	pool := stateless(t, `{"tools":{"listChanged":true}}`, func(w http.ResponseWriter, r *http.Request, method string) string {
		if method == "tools/list" && streams.Load() < 2 {
			return `"result":{"tools":[]}`
		}
		if method == "tools/list" {
			return `"result":{"tools":[{"name":"new","inputSchema":{"type":"object"}}]}`
		}
		w.Header().Set("Content-Type", "text/event-stream")
		if streams.Add(1) > 1 {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
		return ""
	})
	eventually(t, "the new tool is listed", func() bool { return len(pool.Catalog().Sources[0].Tools) == 1 })
}
