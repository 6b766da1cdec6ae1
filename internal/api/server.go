// Package api serves the monitoring API: Logstash's, with its paths, fields and formulas, and
// beside it Prometheus metrics and the probes of an orchestrator. It only reads.
package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/config/secrets"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/supervisor"
	"github.com/sluice/sluice/internal/ui"
	"github.com/sluice/sluice/plugin"
)

// Config is what a Server needs.
type Config struct {
	// Settings are those of the process.
	Settings *settings.Settings
	// Version is Sluice's own.
	Version string
	Catalog load.Catalog
	// Pipelines returns those that there are now, none while the process starts. It is called for
	// each request, from many goroutines.
	Pipelines func() []Pipeline
	// Totals returns the counts of the whole process, which a reload does not reset.
	Totals func() supervisor.Totals
	// Watch returns the pipeline with the given id, or with an empty id the only one; or else nil.
	Watch func(id string) *engine.Watch
	// Memory is limits.memory, or nil.
	Memory *budget.Budget
	// Secrets, unless it is nil, knows what no answer may show.
	Secrets *secrets.Store
	// UI serves /ui/, unless it is nil.
	UI  *ui.UI
	Log *slog.Logger
}

// Pipeline is one pipeline as the API shows it.
type Pipeline struct {
	*engine.Snapshot
	// Reloads outlive each run of the pipeline.
	Reloads supervisor.Reloads
}

// Server is a running API.
type Server struct {
	// URL is where it listens, such as http://127.0.0.1:9600.
	URL string

	http *http.Server
	done chan struct{}
}

// ErrNoPort says that the API could listen on none of its ports.
var ErrNoPort = errors.New("the API cannot listen")

// Start checks the api.* settings, and serves in the background until Close.
func Start(c Config) (*Server, error) {
	s := c.Settings
	plan, problems := newPlan(s, c.Log)
	var err error
	for _, p := range problems {
		if p.Severity == plugin.SeverityError {
			err = errors.Join(err, errors.New(p.Message))
		} else {
			c.Log.Warn(p.Message)
		}
	}
	if err != nil {
		return nil, err
	}
	guard, secure, host := plan.guard, plan.tls, strings.Trim(s.Host, "[]")
	listener, err := listen(host, plan.firstPort, plan.lastPort)
	if err != nil {
		return nil, fmt.Errorf("%w on api.http.host %s with api.http.port %s: %w", ErrNoPort, host, s.Port, err)
	}
	bound := listener.Addr().(*net.TCPAddr)
	address, scheme := net.JoinHostPort(host, strconv.Itoa(bound.Port)), "http"
	if secure != nil {
		listener, scheme = tls.NewListener(listener, secure), "https"
	}
	c.Log.Info("the API is listening", "url", scheme+"://"+address)
	guard.loopback, guard.host = bound.IP.IsLoopback(), host
	if warning := exposure(guard.loopback, guard.basic, secure != nil); warning != "" {
		c.Log.Warn(warning, "address", address)
	}
	return newServer(listener, scheme+"://"+address, hidingSecrets(c.Secrets, newHandler(c, guard, address)), c.Log), nil
}

func newServer(listener net.Listener, url string, handler http.Handler, log *slog.Logger) *Server {
	server := &Server{URL: url, done: make(chan struct{}), http: &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: writeTimeout, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}}
	go func() {
		defer close(server.done)
		if err := server.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("the API has stopped", "error", err)
		}
	}()
	return server
}

const writeTimeout = 30 * time.Second

// exposure returns what is unwise about how the API listens, if anything.
func exposure(loopback, auth, encrypted bool) string {
	switch {
	case loopback:
	case !auth:
		return "the API is open to other machines without a password; set api.auth.type to basic, or api.http.host to 127.0.0.1"
	case !encrypted:
		return "the API's password crosses the network in the clear; set api.ssl.enabled"
	}
	return ""
}

// Close stops the server, after a moment for the answers that are under way.
func (s *Server) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close() // the listener is closed already, and only it can fail
	}
	<-s.done
}

// listen takes the first free port of a range.
func listen(host string, first, last uint64) (listener net.Listener, err error) {
	for port := first; port <= last; port++ {
		listener, err = net.Listen("tcp", net.JoinHostPort(host, strconv.FormatUint(port, 10)))
		if _, unknown := errors.AsType[*net.DNSError](err); unknown || err == nil {
			break
		}
	}
	return listener, err
}
