// Package ui is the web UI: the pages under /ui/, and the routes under /ui/api/ that only they
// call. Those routes ship with the pages, and are no public interface. Nothing here changes a
// running pipeline, and nothing runs while nobody looks.
package ui

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/supervisor"
	"github.com/sluice/sluice/plugin"
)

//go:embed assets
var assets embed.FS

// Config is what the UI needs.
type Config struct {
	// Settings are those of the process.
	Settings *settings.Settings
	Catalog  load.Catalog
	// Summary says what a plugin does, in a sentence.
	Summary func(plugin.Spec) string
	// Host serves traces of the running graphs. A config from a browser never gets it.
	Host load.Host
	// Pipelines returns those that there are now. It is called from many goroutines.
	Pipelines func() []supervisor.Status
}

// UI answers the requests for /ui and below. It is safe for concurrent use.
type UI struct {
	Config
	// One of these is held while a request's body is worked on, which bounds what browsers cost.
	// Each kind of work has its own, so that a slow trace holds up nothing else.
	drawing, working, tracing, trying chan struct{}
	viewers                           viewers
}

// New returns a UI, and does no work.
func New(c Config) *UI {
	turns := func(n int) chan struct{} { return make(chan struct{}, n) }
	return &UI{Config: c, drawing: turns(1), working: turns(1), tracing: turns(16), trying: turns(4)}
}

const (
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
	maxBody = 4 << 20
	// bodyTimeout keeps a client that stalls from holding its turn.
	bodyTimeout = 30 * time.Second
)

// request is one call from a page.
type request struct {
	*http.Request
	// locked is why the caller may see neither configs nor events, or empty.
	locked  string
	control *http.ResponseController
}

// refusal is an error with a status other than 400.
type refusal struct {
	status int
	error
}

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Errorf(format, args...)}
}

// Serve answers a request that the API has authenticated and, if it is for /ui/api/, found to come
// from its own origin. locked is why the caller may see only the graph's shape and its counters,
// or empty.
func (u *UI) Serve(w http.ResponseWriter, r *http.Request, locked string) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	name, isCall := strings.CutPrefix(r.URL.Path, "/ui/api/")
	if !isCall {
		serveAsset(w, r)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	body, err := u.call(name, request{r, locked, http.NewResponseController(w)})
	status := http.StatusOK
	if err != nil {
		status, body = http.StatusBadRequest, map[string]any{"error": map[string]string{"message": err.Error()}}
		if r, ok := errors.AsType[refusal](err); ok {
			status = r.status
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}

func (u *UI) call(name string, q request) (any, error) {
	route, found := map[string]struct {
		answer  func(request) (any, error)
		private bool
	}{
		"GET live":     {u.live, false},
		"GET graph":    {u.graph, false},
		"GET search":   {u.search, false},
		"GET tap":      {u.tap, true},
		"GET plugins":  {u.plugins, false},
		"GET syntaxes": {syntaxes, false},
		"POST layout":  {posted(u.drawing, arrange), false},
		"POST trace":   {posted(u.tracing, u.trace), true},
		"POST parse":   {posted(u.working, u.parse), true},
		"POST try":     {posted(u.trying, u.try), true},
		"POST export":  {posted(u.working, u.export), true},
	}[q.Method+" "+name]
	switch {
	case !found:
		return nil, refuse(http.StatusNotFound, "there is no %s %s", q.Method, q.URL.Path)
	case route.private && q.locked != "":
		return nil, refuse(http.StatusForbidden, "%s", q.locked)
	}
	return route.answer(q)
}

// posted decodes a request's body for answer, and has such requests take turns. One that waits
// has not been read, so it costs no memory.
func posted[T any](turn chan struct{}, answer func(request, T) (any, error)) func(request) (any, error) {
	return func(q request) (any, error) {
		if kind, _, _ := mime.ParseMediaType(q.Header.Get("Content-Type")); kind != "application/json" { // which no form can send
			return nil, refuse(http.StatusUnsupportedMediaType, "the body must be application/json")
		}
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
		case <-q.Context().Done():
			return nil, q.Context().Err()
		}
		_ = q.control.SetReadDeadline(time.Now().Add(bodyTimeout)) // where there is none, the server's own holds
		var body T
		err := json.NewDecoder(q.Body).Decode(&body)
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return nil, refuse(http.StatusRequestEntityTooLarge, "the request is larger than %d MiB", maxBody>>20)
		} else if err != nil {
			return nil, fmt.Errorf("read the request: %w", err)
		}
		_ = q.control.SetReadDeadline(time.Time{})
		return answer(q, body)
	}
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name, below := strings.CutPrefix(r.URL.Path, "/ui/")
	if name == "" {
		name = "index.html"
	}
	text, err := fs.ReadFile(assets, "assets/"+name)
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "pages can only be read", http.StatusMethodNotAllowed)
	case !below:
		w.Header().Set("Location", "ui/") // relative, for a proxy that adds a prefix
		w.WriteHeader(http.StatusFound)
	case err != nil:
		http.NotFound(w, r)
	default:
		// Not the system's table of types, which may be wrong about scripts.
		kinds := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
		w.Header().Set("Content-Type", kinds[path.Ext(name)]+"; charset=utf-8")
		_, _ = w.Write(text) // it fails only if the client has gone
	}
}
