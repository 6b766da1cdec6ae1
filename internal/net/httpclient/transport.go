package httpclient

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/sluice/sluice/internal/delivery/tune"
)

// Transport says how a client reaches servers. A zero timeout or pool size is no limit.
type Transport struct {
	// Proxy is the plugin's own proxy, which every request goes through. If it is nil, HTTPS_PROXY,
	// HTTP_PROXY and NO_PROXY decide, and a request to loopback is always direct.
	Proxy *url.URL
	// IgnoreProxyVariables makes requests direct when Proxy is nil.
	IgnoreProxyVariables bool
	TLS                  *tls.Config
	// ConnectTimeout bounds connecting, and then the TLS handshake. SocketTimeout bounds the wait
	// for a response's header.
	ConnectTimeout, SocketTimeout time.Duration
	PoolMax, PoolMaxPerRoute      int
	NoKeepalive                   bool
	// Bulk suits large uploads. It writes in larger pieces, and neither asks for compressed
	// responses nor unpacks them.
	Bulk bool
}

// New returns the transport that every HTTP client is built on. It opens no connection.
func (t Transport) New() *http.Transport {
	dialer := &net.Dialer{Timeout: t.ConnectTimeout}
	transport := &http.Transport{
		Proxy:                  t.proxy(),
		DialContext:            dialer.DialContext,
		TLSClientConfig:        t.TLS,
		TLSHandshakeTimeout:    t.ConnectTimeout,
		ResponseHeaderTimeout:  t.SocketTimeout,
		MaxResponseHeaderBytes: 1 << 20,
		DisableKeepAlives:      t.NoKeepalive,
		IdleConnTimeout:        30 * time.Second,
		MaxIdleConns:           cmp.Or(t.PoolMax, tune.MostInFlight),
		MaxConnsPerHost:        t.PoolMaxPerRoute,
		MaxIdleConnsPerHost:    cmp.Or(t.PoolMaxPerRoute, tune.MostInFlight),
	}
	if t.Bulk {
		transport.DisableCompression = true
		transport.WriteBufferSize = 64 << 10
	}
	return transport
}

func (t Transport) proxy() func(*http.Request) (*url.URL, error) {
	if t.Proxy != nil || t.IgnoreProxyVariables {
		return http.ProxyURL(t.Proxy)
	}
	choose := httpproxy.FromEnvironment().ProxyFunc()
	return func(r *http.Request) (*url.URL, error) { return choose(r.URL) }
}
