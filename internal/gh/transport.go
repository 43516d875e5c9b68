package gh

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

const (
	maxTries       = 4
	firstBackoff   = 500 * time.Millisecond
	requestTimeout = time.Minute
	maxReplyBytes  = 128 << 20
	// unstatedLimit is how long GitHub asks to wait when a limit names no time.
	unstatedLimit = time.Minute
	// repeatable marks a POST that only reads. net/http does not send a header with no value.
	repeatable = "Idempotency-Key"
)

// Sleeper waits, or returns early with the context's error.
type Sleeper func(context.Context, time.Duration) error

// Sleep waits in real time.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// transport sits out rate limits and repeats failed reads. It repeats a write
// only after a limit, which means that GitHub did not act. After any other
// failure nobody knows whether it did, so the caller must read again.
type transport struct {
	next    http.RoundTripper
	maxWait time.Duration
	sleep   Sleeper
	sent    atomic.Int64
	quotas  quotas
}

func newTransport(options Options) *transport {
	t := &transport{next: options.Authenticated, maxWait: options.MaxWait, sleep: options.Sleep}
	t.quotas.byName = map[string]quota{}
	if t.sleep == nil {
		t.sleep = Sleep
	}
	return t
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	_, reads := request.Header[repeatable]
	reads = reads || request.Method == http.MethodGet
	for try := 1; ; try++ {
		response, body, err := t.send(request)
		wait := firstBackoff << (try - 1)
		failed := err != nil && !lasting(err)
		limited := false
		if err == nil {
			faults := graphQLFaults(request, body)
			limited = isLimit(response, body) || slices.Contains(faults, "RATE_LIMITED") || slices.Contains(faults, "RATE_LIMIT")
			if limited {
				wait = limitWait(response.Header)
			}
			failed = response.StatusCode >= http.StatusInternalServerError || slices.Contains(faults, "")
			t.quotas.note(response.Header)
			// go-github would refuse requests by itself, going by this machine's clock.
			response.Header.Del("X-RateLimit-Remaining")
			response.Header.Del("X-RateLimit-Reset")
		}
		if limited && (wait > t.maxWait || try == maxTries) {
			return nil, &LimitError{Wait: wait}
		}
		repeat := limited || failed && reads
		if !repeat || try == maxTries {
			return response, err
		}
		if err := t.sleep(request.Context(), wait); err != nil {
			return nil, err
		}
	}
}

// send reads the whole reply, so that one cut short is a failure like any other.
func (t *transport) send(request *http.Request) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
	defer cancel()
	request = request.Clone(ctx)
	if request.GetBody != nil {
		var err error
		if request.Body, err = request.GetBody(); err != nil {
			return nil, nil, err
		}
	}
	t.sent.Add(1)
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	body, err := readAtMost(response.Body, maxReplyBytes)
	if err != nil {
		return nil, nil, fmt.Errorf("reading GitHub's reply: %w", err)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, body, nil
}

func readAtMost(body io.ReadCloser, limit int64) ([]byte, error) {
	defer body.Close()
	return io.ReadAll(http.MaxBytesReader(nil, body, limit))
}

func isLimit(response *http.Response, body []byte) bool {
	if response.StatusCode != http.StatusForbidden {
		return response.StatusCode == http.StatusTooManyRequests
	}
	return response.Header.Get("Retry-After") != "" || response.Header.Get("X-RateLimit-Remaining") == "0" ||
		bytes.Contains(bytes.ToLower(body), []byte("rate limit"))
}

func limitWait(header http.Header) time.Duration {
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second
	}
	reset, badReset := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
	now, badDate := http.ParseTime(header.Get("Date"))
	if header.Get("X-RateLimit-Remaining") == "0" && badReset == nil && badDate == nil {
		return max(time.Unix(reset, 0).Sub(now), 0) + time.Second
	}
	return unstatedLimit
}

// graphQLFaults returns the type of each error in a GraphQL reply. GitHub's own faults have none.
func graphQLFaults(request *http.Request, body []byte) []string {
	if !strings.HasSuffix(request.URL.Path, "/graphql") || !bytes.Contains(body, []byte(`"errors"`)) {
		return nil
	}
	var types []string
	for _, fault := range gjson.GetBytes(body, "errors").Array() {
		types = append(types, fault.Get("type").String())
	}
	return types
}
