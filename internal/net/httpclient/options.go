// Package httpclient is the HTTP client of every plugin that makes requests: the options of
// Logstash's http_client mixin, templates that keep event text as text, and the outcomes of
// responses. No error from it shows a credential, or any more of a URL than its scheme and host.
package httpclient

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/plugin"
)

// Options is embedded by a plugin that has the mixin's options. One with other names calls New.
type Options struct {
	RequestTimeout          time.Duration `opt:"request_timeout" default:"60" min:"0" help:"How long a whole request may take; 0 is no limit."`
	SocketTimeout           time.Duration `opt:"socket_timeout" default:"10" min:"0" help:"How long the server may stay silent; 0 is no limit."`
	ConnectTimeout          time.Duration `opt:"connect_timeout" default:"10" min:"0" help:"How long connecting may take; 0 is no limit."`
	FollowRedirects         bool          `opt:"follow_redirects,advanced" default:"true" help:"Whether to follow redirects."`
	PoolMax                 int           `opt:"pool_max,advanced" default:"50" min:"1" help:"The most requests at once. An output keeps to it only if it is set, and otherwise tunes the number."`
	PoolMaxPerRoute         int           `opt:"pool_max_per_route,advanced" default:"25" min:"1" help:"The most connections to one host. An output keeps to it only if it is set."`
	Keepalive               bool          `opt:"keepalive,advanced" default:"true" help:"Whether connections are used again."`
	AutomaticRetries        int           `opt:"automatic_retries,advanced" default:"1" min:"0" help:"How often a request is sent again at once when the server drops the connection without an answer."`
	RetryNonIdempotent      bool          `opt:"retry_non_idempotent,advanced" help:"Applies automatic_retries to POST and PATCH too."`
	ValidateAfterInactivity struct{}      `opt:"validate_after_inactivity" ignored:"idle connections are watched all the time"`
	Cookies                 bool          `opt:"cookies,advanced" default:"true" help:"Whether cookies that the server sets are sent back."`
	Proxy                   event.Value   `opt:"proxy" type:"string or hash" help:"The proxy's URL, or a hash of url or host, port and scheme, with user and password. Without this option, HTTPS_PROXY, HTTP_PROXY and NO_PROXY apply. Empty text means no proxy."`
	User                    string        `opt:"user" help:"The user for basic authentication."`
	Password                plugin.Secret `opt:"password" help:"The password for basic authentication."`
	tlsconfig.Client
}

// New returns the client, and reports what is wrong to env. It opens no connection.
func (o Options) New(env *plugin.Env) *Client {
	if o.User != "" && !env.IsSet("password") {
		env.Errorf(plugin.CodeMissingOption, env.At("user"), "user is set without a password").Hintf("set password too")
	}
	proxy, err := ParseProxy(o.Proxy)
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("proxy"), "%v", err)
	}
	o.PoolMax, o.PoolMaxPerRoute = o.Pool(env)
	return New(Settings{
		Transport: Transport{
			Proxy: proxy, IgnoreProxyVariables: env.IsSet("proxy"), TLS: o.Config(env, true),
			ConnectTimeout: o.ConnectTimeout, SocketTimeout: o.SocketTimeout,
			PoolMax: o.PoolMax, PoolMaxPerRoute: o.PoolMaxPerRoute, NoKeepalive: !o.Keepalive,
		},
		RequestTimeout: o.RequestTimeout, FollowRedirects: o.FollowRedirects, Cookies: o.Cookies,
		AutomaticRetries: o.AutomaticRetries, RetryNonIdempotent: o.RetryNonIdempotent,
		User: o.User, Password: string(o.Password), MaxResponseBytes: env.Limits.DecompressedBytes,
	})
}

// Pool returns the most requests at once, and the most to one host. For an output, one that is not
// set is 0, which is no limit, since the engine tunes how many requests an output makes.
func (o Options) Pool(env *plugin.Env) (all, perRoute int) {
	size := func(option string, value int) int {
		if load.SiteOf(env).Vertex.Kind() == plugin.KindOutput && !env.IsSet(option) {
			return 0
		}
		return value
	}
	return size("pool_max", o.PoolMax), size("pool_max_per_route", o.PoolMaxPerRoute)
}

// ParseProxy reads a proxy option: a URL, or a hash of its parts. Null and empty text give nil.
func ParseProxy(v event.Value) (*url.URL, error) {
	if v.IsNull() || v.Text() == "" {
		return nil, nil
	}
	text, parts := v.Text(), map[string]string{}
	if hash := v.Object(); hash != nil {
		for _, f := range hash.Fields() {
			switch f.Key {
			case "url", "scheme", "host", "port", "user", "username", "password", "pass":
				parts[f.Key] = f.Value.Text()
			default:
				return nil, errors.New("a proxy has url, scheme, host, port, user and password, but no " + f.Key)
			}
		}
		scheme := cmp.Or(parts["scheme"], "http")
		text = cmp.Or(parts["url"], scheme+"://"+strings.TrimSuffix(net.JoinHostPort(parts["host"], parts["port"]), ":"))
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return nil, errors.New("the proxy is not a URL such as http://proxy.example.com:3128")
	}
	if user := cmp.Or(parts["user"], parts["username"]); user != "" {
		u.User = url.UserPassword(user, cmp.Or(parts["password"], parts["pass"]))
	}
	return u, nil
}
