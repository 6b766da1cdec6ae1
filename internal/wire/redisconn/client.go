package redisconn

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/sluice/sluice/internal/net/dial"
)

// Client lends a go-redis client to attempts, and replaces it after one has failed. The next
// attempt thus starts at the next host, and asks afresh who the masters are. It is safe for
// concurrent use once its fields are set.
type Client struct {
	// Connections is the most that are open to one server.
	Connections int
	// Names applies to the first command of each write, so a client that has any must not pipeline.
	Names Names

	options Options
	network string
	tls     *tls.Config

	mu        sync.Mutex
	addresses []string
	current   *shared
}

// shared is closed once it has been replaced and its last user has left.
type shared struct {
	redis.UniversalClient
	servers string
	users   int
}

// silence keeps the library's own log off stderr. Its failures reach us as errors.
var silence = sync.OnceFunc(logging.Disable)

// Shuffle puts the hosts in a random order. Call it before any attempt.
func (c *Client) Shuffle() {
	rand.Shuffle(len(c.addresses), func(i, j int) { c.addresses[i], c.addresses[j] = c.addresses[j], c.addresses[i] })
}

// Do runs attempt once, and interrupts it if ctx ends. An error names the servers.
func (c *Client) Do(ctx context.Context, attempt func(redis.UniversalClient) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s := c.borrow()
	stop := context.AfterFunc(ctx, func() { s.Close() }) // nothing else ends the library's reads
	err := attempt(s.UniversalClient)
	interrupted := !stop()
	c.giveBack(s, err != nil || interrupted)
	if err == nil {
		return nil
	}
	if interrupted {
		err = fmt.Errorf("%w (%w)", ctx.Err(), err)
	}
	return fmt.Errorf("%s: %w", s.servers, err)
}

func (c *Client) borrow() *shared {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil {
		c.current = c.open()
	}
	c.current.users++
	return c.current
}

func (c *Client) giveBack(s *shared, failed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s.users--
	if failed && s == c.current {
		c.current = nil
		c.addresses = slices.Concat(c.addresses[1:], c.addresses[:1])
	}
	if s != c.current && s.users == 0 {
		s.Close()
	}
}

// Close closes the connections that no attempt is using. A later attempt makes new ones.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.current
	c.current = nil
	if s == nil || s.users > 0 {
		return nil
	}
	return s.Close()
}

func (c *Client) standalone() bool { return !c.options.Cluster && c.options.SentinelMaster == "" }

func (c *Client) open() *shared {
	silence()
	o, addresses := c.options, c.addresses
	patience := (&dial.Dialer{Timeout: o.Timeout}).Patience()
	settings := &redis.UniversalOptions{
		Addrs: slices.Clone(addresses), DB: o.DB, Username: o.Username, Password: string(o.Password), AuthEmptyPassword: true,
		MasterName: o.SentinelMaster, SentinelUsername: o.SentinelUsername, SentinelPassword: string(o.SentinelPassword),
		// The caller makes the next attempt.
		MaxRetries: -1, DialerRetries: 1,
		DialTimeout: patience * time.Duration(len(addresses)), ReadTimeout: cmp.Or(o.Timeout, -1), WriteTimeout: cmp.Or(o.Timeout, -1),
		PoolSize: c.Connections, PipelinePoolSize: -1, PoolTimeout: time.Hour,
		// Old servers and proxies know nothing else.
		Protocol: 2, DisableIdentity: true, MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
	settings.Dialer = func(ctx context.Context, _, address string) (net.Conn, error) {
		dialer := &dial.Dialer{Network: c.network, Addresses: []string{address}, TLS: c.tls, Timeout: o.Timeout}
		if c.standalone() {
			dialer.Addresses = addresses
		}
		dialed, err := dialer.Dial(ctx)
		if err != nil {
			return nil, err
		}
		return &conn{Conn: dialed.Conn, timeout: o.Timeout, names: c.Names}, nil
	}
	s := &shared{servers: strings.Join(addresses, ", ")}
	switch {
	case o.Cluster:
		cluster := settings.Cluster()
		cluster.DisableRoutingPolicies = true // they need the right to COMMAND
		s.UniversalClient = redis.NewClusterClient(cluster)
	case o.SentinelMaster != "":
		s.UniversalClient = redis.NewFailoverClient(settings.Failover())
	default:
		s.UniversalClient = redis.NewClient(settings.Simple())
	}
	return s
}
