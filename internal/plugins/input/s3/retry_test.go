package s3

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/net/aws/awstest"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestADeniedObjectNeitherRepeatsNorHoldsUpTheOthersOfItsMessage(t *testing.T) {
	t.Parallel()
	f, q := newFake(t), awstest.NewQueue(t)
	for _, key := range []string{"a", "denied", "z"} {
		f.put(key, key, 1)
	}
	f.denied["GET denied"] = true
	q.Add(`{"s3Bucket":"b","s3ObjectKey":["a","gone","denied","z"]}`)
	r := run(t, loader(t), f.url, fmt.Sprintf(`"queue": "q", "sqs_endpoint": %q, "delete": true`, q.URL))
	plugintest.Ack(r.next("a", "z"), nil)
	linktest.Eventually(t, "the message to be given up", func() bool { return len(r.Plugin.(*input).sequels.places) == 0 })
	f.locked(func() { clear(f.denied) })
	q.Reveal()
	plugintest.Ack(r.next("denied"), nil)
	linktest.Eventually(t, "the message to go", func() bool { return len(q.Messages()) == 0 })
	r.end()
	if drops := r.Plugin.(plugin.Dropping).Drops(); f.keys() != "" || drops["vanished"] != 1 {
		t.Errorf("the bucket has %q, and the drops are %v", f.keys(), drops)
	}
}

func TestALargeObjectIsBackedUpInParts(t *testing.T) {
	t.Parallel()
	f, refused := newFake(t), "bytes=1073741824-2147483647"
	var calls []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/backups/") {
			w.Header().Set("Content-Encoding", "identity")
			f.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		part := r.Header.Get("X-Amz-Copy-Source-Range")
		f.locked(func() {
			switch {
			case r.URL.Query().Has("uploads"):
				calls = []string{"begin " + r.Header.Get("Content-Encoding")}
				fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>")
			case r.URL.Query().Get("uploadId") != "u":
				http.Error(w, "<Error><Code>InvalidRequest</Code></Error>", http.StatusBadRequest)
			case r.Method == http.MethodDelete:
				calls, refused = append(calls, "abort"), ""
			case r.Method == http.MethodPost:
				calls = append(calls, fmt.Sprint("complete ", strings.Count(string(body), "<ETag>e</ETag>")))
				fmt.Fprint(w, "<CompleteMultipartUploadResult></CompleteMultipartUploadResult>")
			case part == refused:
				http.Error(w, "<Error><Code>InternalError</Code></Error>", http.StatusInternalServerError)
			default:
				calls = append(calls, part)
				fmt.Fprint(w, "<CopyPartResult><ETag>e</ETag></CopyPartResult>")
			}
		})
	}))
	t.Cleanup(server.Close)
	f.put("large", "text", 1)
	in := plugintest.Start(t, loader(t), fmt.Sprintf(`{"endpoint": %q, %s, "bucket": "b", "backup_to_bucket": "backups", "delete": true}`, server.URL, awstest.Keys)).Plugin.(*input)
	large := object{Stored: aws.Stored{Key: "large", Size: 5<<30 + 10}, bucket: in.bucket("b")}

	err := in.tidy(t.Context(), large)
	if want := []string{"begin identity", "bytes=0-1073741823", "abort"}; err == nil || !slices.Equal(calls, want) || f.keys() != "large" {
		t.Fatalf("a copy that fails gave %v after %q, and the bucket has %q", err, calls, f.keys())
	}
	err = in.tidy(t.Context(), large)
	if want := []string{"bytes=5368709120-5368709129", "complete 6"}; err != nil || len(calls) != 8 || !slices.Equal(calls[6:], want) || f.keys() != "" {
		t.Errorf("the next gave %v after %q, and the bucket has %q", err, calls, f.keys())
	}
}
