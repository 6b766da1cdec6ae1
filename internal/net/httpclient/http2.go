package httpclient

import (
	"net/http"
	"net/url"
	"time"
)

// pingAfter is how long an HTTP/2 connection may be silent before it is tested. All requests share
// it, so one that has died would fail them all until the system noticed.
const pingAfter = 20 * time.Second

// RequireHTTP2 makes a client that has not been used yet speak only HTTP/2, as gRPC does. It goes to
// an http URL directly, since a proxy could carry that only as HTTP/1.
func (c *Client) RequireHTTP2() {
	t := c.transport.Clone() // what Transport has returned, such as for tokens, keeps HTTP/1
	c.transport = t
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP2(true)
	t.Protocols.SetUnencryptedHTTP2(true)
	t.HTTP2 = &http.HTTP2Config{SendPingTimeout: pingAfter}
	proxy := t.Proxy
	t.Proxy = func(r *http.Request) (*url.URL, error) {
		if r.URL.Scheme == "http" {
			return nil, nil
		}
		return proxy(r)
	}
}
