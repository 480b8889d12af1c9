package webhook

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
)

// answers gives one status for each request. Zero is a lost connection, and one no answer at all.
type answers []int

func (a *answers) RoundTrip(r *http.Request) (*http.Response, error) {
	code := (*a)[0]
	switch *a = (*a)[1:]; code {
	case 0:
		return nil, errors.New("connection refused")
	case 1:
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	return &http.Response{StatusCode: code, Body: http.NoBody, Header: http.Header{"Location": {"/elsewhere"}}}, nil
}

func TestRetries(t *testing.T) {
	to, _ := url.Parse("https://user:secret@chat.example.com/secret?secret")
	for want, script := range map[string]answers{
		"<nil>":                                   {503, 429, 204},
		"failed 3 times, and last answered 500":   {0, 1, 500},
		"could not be reached: connection":        {0, 0, 0},
		"chat.example.com answered 404 Not Found": {404},
		"answered 302":                            {302},
	} {
		synctest.Test(t, func(t *testing.T) {
			got := fmt.Sprint(Post(t.Context(), &script, to, "x"))
			if !strings.Contains(got, want) || strings.Contains(got, "secret") || len(script) > 0 {
				t.Errorf("got %s with %v unused, want %s", got, script, want)
			}
		})
	}
}
