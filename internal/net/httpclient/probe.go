package httpclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
)

// Reach connects to the server of a URL, with TLS if that is https, and hangs up. It makes no
// request, since any might have an effect. Where there is a proxy, it is the proxy that it reaches.
func (c *Client) Reach(ctx context.Context, address string) error {
	target, err := url.Parse(address)
	if err != nil || !usable(target) {
		return errNotURL
	}
	proxy, err := c.transport.Proxy(&http.Request{URL: target})
	if err != nil {
		return err
	}
	target = cmp.Or(proxy, target)
	plain := &net.Dialer{Timeout: c.settings.ConnectTimeout}
	dial, port := plain.DialContext, "80"
	if target.Scheme == "https" {
		dial, port = (&tls.Dialer{NetDialer: plain, Config: c.settings.TLS}).DialContext, "443"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), port)))
	if err != nil {
		return fmt.Errorf("%s: %w", Redact(address), err)
	}
	_ = conn.Close() // the server has answered
	return nil
}
