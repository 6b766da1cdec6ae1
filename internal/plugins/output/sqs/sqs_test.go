package sqs

import (
	"errors"
	"fmt"
	"os"
	"slices"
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
	options := fmt.Sprintf(`{"queue": %q, "endpoint": %q, %s%s}`, queue, endpoint, awstest.Keys, more)
	return plugintest.Start(t, plugintest.NewLoader(t, Spec(), json.Spec()), options)
}

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		q := awstest.NewQueue(t)
		return plugintest.Destination{
			Output: start(t, q.URL, "queue", ""),
			Received: func() (messages []string) {
				for _, m := range q.Messages() {
					messages = append(messages, plugintest.Messages(t, m.MessageBody+"\n")...)
				}
				return messages
			},
			Break: func() func() {
				q.Refuse(func(string, *awstest.Entry) string { return "AccessDenied" })
				return func() { q.Refuse(nil) }
			},
		}
	})
}

func kind(outcome error) string {
	if _, throttled := errors.AsType[*plugin.ThrottledError](outcome); throttled {
		return "throttled"
	}
	switch {
	case outcome == nil:
		return "delivered"
	case linktest.IsRejected(outcome):
		return "rejected"
	case errors.Is(outcome, plugin.ErrTooLarge):
		return "halved"
	}
	return "retried"
}

func send(t *testing.T, in *plugintest.Instance, messages ...string) (kinds []string) {
	var objects []string
	for _, message := range messages {
		objects = append(objects, fmt.Sprintf(`{"message": %q}`, message))
	}
	for _, outcome := range plugintest.Send(t.Context(), in, plugintest.Events(t, objects...)) {
		kinds = append(kinds, kind(outcome))
	}
	return kinds
}

func TestEachMessageHasItsOwnOutcome(t *testing.T) {
	q := awstest.NewQueue(t)
	q.Refuse(func(_ string, e *awstest.Entry) string {
		if e == nil {
			return ""
		}
		return plugintest.Messages(t, e.MessageBody+"\n")[0]
	})
	in := start(t, q.URL, "queue", `, "message_max_size": 1000`)
	got := send(t, in, strings.Repeat("x", 1000), "InternalError", "", "InvalidMessageContents", "KMS.ThrottlingException", "KMS.AccessDeniedException")
	if want := []string{"rejected", "retried", "delivered", "rejected", "throttled", "retried"}; !slices.Equal(got, want) || len(q.Messages()) != 1 {
		t.Errorf("got %v and %d messages", got, len(q.Messages()))
	}
	if got = send(t, in, strings.Repeat("x", 600), strings.Repeat("y", 600)); got[0] != "halved" {
		t.Errorf("two that do not fit together: %v", got)
	}
	for code, want := range map[string]string{"RequestThrottled": "throttled", "BatchRequestTooLong": "halved", "InvalidMessageContents": "halved", "QueueDoesNotExist": "retried"} {
		q.Refuse(func(string, *awstest.Entry) string { return code })
		if got = send(t, in, "m"); got[0] != want {
			t.Errorf("%s: %v", code, got)
		}
	}
}

func TestEventsWithoutTheFieldShareNoDeduplicationID(t *testing.T) {
	q := awstest.NewQueue(t)
	plugintest.Deliver(t, start(t, q.URL, "queue.fifo", `, "message_deduplication_id": "%{id}"`), `{"id": 7}`, `{}`, `{}`)
	m := q.Messages()
	if m[0].MessageDeduplicationID != "7" || m[1].MessageDeduplicationID == m[2].MessageDeduplicationID || m[0].MessageGroupID == "" {
		t.Errorf("got %+v", m)
	}
	problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec(), json.Spec()), `{"queue": "q.fifo", "message_deduplication_id": "id"}`)
	plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, "would drop them")
}
