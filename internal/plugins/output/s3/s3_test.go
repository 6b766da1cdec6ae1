package s3

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/internal/net/aws/awstest"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/plugins/codec/jsonlines"
	"github.com/sluice/sluice/internal/plugins/codec/line"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/store/storetest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const keys = `, "access_key_id": "sluice", "secret_access_key": "sluice-secret"`

// TestMain keeps the machine's own credentials and services out of every test.
func TestMain(m *testing.M) {
	awstest.Isolate()
	os.Exit(m.Run())
}

// bucket is a fake S3 server.
type bucket struct {
	options string
	down    atomic.Bool
	mu      sync.Mutex
	objects map[string]string
	header  http.Header // of the latest upload
}

func newBucket(t *testing.T) *bucket {
	b := &bucket{objects: map[string]string{}}
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		b.mu.Lock()
		defer b.mu.Unlock()
		switch key := strings.TrimPrefix(r.URL.Path, "/b/"); {
		case strings.HasPrefix(key, "long/"):
			http.Error(w, "<Error><Code>KeyTooLongError</Code></Error>", http.StatusBadRequest)
		case b.down.Load() || strings.HasPrefix(key, "denied/"):
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
		case r.Method == http.MethodDelete:
			delete(b.objects, key)
		default:
			b.objects[key], b.header = unpacked(t, key, data), r.Header
		}
	}))
	t.Cleanup(s.Close)
	b.options = fmt.Sprintf(`"bucket": "b", "endpoint": %q`, s.URL)
	return b
}

// unpacked reads only the first member of a gzip file.
func unpacked(t *testing.T, key string, data []byte) string {
	if strings.HasSuffix(key, ".gz") {
		r, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			r.Multistream(false)
			data, err = io.ReadAll(r)
		}
		if err != nil {
			t.Errorf("%s: %v", key, err)
		}
	}
	return string(data)
}

func (b *bucket) all() map[string]string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.objects)
}

func (b *bucket) texts() []string { return slices.Sorted(maps.Values(b.all())) }

func loader(t *testing.T, disk store.FS) *plugintest.Loader {
	l := plugintest.NewLoader(t, spec(disk), line.Spec(), jsonlines.Spec())
	if _, fake := disk.(*storetest.FS); fake {
		l.Host.DataDir = "/data"
	}
	return l
}

const (
	messages  = `, "codec": {"line": {"format": "%{message}"}}, "retry_delay": 0`
	unchecked = `, "validate_credentials_on_root_bucket": false`
)

func start(t *testing.T, disk store.FS, options string) (*plugintest.Instance, *output) {
	in := plugintest.Start(t, loader(t, disk), "{"+options+keys+"}")
	o := in.Plugin.(*output)
	uploads := o.uploads
	uploads.Start()
	t.Cleanup(func() { uploads.Finish(t.Context()) })
	return in, o
}

// finish does what the engine does at the end, for an output that is started and has no uploads yet.
func finish(t *testing.T, o *output) delivery.Health {
	uploads := o.uploads
	uploads.Start()
	uploads.Finish(t.Context())
	if err := o.Close(); err != nil {
		t.Error(err)
	}
	return uploads.Health()
}

func deliver(t *testing.T, in *plugintest.Instance, texts ...string) {
	t.Helper()
	for _, text := range texts {
		plugintest.Deliver(t, in, fmt.Sprintf(`{"message": %q}`, text))
	}
}

// flush uploads all that the spool holds.
func flush(t *testing.T, o *output) {
	o.spool.mu.Lock()
	o.spool.sealAll()
	o.spool.mu.Unlock()
	linktest.Eventually(t, "the uploads", func() bool { return o.spool.waiting() == 0 })
}

func TestContract(t *testing.T) {
	for _, encoding := range []string{"none", "gzip"} {
		plugintest.Output(t, func(t *testing.T) plugintest.Destination {
			b, disk := newBucket(t), storetest.New()
			in, o := start(t, disk, b.options+`, "codec": "json_lines", "size_file": 50000, "encoding": "`+encoding+`"`)
			return plugintest.Destination{
				Output: in,
				Received: func() []string {
					flush(t, o)
					return plugintest.Messages(t, strings.Join(b.texts(), ""))
				},
				Break: func() func() {
					disk.Hook(func(op storetest.Op, _ string) error { return map[storetest.Op]error{storetest.Sync: syscall.EIO}[op] })
					return func() { disk.Hook(nil) }
				},
			}
		})
	}
}

func TestRotation(t *testing.T) {
	for options, want := range map[string][]string{
		`, "size_file": 1`:                                 {"a\n", "b\n"},
		`, "spool_max_bytes": 1`:                           {"a\n"},
		`, "rotation_strategy": "time", "time_file": 1e-9`: nil,
	} {
		b := newBucket(t)
		in, _ := start(t, storetest.New(), b.options+messages+unchecked+options)
		deliver(t, in, "a", "b")
		linktest.Eventually(t, options, func() bool {
			return want != nil && slices.Equal(b.texts(), want) || want == nil && strings.Join(b.texts(), "") == "a\nb\n"
		})
	}
}

func TestNamesHeadersAndTheFinalUpload(t *testing.T) {
	b := newBucket(t)
	in := plugintest.Start(t, loader(t, store.OS{}), "{"+b.options+keys+messages+`, "prefix": "/logs/%{message}/", "tags": ["x", "y"], "encoding": "gzip",
		"server_side_encryption": true, "server_side_encryption_algorithm": "aws:kms", "ssekms_key_id": "k"}`)
	o := in.Plugin.(*output)
	deliver(t, in, "../a b?c#%2F<\n", "../a b?c#%2F<\n")
	if got := plugintest.Send(t.Context(), in, plugintest.Events(t, `{"message": "`+strings.Repeat("x", 1000)+`"}`)); !linktest.IsRejected(got[0]) {
		t.Errorf("a key that is too long: %v", got)
	}
	if finish(t, o); len(b.all()) != 1 {
		t.Fatal(b.all())
	}
	for key, text := range b.all() {
		if !regexp.MustCompile(`^logs/__/a b\?c#%2F__/ls\.s3\.[-0-9a-f]{36}\.[-0-9]{10}T\d\d\.\d\d\.tag_x\.y\.part0\.txt\.gz$`).MatchString(key) || strings.Count(text, "..") != 2 {
			t.Errorf("%q holds %q", key, text)
		}
	}
	for name, want := range map[string]string{"Content-Encoding": "gzip", "X-Amz-Acl": "private", "X-Amz-Server-Side-Encryption": "aws:kms", "X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id": "k"} {
		if got := b.header.Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if left, _ := o.spool.list(o.dir); len(left) > 0 {
		t.Errorf("%d files are left", len(left))
	}
}

func TestTheChecksumCanBeLeftOut(t *testing.T) {
	for _, c := range []struct {
		variable, setting string
		want              bool
	}{{"", "", true}, {"", "when_required", false}, {"WHEN_REQUIRED", "", false}, {"when_required", "when_supported", true}} {
		t.Setenv("AWS_REQUEST_CHECKSUM_CALCULATION", c.variable)
		b, more := newBucket(t), ""
		if c.setting != "" {
			more = fmt.Sprintf(`, "additional_settings": {"request_checksum_calculation": %q}`, c.setting)
		}
		in, o := start(t, store.OS{}, b.options+messages+unchecked+more)
		deliver(t, in, "a")
		flush(t, o)
		if len(b.texts()) != 1 || (b.header.Get("X-Amz-Checksum-Sha256") != "") != c.want {
			t.Errorf("%+v: %v", c, b.header)
		}
	}
}

func TestOutage(t *testing.T) {
	b := newBucket(t)
	b.down.Store(true)
	in, o := start(t, storetest.New(), b.options+messages+`, "size_file": 1, "spool_max_bytes": 350`)
	linktest.WantRetry(t, in, "validate_credentials_on_root_bucket")
	b.down.Store(false)
	deliver(t, in, "a")
	flush(t, o)

	b.down.Store(true)
	deliver(t, in, "b")
	linktest.Eventually(t, "the trouble to show", func() bool { return o.spool.trouble() != nil })
	deliver(t, in, "c")
	linktest.WantRetry(t, in, "spool_max_bytes: uploading")
	if !strings.Contains(o.spool.trouble().Error(), "403 AccessDenied") {
		t.Errorf("the trouble is %v", o.spool.trouble())
	}
	b.down.Store(false)
	flush(t, o)
	if got := b.texts(); o.spool.trouble() != nil || !slices.Equal(got, []string{"a\n", "b\n", "c\n"}) {
		t.Errorf("afterwards: %q, %v", got, o.spool.trouble())
	}
}

func TestRejectedObjectsHoldNothingAgainstOtherEvents(t *testing.T) {
	b := newBucket(t)
	in, o := start(t, storetest.New(), b.options+messages+unchecked+`, "prefix": "%{message}", "size_file": 1, "spool_max_bytes": 350`)
	reject := func(resting int) {
		deliver(t, in, "long")
		linktest.Eventually(t, "the rejection", func() bool {
			o.spool.mu.Lock()
			defer o.spool.mu.Unlock()
			return len(o.spool.resting) == resting
		})
	}
	reject(1)
	for range 20 { // each must wait for the room of the last
		deliver(t, in, "fine")
	}
	linktest.Eventually(t, "the uploads", func() bool { return len(b.texts()) == 20 })
	reject(2)
	linktest.WantRetry(t, in, "only rejected objects")
}

func TestWhoIsAtFaultForARefusal(t *testing.T) {
	for _, c := range []struct {
		prefix, options string
		down, rejected  bool
	}{
		{prefix: "denied", rejected: true},
		{prefix: "long", options: unchecked, rejected: true},
		{prefix: "denied", options: unchecked},
		{prefix: "fine", down: true},
	} {
		b := newBucket(t)
		in := plugintest.Start(t, loader(t, storetest.New()), "{"+b.options+keys+messages+c.options+`, "prefix": "%{message}"}`)
		o := in.Plugin.(*output)
		deliver(t, in, c.prefix)
		b.down.Store(c.down)
		if h := finish(t, o); linktest.IsRejected(h.LastError) != c.rejected || h.FailingSince.IsZero() != c.rejected || o.spool.waiting() == 0 {
			t.Errorf("%+v: the health is %+v, with %d bytes kept", c, h, o.spool.waiting())
		}
	}
}

// crashed returns the disk after a run that delivered "a" and "b" and lost power while writing "c".
func crashed(t *testing.T, b *bucket, seed uint64) (next *storetest.FS) {
	disk := storetest.New()
	loaded, _ := plugintest.Load(t, loader(t, disk), "{"+b.options+messages+unchecked+keys+`, "encoding": "gzip"}`)
	in := loaded[0]
	o := in.Plugin.(*output)
	if err := o.spool.open(true, nil, o.log); err != nil {
		t.Fatal(err)
	}
	deliver(t, in, "a", "b")
	disk.Hook(func(op storetest.Op, _ string) error {
		if op == storetest.Sync {
			next = disk.PowerLoss(seed)
		}
		return nil
	})
	if got := plugintest.Send(t.Context(), in, plugintest.Events(t, `{"message": "c"}`)); got[0] == nil {
		t.Error("an event was delivered without a sync")
	}
	return next
}

func TestPowerLoss(t *testing.T) {
	for seed := range uint64(20) {
		b := newBucket(t)
		_, o := start(t, crashed(t, b, seed), b.options)
		flush(t, o)
		if got := strings.Join(b.texts(), "|"); got != "a\nb\n" && got != "a\nb\nc\n" {
			t.Errorf("seed %d: %q", seed, got)
		}
	}
}

func TestWhoRestores(t *testing.T) {
	for _, c := range []struct {
		id, bucket, options string
		objects             int
	}{{"renamed", "b", "", 1}, {"s3", "b", `, "restore": false`, 0}, {"s3", "other", "", 0}} {
		b := newBucket(t)
		l := loader(t, crashed(t, b, 0))
		v := loadtest.Vertex(t, loadtest.Of(l).Catalog[0], "{"+strings.Replace(b.options, `"b"`, strconv.Quote(c.bucket), 1)+keys+c.options+"}")
		v.ID = c.id
		o := loadtest.Of(l).Load(v, new(plugin.Problems)).Plugin.(*output)
		err := o.Start(t.Context())
		if finish(t, o); err != nil || len(b.all()) != c.objects {
			t.Errorf("%+v: %q, %v", c, b.all(), err)
		}
	}
}

func TestSpoolOfVersion1(t *testing.T) {
	for name, damage := range map[string]bool{"intact": false, "damaged": true} {
		b, disk := newBucket(t), storetest.New()
		want := map[string]string{"text/a.txt": "one\ntwo\n", "gzip/b.txt.gz": "one\ntwo\n"}
		files, _ := filepath.Glob("testdata/v1/*.spool")
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if damage {
				data[bytes.Index(data, []byte("one"))]++
				want = map[string]string{"text/a.txt": "two\n", "gzip/b.txt.gz": "two\n"}
			}
			disk.Put("/data/s3/main/b/s3/"+filepath.Base(file), data)
		}
		_, o := start(t, disk, b.options)
		if flush(t, o); !maps.Equal(b.all(), want) {
			t.Errorf("%s: got %q", name, b.all())
		}
	}
}

