package s3

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/net/aws/awstest"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const listing = `"bucket": "b", "interval": 0.01`

func TestEachObjectIsReadOnceWheneverItAppears(t *testing.T) {
	t.Parallel()
	f, l := newFake(t), loader(t)
	f.put("z+ a%.log", "1\r\n2", 100)
	f.put("b.gz", packed("3\n")+packed("4\n"), 200)
	f.put("c", "5\n", 200)
	f.put("folder/", "no", 1)
	f.put("skip.tmp", "no", 1)
	options := listing + `, "exclude_pattern": "tmp$"`
	r := run(t, l, f.url, options, func(in *input) { in.finder.(*lister).most = 2 })
	events := r.next("1", "2", "3", "4", "5")
	if key := text(events[0], "[@metadata][s3][key]"); key != "z+ a%.log" {
		t.Errorf("the key is %q", key)
	}
	f.awaitListings(t) // objects whose events are under way are not read again
	plugintest.Ack(events[:4], nil)
	f.put("a", "same second", 200)
	plugintest.Ack(r.next("same second"), nil)
	r.end()

	f.put("late", "late", 5)
	f.put("a", "rewritten", 200)
	restarted := loader(t)
	restarted.Host.DataDir = l.Host.DataDir
	r = run(t, restarted, f.url, options)
	events = r.next("late", "rewritten", "5")
	plugintest.Ack(events[:2], nil)
	plugintest.Ack(events[2:], errors.New("lost"))
	plugintest.Ack(r.next("5"), nil)
	f.awaitListings(t)
	r.end()
}

func TestAnObjectIsDeletedOnlyWhenSafeWholeAndUnchanged(t *testing.T) {
	t.Parallel()
	f, dir := newFake(t), t.TempDir()
	whole := packed("3\n")
	f.put("a/x", "1", 1)
	f.put("b/x", "2", 2)
	f.put("cut.gz", whole[:len(whole)-4], 3)
	f.put("replaced", "4", 4)
	f.denied["DELETE b/x"] = true
	r := run(t, loader(t), f.url, fmt.Sprintf(`%s, "delete": true, "backup_to_dir": %q`, listing, dir))
	events := r.next("1", "2", "3", "unpacking s3://b/cut.gz: unexpected EOF", "4")
	f.awaitListings(t)
	if f.keys() != "a/x b/x cut.gz replaced" || !events[3].HasTag(tagUnreadable) {
		t.Fatalf("the bucket has %s", f.keys())
	}
	f.put("replaced", "5", 5)
	r.next("5")
	plugintest.Ack(events, nil)
	linktest.WantTrouble(t, r.Instance, "deleting s3://b/b/x: HTTP 403")
	f.locked(func() { clear(f.denied) })
	linktest.Eventually(t, "the deletions", func() bool { return f.keys() == "cut.gz replaced" })
	f.awaitListings(t)
	r.end()
	if saved, _ := filepath.Glob(filepath.Join(dir, "x*")); len(saved) < 2 || f.keys() != "cut.gz replaced" {
		t.Errorf("the backups are %v, and the bucket has %s", saved, f.keys())
	}
}

func TestABrokenDownloadGoesOnAndADeniedObjectHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.put("denied", "last", 1)
	f.put("front.gz", packed("#Version: 1.0\n#Fields: date time\nfirst\nsecond\n"), 2)
	f.cut = 25
	f.denied["GET denied"] = true
	r := run(t, loader(t), f.url, listing+`, "include_object_properties": true`)
	e := r.next("first", "second")[0]
	if got := text(e, "cloudfront_version") + "," + text(e, "cloudfront_fields") + "," + text(e, "[@metadata][s3][last_modified]"); got != "1.0,date time,1970-01-01T00:00:02.000Z" {
		t.Error(got)
	}
	linktest.WantTrouble(t, r.Instance, "reading s3://b/denied: HTTP 403 AccessDenied")
	f.locked(func() { clear(f.denied) })
	r.next("last")
	linktest.WantTrouble(t, r.Instance, "")
	r.end()
}

func TestStoredSincedbs(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.put("a", "old", 100)
	f.put("b", "read", 101)
	f.put("c", "new", 102)
	fixture, err := os.ReadFile("testdata/sincedb-v1")
	if err != nil {
		t.Fatal(err)
	}
	for saved, want := range map[string]int{
		string(fixture): 1, string(fixture) + "0123": 1, "": 3,
		"1970-01-01 00:01:40 UTC": 2, "\ufeff1970-01-01 01:01:41 +0100\r\n": 1, "1970-01-01T00:01:42Z": 0,
	} {
		path := filepath.Join(t.TempDir(), "sincedb")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		options := fmt.Sprintf(`{"bucket": "b", "watch_for_new_files": false, "sincedb_path": %q, "endpoint": %q, %s}`, path, f.url, awstest.Keys)
		if events := plugintest.RunInput(t, loader(t), options); len(events) != want {
			t.Errorf("after %q, %d objects are read; b has the id %016x", saved, len(events),
				identify(aws.Stored{Key: "b", ETag: f.objects["b"].etag(), Modified: time.Unix(101, 0)}))
		}
	}
	for saved, want := range map[string]string{"yesterday": "is not a time", versionPrefix + "2\n": "a later release"} {
		if err := new(sincedb).parse(saved); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: %v", saved, err)
		}
	}
}

func created(key string) string {
	return fmt.Sprintf(`{"Records":[{"eventName":"ObjectCreated:Put","s3":{"bucket":{"name":"b"},"object":{"key":%q}}}]}`, key)
}

