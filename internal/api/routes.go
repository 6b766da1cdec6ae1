package api

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
)

// logstashVersion is the level of Logstash's API that this one speaks. Clients gate on it.
const logstashVersion = "9.1.0"

// object is a JSON object.
type object = map[string]any

type handler struct {
	Config
	guard   *guard
	mux     *http.ServeMux
	base    object // what every answer says of the node
	process *process
}

// request is one call of the API, with the pipelines as they were when it came.
type request struct {
	*http.Request
	pipelines []Pipeline
}

// failure is an answer other than 200.
type failure struct {
	status  int
	message string
}

func notFound() *failure { return &failure{http.StatusNotFound, "Not Found"} }

func newHandler(c Config, g *guard, address string) *handler {
	var ephemeral [16]byte
	_, _ = rand.Read(ephemeral[:]) // it cannot fail
	host := settings.Hostname()
	stable := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", host, c.Settings.NodeName, c.Settings.PathData))
	h := &handler{Config: c, guard: g, mux: http.NewServeMux(), process: newProcess(), base: object{
		"host": host, "version": logstashVersion, "sluice_version": c.Version, "http_address": address,
		"id": uuid([16]byte(stable[:])), "name": c.Settings.NodeName, "ephemeral_id": uuid(ephemeral), "snapshot": false,
	}}
	if id := c.Settings.ClusterUUID; id != "" {
		h.base["monitoring"] = object{"cluster_uuid": id}
	}
	for path, answer := range map[string]func(request) (object, *failure){
		"/{$}":                        h.root,
		"/_node":                      h.nodeInfo,
		"/_node/{sections}":           h.nodeInfo,
		"/_node/pipelines/{id}":       h.nodeInfo,
		"/_node/plugins":              h.plugins,
		"/_node/stats":                h.nodeStats,
		"/_node/stats/{sections}":     h.nodeStats,
		"/_node/stats/pipelines/{id}": h.nodeStats,
		"/_health_report":             h.healthReport,
		"/_node/hot_threads":          unsupported("Sluice has no Java threads; queue.health in /_node/stats/pipelines says where the time goes"),
		"/_node/logging":              unsupported("Sluice has one log level, the setting log.level"),
	} {
		h.mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) { h.answer(w, r, answer) })
	}
	h.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { fail(w, r, notFound()) })
	h.mux.HandleFunc("/_sluice/tap", h.private(h.tap))
	h.mux.HandleFunc("/_sluice/top", h.overview)
	h.mux.HandleFunc("/metrics", h.metrics)
	h.mux.HandleFunc("/livez", func(w http.ResponseWriter, _ *http.Request) { plain(w, http.StatusOK, "ok") })
	h.mux.HandleFunc("/readyz", h.ready)
	return h
}

func unsupported(why string) func(request) (object, *failure) {
	return func(request) (object, *failure) { return nil, &failure{http.StatusNotImplemented, why} }
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	if len(r.URL.Path) > 1 && r.URL.Path != "/ui/" {
		r.URL.Path, r.URL.RawPath = strings.TrimSuffix(r.URL.Path, "/"), strings.TrimSuffix(r.URL.RawPath, "/")
	}
	probe := r.URL.Path == "/livez" || r.URL.Path == "/readyz"
	switch {
	case h.guard.foreign(r):
		fail(w, r, &failure{http.StatusForbidden, "the API listens on loopback, and answers only to the host names localhost and that of api.http.host"})
	case !probe && !h.guard.authorized(r):
		w.Header().Set("WWW-Authenticate", `Basic realm="logstash-api"`)
		fail(w, r, &failure{http.StatusUnauthorized, "Unauthorized"})
	case h.servePage(w, r):
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		fail(w, r, &failure{http.StatusMethodNotAllowed, "the API only reads"})
	default:
		h.mux.ServeHTTP(w, r)
	}
}

// answer sends what build returns, over what every answer says of the node.
func (h *handler) answer(w http.ResponseWriter, r *http.Request, build func(request) (object, *failure)) {
	q := request{r, h.Pipelines()}
	var f *failure
	if r.URL.Path == "/" {
		f = h.awaitStatus(w, &q)
	}
	var body object
	if f == nil {
		body, f = build(q)
	}
	if f != nil {
		fail(w, r, f)
		return
	}
	all := maps.Clone(h.base)
	all["status"] = nodeStatus(q.pipelines).String()
	all["pipeline"] = batching(h.Settings.Workers, h.Settings.BatchSize)
	maps.Copy(all, body)
	send(w, r, http.StatusOK, all)
}

func batching(workers, batchSize int) object {
	return object{"workers": workers, "batch_size": batchSize, "batch_delay": 0}
}

// awaitStatus carries out ?wait_for_status=COLOUR&timeout=TIME.
func (h *handler) awaitStatus(w http.ResponseWriter, q *request) *failure {
	query := q.URL.Query()
	if !query.Has("wait_for_status") {
		return nil
	}
	want := slices.Index([]string{"green", "yellow", "red"}, strings.ToLower(query.Get("wait_for_status")))
	timeout, err := load.ParseDuration(query.Get("timeout"), time.Second)
	if want < 0 || err != nil {
		return &failure{http.StatusBadRequest, "wait_for_status takes green, yellow or red, and needs a timeout such as 30s"}
	}
	deadline := time.Now().Add(timeout)
	_ = http.NewResponseController(w).SetWriteDeadline(deadline.Add(writeTimeout)) // or else the server's own holds
	for ; nodeStatus(q.pipelines) > monitor.Status(want); q.pipelines = h.Pipelines() {
		if !time.Now().Before(deadline) || q.Context().Err() != nil {
			return &failure{http.StatusRequestTimeout, "the status did not become " + monitor.Status(want).String() + " in time"}
		}
		time.Sleep(min(time.Until(deadline), 200*time.Millisecond))
	}
	return nil
}

// sections builds those that the path asks for, or all of them.
func (q request) sections(builders map[string]func() any) (object, *failure) {
	wanted := q.PathValue("sections")
	if q.PathValue("id") != "" {
		wanted = "pipelines"
	}
	body := object{}
	for name, build := range builders {
		if wanted == "" || slices.Contains(strings.Split(strings.ReplaceAll(wanted, " ", ""), ","), name) {
			body[name] = build()
		}
	}
	if len(body) == 0 || q.PathValue("id") != "" && len(body["pipelines"].(object)) == 0 {
		return nil, notFound()
	}
	return body, nil
}

// eachPipeline describes the pipeline that the path names, or all of them, by id.
func (q request) eachPipeline(describe func(Pipeline) object) object {
	all := object{}
	for _, p := range q.pipelines {
		if id := q.PathValue("id"); id == "" || id == p.Settings.PipelineID {
			all[p.Settings.PipelineID] = describe(p)
		}
	}
	return all
}

func (q request) flag(name string) bool {
	return slices.Contains([]string{"true", "t", "yes", "y", "1"}, strings.ToLower(q.URL.Query().Get(name)))
}

func fail(w http.ResponseWriter, r *http.Request, f *failure) {
	send(w, r, f.status, object{"path": r.URL.Path, "status": f.status, "error": object{"message": f.message}})
}

func send(w http.ResponseWriter, r *http.Request, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	if r.URL.Query().Has("pretty") {
		encoder.SetIndent("", "  ")
	}
	_ = encoder.Encode(body) // it fails only if the client has gone
}

func plain(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text+"\n") // it fails only if the client has gone
}

func uuid(b [16]byte) string {
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// timestamp returns RFC 3339 text, or null for the zero time.
func timestamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

func textOrNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}
