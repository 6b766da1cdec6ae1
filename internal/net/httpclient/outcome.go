package httpclient

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

// StatusError is a response that was no success.
type StatusError struct {
	Status  int
	message string
}

func (e *StatusError) Error() string { return e.message }

// OK reports whether the status is 2xx.
func (r *Response) OK() bool { return r.Status/100 == 2 }

// Err describes the response, with the start of its body. As an outcome it means "retry".
func (r *Response) Err() error {
	message := fmt.Sprintf("%s answered %d %s", origin(r.request.URL), r.Status, http.StatusText(r.Status))
	if to := r.Header.Get("Location"); r.Status/100 == 3 && strings.Contains(to, "://") {
		message += ", pointing to " + Redact(to)
	}
	text := r.Excerpt(string(r.Body[:min(len(r.Body), statusOnlyBytes)]))
	if text != "" {
		message += ": " + text
	}
	return &StatusError{r.Status, message}
}

// Excerpt returns the start of what the server said, on one line and without the request's secrets.
func (r *Response) Excerpt(text string) string {
	for _, secret := range secrets(r.request) { // a server may repeat what it was sent
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "<hidden>")
		}
	}
	return notice.Excerpt(strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " "))
}

func secrets(r *http.Request) (found []string) {
	if uri := r.URL.RequestURI(); len(uri) > 1 {
		found = append(found, uri)
	}
	for _, named := range []map[string][]string{r.Header, r.URL.Query()} {
		for name, values := range named {
			for _, value := range values {
				if graph.SecretName(name) {
					found = append(found, value[strings.LastIndexByte(value, ' ')+1:])
				}
			}
		}
	}
	_, password, _ := r.BasicAuth()
	return append(found, password)
}

// Outcome returns what the response means for the events of its request:
//
//   - 2xx: delivered.
//   - 413: plugin.ErrTooLarge.
//   - 429, and whatever is retried and has Retry-After: throttled.
//   - 401, 403, 404, 407, 408 and 5xx: retried, for the fault is not the events'. But 403 and 404
//     are rejected if eventChoseURL.
//   - Any other: rejected.
func (r *Response) Outcome(eventChoseURL bool) error {
	switch r.Status {
	case http.StatusRequestEntityTooLarge:
		return fmt.Errorf("%w: %w", plugin.ErrTooLarge, r.Err())
	case http.StatusForbidden, http.StatusNotFound:
		if !eventChoseURL {
			return r.Retry()
		}
	case http.StatusUnauthorized, http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return r.Retry()
	}
	switch {
	case r.OK():
		return nil
	case r.Status >= 500:
		return r.Retry()
	}
	return plugin.Rejected(r.Err())
}

// Retry returns the outcome that has the events sent again, no sooner than the server asked.
func (r *Response) Retry() error {
	if wait := RetryAfter(r.Header); wait > 0 || r.Status == http.StatusTooManyRequests {
		return plugin.Throttled(r.Err(), wait)
	}
	return r.Err()
}

// RetryAfter returns the wait that the header Retry-After asks for, or 0.
func RetryAfter(h http.Header) time.Duration {
	text := h.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(text); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

// Redact returns the scheme and host of a URL. Its user, path and query can all hold secrets.
func Redact(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil || u.Host == "" {
		return "the URL"
	}
	return origin(u)
}

func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }
