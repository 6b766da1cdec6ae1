package httpclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"syscall"
	"time"

	"github.com/sluice/sluice/plugin"
)

// Settings configure a Client. A zero timeout or pool size is no limit.
type Settings struct {
	Transport
	RequestTimeout           time.Duration
	FollowRedirects, Cookies bool
	// AutomaticRetries is how often Do sends again when the connection is dropped before an answer.
	AutomaticRetries   int
	RetryNonIdempotent bool
	User, Password     string
	// MaxResponseBytes bounds a response once unpacked (default: that of limits.decompressed_bytes).
	MaxResponseBytes int
}

// Client makes requests. It is safe for concurrent use.
type Client struct {
	settings  Settings
	transport *http.Transport
	jar       http.CookieJar // nil without cookies
	slots     chan struct{}
}

// Request is one request. Do only reads it, but may go on reading Body after it has returned, so
// do not reuse that memory.
type Request struct {
	Method, URL string
	Header      http.Header
	Body        []byte
	// Delivery says that Body must arrive, so a 301 or 302, which would be followed without it, is
	// returned as the response.
	Delivery bool
	// StatusOnly keeps no more of the response's body than an error message needs.
	StatusOnly bool
	// Sign, if not nil, adds credentials to the finished request.
	Sign func(r *http.Request, body []byte) error
}

// Response is an answer of any status, with its body read and unpacked.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// Trailer has the headers that came after the body.
	Trailer http.Header
	// Retries counts the automatic retries that it took.
	Retries int

	request *http.Request
}

// ErrResponseTooLarge is in the error for a response of more than Settings.MaxResponseBytes.
var ErrResponseTooLarge = errors.New("the response is larger than limits.decompressed_bytes")

const (
	maxRedirects = 10
	// statusOnlyBytes are read of an unwanted body, so that its connection can mostly be used again.
	statusOnlyBytes = 64 << 10
)

// New returns a client. It opens no connection.
func New(s Settings) *Client {
	s.MaxResponseBytes = cmp.Or(s.MaxResponseBytes, plugin.DefaultLimits().DecompressedBytes)
	c := &Client{settings: s, transport: s.New()}
	if s.Cookies {
		c.jar, _ = cookiejar.New(nil) // never fails
	}
	if s.PoolMax > 0 {
		c.slots = make(chan struct{}, s.PoolMax)
	}
	return c
}

// Transport returns the client's transport, for requests that fetch its credentials.
func (c *Client) Transport() *http.Transport { return c.transport }

// Close closes the idle connections.
func (c *Client) Close() error {
	c.transport.CloseIdleConnections()
	return nil
}

// Do makes a request. An error means that there was no whole response; as an output's outcome it
// is a retry, or a rejection if the request itself is malformed.
func (c *Client) Do(ctx context.Context, r Request) (*Response, error) {
	if c.slots != nil {
		select {
		case c.slots <- struct{}{}:
			defer func() { <-c.slots }()
		case <-ctx.Done():
			return nil, fmt.Errorf("%s: waiting for a connection: %w", Redact(r.URL), ctx.Err())
		}
	}
	if limit := c.settings.RequestTimeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	client := http.Client{Transport: c.transport, Jar: c.jar, CheckRedirect: c.redirects(r.Delivery)}
	for retries := 0; ; retries++ {
		request, err := c.newRequest(ctx, r)
		if err != nil {
			return nil, plugin.Rejected(err)
		}
		if r.Sign != nil {
			if err := r.Sign(request, r.Body); err != nil {
				return nil, err
			}
		}
		answer, err := client.Do(request)
		if err != nil {
			if retries < c.settings.AutomaticRetries && c.mayRepeat(r.Method, err) {
				continue
			}
			if wrapper, ok := errors.AsType[*url.Error](err); ok {
				err = wrapper.Err // which does not name the URL
			}
			return nil, fmt.Errorf("%s: %w", Redact(r.URL), err)
		}
		body, err := c.read(answer.Body, r.StatusOnly, abort)
		_ = answer.Body.Close() // all that was wanted is read
		if err != nil && !r.StatusOnly {
			return nil, fmt.Errorf("%s: reading the response: %w", Redact(r.URL), err)
		}
		return &Response{Status: answer.StatusCode, Header: answer.Header, Body: body, Trailer: answer.Trailer, Retries: retries, request: request}, nil
	}
}

// redirects returns the check that decides which redirects a request follows.
func (c *Client) redirects(delivery bool) func(*http.Request, []*http.Request) error {
	return func(next *http.Request, via []*http.Request) error {
		status := next.Response.StatusCode
		dropsBody := (status == http.StatusMovedPermanently || status == http.StatusFound) && via[0].ContentLength > 0
		if !c.settings.FollowRedirects || len(via) > maxRedirects || delivery && dropsBody {
			return http.ErrUseLastResponse
		}
		return nil
	}
}

func (c *Client) newRequest(ctx context.Context, r Request) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil || !usable(request.URL) {
		return nil, errNotURL
	}
	for name, values := range r.Header {
		request.Header[name] = values
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	if request.Header["User-Agent"] == nil {
		request.Header.Set("User-Agent", "Sluice")
	}
	if request.Header["Authorization"] == nil {
		if c.settings.User != "" {
			request.SetBasicAuth(c.settings.User, c.settings.Password)
		} else if user := request.URL.User; user != nil {
			password, _ := user.Password()
			request.SetBasicAuth(user.Username(), password)
		}
	}
	return request, nil
}

func (c *Client) mayRepeat(method string, err error) bool {
	dropped := errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
	return dropped && (c.settings.RetryNonIdempotent || method != http.MethodPost && method != http.MethodPatch)
}

func (c *Client) read(body io.Reader, statusOnly bool, abort context.CancelCauseFunc) ([]byte, error) {
	if body == http.NoBody {
		return nil, nil
	}
	if patience := c.settings.SocketTimeout; patience > 0 {
		timer := time.AfterFunc(patience, func() { abort(fmt.Errorf("the server was silent for %v", patience)) })
		defer timer.Stop()
		body = watched{body, timer, patience}
	}
	if statusOnly {
		return io.ReadAll(io.LimitReader(body, statusOnlyBytes))
	}
	data, err := io.ReadAll(io.LimitReader(body, int64(c.settings.MaxResponseBytes)+1))
	if len(data) > c.settings.MaxResponseBytes {
		return nil, ErrResponseTooLarge
	}
	return data, err
}

// watched is a reader that puts off a timer at each read.
type watched struct {
	io.Reader
	timer    *time.Timer
	patience time.Duration
}

func (w watched) Read(p []byte) (int, error) {
	w.timer.Reset(w.patience)
	return w.Reader.Read(p)
}
