package elastic

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/notice"
)

// Node is one host of a cluster. Its fields may be changed only before its first request; after
// that it is safe for concurrent use.
type Node struct {
	// URL has no user, and no slash at the end of its path.
	URL    url.URL
	Header http.Header
	// Sign, if set, completes each request.
	Sign func(r *http.Request, body []byte) error

	transport *http.Transport
}

// Request is a call of the REST API.
type Request struct {
	// Target is an escaped path that starts with a slash, and perhaps a query.
	Method, Target string
	// Header replaces the node's headers of the same names.
	Header http.Header
	// Body may still be read after Do has failed.
	Body []byte
}

// maxReply bounds the memory that a reply can take.
const maxReply = 128 << 20

// Do makes one request, follows no redirect, and appends the reply's body to dst. A status other
// than 2xx is a *StatusError.
func (n *Node) Do(ctx context.Context, call Request, dst []byte) ([]byte, error) {
	path, query, _ := strings.Cut(call.Target, "?")
	r, err := http.NewRequestWithContext(ctx, call.Method, n.URL.Scheme+"://"+n.URL.Host+n.URL.EscapedPath()+path, bytes.NewReader(call.Body))
	if err != nil {
		return dst, err
	}
	r.URL.RawQuery = strings.Trim(n.URL.RawQuery+"&"+query, "&")
	maps.Copy(r.Header, n.Header)
	maps.Copy(r.Header, call.Header)
	if host := r.Header.Get("Host"); host != "" {
		r.Host = host
	}
	if n.Sign != nil {
		if err := n.Sign(r, call.Body); err != nil {
			return dst, fmt.Errorf("signing the request: %w", err)
		}
	}
	response, err := n.transport.RoundTrip(r)
	if err != nil {
		return dst, fmt.Errorf("%s: %w", n.URL.Host, err)
	}
	defer response.Body.Close()
	reply := bytes.NewBuffer(dst)
	if size, err := reply.ReadFrom(io.LimitReader(response.Body, maxReply+1)); err != nil {
		return dst, fmt.Errorf("%s: reading the reply: %w", n.URL.Host, err)
	} else if size > maxReply {
		return dst, fmt.Errorf("%s: the reply is larger than %d MiB", n.URL.Host, maxReply>>20)
	}
	if response.StatusCode/100 != 2 {
		return dst, fmt.Errorf("%s: %s %s: %w", n.URL.Host, call.Method, path, statusError(response, reply.Bytes()[len(dst):]))
	}
	return reply.Bytes(), nil
}

// Close closes the idle connections.
func (n *Node) Close() error {
	n.transport.CloseIdleConnections()
	return nil
}

// StatusError is a refusal, of a request or of one item in it, as the server words it.
type StatusError struct {
	Status int   `json:"status"`
	Cause  Cause `json:"error"`
	// Wait is the header Retry-After, or 0.
	Wait time.Duration `json:"-"`
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("status %d (%s)", e.Status, http.StatusText(e.Status))
	for c := &e.Cause; c != nil; c = c.CausedBy {
		for _, part := range []string{c.Type, c.Reason} {
			if part != "" {
				text += fmt.Sprintf(": %.1000s", part)
			}
		}
	}
	return text
}

// Status returns the HTTP status that err reports, or 0.
func Status(err error) int {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return refusal.Status
	}
	return 0
}

// Cause is the server's account of an error.
type Cause struct {
	Type     string `json:"type"`
	Reason   string `json:"reason"`
	CausedBy *Cause `json:"caused_by"`
}

// UnmarshalJSON also takes the plain text that some handlers give.
func (c *Cause) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &c.Reason)
	}
	type fields Cause
	return json.Unmarshal(data, (*fields)(c))
}

func statusError(response *http.Response, body []byte) *StatusError {
	e := new(StatusError)
	if json.Unmarshal(body, e) != nil || e.Cause == (Cause{}) {
		e.Cause = Cause{Reason: notice.Excerpt(strings.Join(strings.Fields(string(body)), " "))}
	}
	e.Status = response.StatusCode
	e.Wait = httpclient.RetryAfter(response.Header)
	return e
}
