// Package webhook posts JSON to an address that the user configured.
package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

const (
	attempts = 3
	timeout  = 10 * time.Second
	// firstPause is multiplied by four for each further attempt.
	firstPause = 500 * time.Millisecond
)

// Post sends body, and tries again after a fault that may pass. Its error names the host alone, since
// the rest of such an address is often a secret. A nil transport is the default one.
func Post(ctx context.Context, transport http.RoundTripper, to *url.URL, body any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	// To follow a redirect would turn the POST into a GET, and lose the body unnoticed.
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := &http.Client{Transport: transport, Timeout: timeout, CheckRedirect: noRedirect}
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, pause*4 {
		lasting, err := post(ctx, client, to, data)
		switch {
		case err == nil:
			return nil
		case lasting:
			return fmt.Errorf("the webhook at %s %w; check its address", to.Host, err)
		case attempt == attempts:
			return fmt.Errorf("the webhook at %s failed %d times, and last %w", to.Host, attempts, err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func post(ctx context.Context, client *http.Client, to *url.URL, data []byte) (lasting bool, _ error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(data))
	if err != nil {
		return true, errors.New("has no valid address")
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "kcode")
	req.Close = true
	resp, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return false, fmt.Errorf("could not be reached: %w", failure.Err)
	}
	defer resp.Body.Close()
	code := resp.StatusCode
	if code/100 == 2 {
		return false, nil
	}
	isFinal := code < 500 && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests
	return isFinal, fmt.Errorf("answered %d %s", code, http.StatusText(code))
}
