package sqs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/aws/awstest"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestMain(m *testing.M) {
	awstest.Isolate()
	os.Exit(m.Run())
}

func start(t *testing.T, endpoint, queue, more string) *plugintest.Instance {
	options := fmt.Sprintf(`{"queue": %q, "endpoint": %q, "visibility_timeout": 3, "polling_frequency": 1, %s%s}`, queue, endpoint, awstest.Keys, more)
	return plugintest.Start(t, plugintest.NewLoader(t, Spec(), json.Spec()), options)
}

func TestAMessageIsHiddenUntilSafeAndOnlyThenDeleted(t *testing.T) {
	t.Parallel()
	q := awstest.NewQueue(t)
	q.Add(`[{"n":1},{"n":2}]`, `{"n":3}`, ` `, `{"n":4}`, `not JSON`)
	in := start(t, q.URL, "queue", `, "id_field": "id", "md5_field": "md5", "sent_timestamp_field": "sent"`)
	sink, stop := plugintest.RunUntilStopped(t, in)
	events := linktest.Await(t, sink, 5)
	got := plugintest.JSON(events[2])
	for _, want := range []string{`"id":"id-2"`, `"md5":"`, `"sent":"2023-11-14T22:13:20.000Z"`} {
		if !strings.Contains(got, want) || !events[4].HasTag("_jsonparsefailure") {
			t.Errorf("%s lacks %s, or the bad message has no tag", got, want)
		}
	}
	plugintest.Ack(events[:1], nil)
	plugintest.Ack(events[2:3], nil)
	plugintest.Ack(events[3:4], errors.New("lost"))
	linktest.Eventually(t, "two deletions and a renewal", func() bool {
		left := q.Messages()
		return len(left) == 3 && left[0].Renewals > 0
	})
	stop()
	plugintest.Ack(events[1:2], nil) // as the pipeline drains
	if err := in.Plugin.(io.Closer).Close(); err != nil {
		t.Fatal(err)
	}
	if left := q.Messages(); len(left) != 2 || left[0].MessageBody != `{"n":4}` || left[0].Shown || !left[1].Shown {
		t.Errorf("the failed and the unfinished message should be left, the second visible: %+v", left)
	}
}

func TestFaultsAreReportedAndOutlasted(t *testing.T) {
	t.Parallel()
	q := awstest.NewQueue(t)
	q.Add(`{}`, `{}`)
	q.Refuse(func(string, *awstest.Entry) string { return "QueueDoesNotExist" })
	in := start(t, q.URL, "queue", "")
	sink, stop := plugintest.RunUntilStopped(t, in)
	defer stop()
	linktest.WantTrouble(t, in, "finding the queue queue: HTTP 400 QueueDoesNotExist")
	q.Refuse(func(action string, e *awstest.Entry) string {
		if action == "DeleteMessageBatch" && e != nil && e.ReceiptHandle == "2" {
			return "InternalError"
		}
		return ""
	})
	plugintest.Ack(linktest.Await(t, sink, 2), nil)
	linktest.WantTrouble(t, in, "InternalError")
	q.Refuse(nil)
	linktest.Eventually(t, "an empty queue", func() bool { return len(q.Messages()) == 0 })
	linktest.WantTrouble(t, in, "")
}

func TestAnARNIsRefused(t *testing.T) {
	problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec(), json.Spec()), `{"queue": "arn:aws:sqs:us-east-1:1:logs"}`)
	plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, "only the last part")
}