func bridged(key string) string {
	return fmt.Sprintf(`{"source":"aws.s3","detail-type":"Object Created","detail":{"bucket":{"name":"b"},"object":{"key":%q}}}`, key)
}

func TestNotifications(t *testing.T) {
	t.Parallel()
	f, q := newFake(t), awstest.NewQueue(t)
	for i, key := range []string{"in/a b=é", "in/sns", "in/c+d", "in/e f", "in/trail", "in/denied", "out"} {
		f.put(key, fmt.Sprint(i), 1)
	}
	f.denied["GET in/denied"] = true
	q.Add(created("in/a+b%3D%C3%A9"), fmt.Sprintf(`{"Type":"Notification","Message":%q}`, created("in/sns")), bridged("in/c+d"), bridged("in/e+f"),
		`{"s3Bucket":"b","s3ObjectKey":["in/trail"]}`, created("in/denied"), created("out"), created("in/gone"), `{"Event":"s3:TestEvent"}`,
		strings.Replace(created("in/sns"), "Created:Put", "Removed:Delete", 1), `{"other":1}`)
	r := run(t, loader(t), f.url, fmt.Sprintf(`"queue": "q", "sqs_endpoint": %q, "prefix": "in/", "delete": true`, q.URL))
	events := r.next("0", "1", "2", "3", "4", `{"other":1}`)
	linktest.Eventually(t, "only the messages without events to go", func() bool { return len(q.Messages()) == 7 })
	plugintest.Ack(events, nil)
	linktest.Eventually(t, "all but the denied one to go", func() bool { return len(q.Messages()) == 1 })
	r.end()
	if drops := r.Plugin.(plugin.Dropping).Drops(); f.keys() != "in/denied out" || drops["vanished"] != 1 || q.Messages()[0].MessageBody != created("in/denied") {
		t.Errorf("the bucket has %s, the queue %v, and the drops are %v", f.keys(), q.Messages(), drops)
	}
}

func TestA404ThatIsNotFromS3KeepsTheMessage(t *testing.T) {
	t.Parallel()
	proxy, q := httptest.NewServer(http.NotFoundHandler()), awstest.NewQueue(t)
	t.Cleanup(proxy.Close)
	q.Add(created("a"))
	r := run(t, loader(t), proxy.URL, fmt.Sprintf(`"queue": "q", "sqs_endpoint": %q`, q.URL))
	linktest.WantTrouble(t, r.Instance, "reading s3://b/a: HTTP 404")
	r.end()
	if drops := r.Plugin.(plugin.Dropping).Drops(); len(q.Messages()) != 1 || drops["vanished"] != 0 {
		t.Errorf("the queue has %v, and the drops are %v", q.Messages(), drops)
	}
}

func TestObjectsThatCannotBeDeletedHoldUpNoOtherMessage(t *testing.T) {
	t.Parallel()
	f, q := newFake(t), awstest.NewQueue(t)
	keys := []string{"a", "b", "c", "free", "gone"}
	for _, key := range keys {
		f.put(key, key, 1)
		f.denied["DELETE "+key] = len(key) == 1
		q.Add(created(key))
	}
	r := run(t, loader(t), f.url, fmt.Sprintf(`"queue": "q", "sqs_endpoint": %q, "delete": true`, q.URL))
	events := r.next(keys...)
	f.locked(func() { delete(f.objects, "gone") })
	plugintest.Ack(events, nil)
	linktest.Eventually(t, "the other messages to go", func() bool { return len(q.Messages()) == 3 })
	f.locked(func() { clear(f.denied) })
	linktest.Eventually(t, "all to go", func() bool { return len(q.Messages()) == 0 && f.keys() == "" })
	r.end()
}

func TestSampleLinesAreReadAsAnObjectsAre(t *testing.T) {
	d := plugintest.Start(t, loader(t), `{"bucket": "b"}`).Plugin.(*input).sampleDecoder().(*sample.Decoder)
	var b event.Batch
	d.Decode(&b, "#Version: 1.0")
	d.Decode(&b, "line")
	d.Describe(b.Events, sample.Source{})
	if len(b.Events) != 1 || text(b.Events[0], "cloudfront_version") != "1.0" || text(b.Events[0], "[@metadata][s3][key]") != "sample.log" {
		t.Errorf("%d events, first %s", len(b.Events), plugintest.JSON(b.Events[0]))
	}
}

func TestWrongOptions(t *testing.T) {
	plugintest.WantProblem(t, plugintest.Problems(t, loader(t), `{}`), plugin.CodeMissingOption, "bucket, or queue")
	for options, want := range map[string]string{
		`{"bucket": "s3://b/logs"}`:                    "goes in prefix",
		`{"bucket": "b", "backup_to_bucket": "b"}`:     "backup_add_prefix",
		`{"bucket": "b", "exclude_pattern": "("}`:      "exclude_pattern",
		`{"queue": "q", "watch_for_new_files": false}`: "never ends",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, loader(t), options), plugin.CodeInvalidOption, want)
	}
}

func FuzzParsers(f *testing.F) {
	f.Add(created("a"))
	f.Add(bridged("a"))
	f.Add(versionPrefix + "1\n\n00ff 2\n")
	f.Fuzz(func(t *testing.T, text string) {
		objects, _ := parseNotification(text)
		for _, o := range objects {
			if o.key == "" || strings.Contains(o.bucket, "/") {
				t.Errorf("got %+v", o)
			}
		}
		_ = (&sincedb{entries: map[uint64]entry{}}).parse(text)
	})
}
