package s3

import (
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws/awstest"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/plugins/codec/cloudtrail"
	"github.com/sluice/sluice/internal/plugins/codec/line"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestMain(m *testing.M) {
	awstest.Isolate()
	os.Exit(m.Run())
}

type stored struct {
	content string
	second  int64
}

func (s stored) etag() string { return fmt.Sprintf(`"%x"`, md5.Sum([]byte(s.content))) }

// fake is an S3 server with the bucket b, whose listings have two objects a page.
type fake struct {
	url string

	mu       sync.Mutex
	objects  map[string]stored
	listings int
	// denied has "METHOD key" for the requests that fail, and cut the bytes after which a download breaks.
	denied map[string]bool
	cut    int
}

func newFake(t *testing.T) *fake {
	f := &fake{objects: map[string]stored{}, denied: map[string]bool{}}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func (f *fake) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (f *fake) put(key, content string, second int64) {
	f.locked(func() { f.objects[key] = stored{content, second} })
}

func (f *fake) keys() (keys string) {
	f.locked(func() { keys = strings.Join(slices.Sorted(maps.Keys(f.objects)), " ") })
	return keys
}

// awaitListings returns once a whole listing has begun and been dealt with.
func (f *fake) awaitListings(t *testing.T) {
	var target int
	f.locked(func() { target = f.listings + 2 })
	linktest.Eventually(t, "two listings", func() (reached bool) {
		f.locked(func() { reached = f.listings >= target })
		return reached
	})
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := strings.TrimPrefix(r.URL.Path, "/b/")
	o, exists := f.objects[key]
	switch {
	case r.URL.Query().Has("list-type"):
		f.list(w, r.FormValue("continuation-token"))
	case f.denied[r.Method+" "+key]:
		http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
	case !exists:
		http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
	case r.Method == http.MethodDelete:
		delete(f.objects, key)
	default:
		w.Header().Set("ETag", o.etag())
		if f.cut > 0 {
			w = &breaking{w, f.cut}
		}
		http.ServeContent(w, r, "", time.Unix(o.second, 0), strings.NewReader(o.content))
	}
}

func (f *fake) list(w io.Writer, after string) {
	if after == "" {
		f.listings++
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(f.objects)), func(key string) bool { return key <= after })
	fmt.Fprint(w, "<ListBucketResult><EncodingType>url</EncodingType>")
	if len(keys) > 2 {
		keys = keys[:2]
		fmt.Fprintf(w, "<IsTruncated>true</IsTruncated><NextContinuationToken>%s</NextContinuationToken>", keys[1])
	}
	for _, key := range keys {
		o := f.objects[key]
		fmt.Fprintf(w, "<Contents><Key>%s</Key><ETag>%s</ETag><Size>%d</Size><LastModified>%s</LastModified></Contents>",
			url.QueryEscape(key), o.etag(), len(o.content), time.Unix(o.second, 0).UTC().Format(time.RFC3339))
	}
	fmt.Fprint(w, "</ListBucketResult>")
}

type breaking struct {
	http.ResponseWriter
	left int
}

func (b *breaking) Write(p []byte) (int, error) {
	n, err := b.ResponseWriter.Write(p[:min(len(p), b.left)])
	b.left -= n
	return n, err
}

func packed(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

func loader(t *testing.T) *plugintest.Loader {
	return plugintest.NewLoader(t, Spec(), line.Spec(), cloudtrail.Spec())
}

// running is an input whose events the test acknowledges.
type running struct {
	*plugintest.Instance
	t    *testing.T
	sink *plugintest.Sink
	stop func() []*event.Event
	seen int
}

func run(t *testing.T, l *plugintest.Loader, endpoint, options string, adjust ...func(*input)) *running {
	r := &running{t: t, Instance: plugintest.Start(t, l, fmt.Sprintf(`{"endpoint": %q, %s, %s}`, endpoint, awstest.Keys, options))}
	for _, f := range adjust {
		f(r.Plugin.(*input))
	}
	sink, stop := plugintest.RunUntilStopped(t, r.Instance)
	r.sink, r.stop = sink, sync.OnceValue(stop)
	t.Cleanup(func() { r.stop() })
	return r
}

// next wants the messages of the next events, and returns those.
func (r *running) next(want ...string) []*event.Event {
	r.t.Helper()
	events := linktest.Await(r.t, r.sink, r.seen+len(want))[r.seen:][:len(want)]
	r.seen += len(want)
	for i, e := range events {
		if got := text(e, "message"); got != want[i] {
			r.t.Fatalf("event %d is %q, want %q", i, got, want)
		}
	}
	return events
}

// end stops and closes the input, and wants no further events.
func (r *running) end() {
	r.t.Helper()
	if events := r.stop(); len(events) > r.seen {
		r.t.Errorf("%d more events came, first %s", len(events)-r.seen, plugintest.JSON(events[r.seen]))
	}
	if err := r.Plugin.(io.Closer).Close(); err != nil {
		r.t.Error(err)
	}
}

func text(e *event.Event, field string) string {
	v, _ := e.Get(event.MustPath(field))
	return v.Text()
}
