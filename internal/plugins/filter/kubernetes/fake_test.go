package kubernetes

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin/plugintest"
)

// fakeAPI lists one pod a page, and sends the lines of changes to its watch. An empty one ends the watch.
type fakeAPI struct {
	*httptest.Server
	changes chan string

	mu       sync.Mutex
	listed   []string
	single   map[string]string
	token    string
	fault    http.HandlerFunc
	requests []string
}

func newFakeAPI(t testing.TB, listed ...string) *fakeAPI {
	a := &fakeAPI{changes: make(chan string), listed: listed, single: map[string]string{}}
	a.Server = httptest.NewServer(a)
	t.Cleanup(a.Close)
	return a
}

func (a *fakeAPI) with(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func (a *fakeAPI) count(text string) (n int) {
	a.with(func() { n = strings.Count(strings.Join(a.requests, "\n"), text) })
	return n
}

func (a *fakeAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	a.requests = append(a.requests, r.URL.String())
	fault, token, listed, single := a.fault, a.token, a.listed, a.single[r.URL.Path]
	a.mu.Unlock()
	switch query := r.URL.Query(); {
	case fault != nil:
		fault(w, r)
	case token != "" && r.Header.Get("Authorization") != "Bearer "+token:
		http.Error(w, `{"message":"Unauthorized"}`, http.StatusUnauthorized)
	case single != "":
		fmt.Fprint(w, single)
	case r.URL.Path != "/api/v1/pods" || query.Get("fieldSelector") != "spec.nodeName=n1":
		http.NotFound(w, r)
	case query.Has("watch"):
		for line := " "; line != ""; {
			fmt.Fprintln(w, line)
			w.(http.Flusher).Flush()
			select {
			case line = <-a.changes:
			case <-r.Context().Done():
				return
			}
		}
	default:
		page, _ := strconv.Atoi(query.Get("continue"))
		next := ""
		if page+1 < len(listed) {
			next = strconv.Itoa(page + 1)
		}
		fmt.Fprintf(w, `{"metadata":{"resourceVersion":"10","continue":%q},"items":[%s]}`, next, strings.Join(listed[page:min(page+1, len(listed))], ""))
	}
}

func (a *fakeAPI) send(kind, object string) {
	a.changes <- fmt.Sprintf(`{"type":%q,"object":%s}`, kind, object)
}

func idOf(n int) string { return strings.Repeat(strconv.Itoa(n), 64) }

// pod is the nth with its name, and has the label run.
func pod(name string, n int, run string) string {
	return fmt.Sprintf(`{"metadata":{"name":%q,"namespace":"shop","uid":"u%d-%s","resourceVersion":"11","labels":{"run":%q}},"spec":{"nodeName":"n1"},
		"status":{"containerStatuses":[{"name":"app","containerID":"containerd://%s"}]}}`, name, n, name, run, idOf(n))
}

func link(name string, n int) string {
	return fmt.Sprintf("/var/log/containers/%s_shop_app-%s.log", name, idOf(n))
}

func line(path string) string { return fmt.Sprintf(`{"@metadata":{"path":%q}}`, path) }

type rig struct {
	t       *testing.T
	objects *objects
	worker  *plugintest.Worker
}

func (a *fakeAPI) options(more string) string {
	if !strings.Contains(more, "token_file") {
		more += `,"token_file":""`
	}
	return fmt.Sprintf(`{"url":%q,"cluster_ca":[],%s}`, a.URL, more)
}

func start(t *testing.T, l *plugintest.Loader, options string) rig {
	if l == nil {
		l = plugintest.NewLoader(t, Spec())
	}
	in := plugintest.Start(t, l, options)
	return rig{t, in.Plugin.(*filter).objects, plugintest.NewWorker(t, in)}
}

// run returns the label run that a line of the file gets, or else its tags.
func (r rig) run(path string) string {
	e := r.worker.Run(plugintest.Events(r.t, line(path)))[0]
	if run, found := e.Text(event.MustPath("[kubernetes][labels][run]")); found {
		return run
	}
	tags, _ := e.Root().Get("tags")
	return tags.Text()
}

const unknown = `["_kubernetesfailure"]`

func (r rig) want(path, run string) {
	r.t.Helper()
	if got := r.run(path); got != run {
		r.t.Errorf("%s gets %s, want %s", path, got, run)
	}
}

func (r rig) await(path, run string) {
	r.t.Helper()
	until(r.t, path+" to get "+run, func() bool { return r.run(path) == run })
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}