func TestLaterVersionIsKept(t *testing.T) {
	disk, path := storetest.New(), "/data/s3/main/b/s3/"+fileName(1, 2)
	disk.Put(path, store.AppendFrame(nil, 2, store.Frame{Version: formatVersion + 1}))
	health := finish(t, plugintest.Start(t, loader(t, disk), "{"+newBucket(t).options+keys+"}").Plugin.(*output))
	if _, missing := store.ReadFile(disk, path); missing != nil || !strings.Contains(fmt.Sprint(health.LastError), "later release") {
		t.Error(missing, health)
	}
}

func FuzzSpoolFile(f *testing.F) {
	f.Add([]byte("one\n"), []byte("two\n"), []byte("tail"))
	f.Fuzz(func(t *testing.T, first, second, tail []byte) {
		const salt = 0x5eed
		data := append(store.AppendFrame(store.AppendFrame(nil, salt, pack(first, true)), salt, pack(second, true)), tail...)
		b, err := readBody(bytes.NewReader(data), &object{salt: salt, size: int64(len(data))})
		if err != nil {
			t.Fatal(err)
		}
		packed, _ := io.ReadAll(b.reader())
		if got := unpacked(t, b.key, packed); got != string(first)+string(second) || sha256.Sum256(packed) != b.sha256 {
			t.Fatalf("got %q", got)
		}
	})
}

func TestWrongOptions(t *testing.T) {
	for options, want := range map[string]string{
		`"size_file": 0`: "above 0", `"prefix": "a<"`: "may not hold", `"endpoint": "s3.example"`: "http://", `"signature_version": "v2"`: "v4",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, loader(t, store.OS{}), `{"bucket": "b", `+options+keys+"}"), plugin.CodeInvalidOption, want)
	}
}
