package awstest

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Keys are the options that give a plugin the credentials of the test services.
const Keys = `"access_key_id": "sluice", "secret_access_key": "sluice-secret"`

// Entry is one message of a request.
type Entry struct {
	ID, ReceiptHandle, MessageBody, MessageGroupID, MessageDeduplicationID string
	VisibilityTimeout                                                      int
}

// Message is one in a Queue.
type Message struct {
	Entry
	// Hidden says that it has been received and not given back. Its time never runs out.
	Hidden   bool
	Renewals int
	// Shown says that a reader gave it back. A receive that was cancelled may have hidden it again since.
	Shown bool
}

// Queue stands in for an SQS server with one queue, to inject faults.
type Queue struct {
	URL string

	mu       sync.Mutex
	messages []*Message
	added    int
	refuse   func(action string, e *Entry) string
}

// NewQueue starts a server.
func NewQueue(t testing.TB) *Queue {
	q := new(Queue)
	server := httptest.NewServer(q)
	t.Cleanup(server.Close)
	q.URL = server.URL
	return q
}

// Refuse has code asked about each request, with a nil entry, and then about each of its entries.
// It returns the code of an error, or "". A nil code refuses nothing.
func (q *Queue) Refuse(code func(action string, e *Entry) string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.refuse = code
}

// Add appends messages.
func (q *Queue) Add(bodies ...string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, body := range bodies {
		q.add(Entry{MessageBody: body})
	}
}

func (q *Queue) add(e Entry) {
	q.added++
	e.ReceiptHandle = strconv.Itoa(q.added)
	q.messages = append(q.messages, &Message{Entry: e})
}

// Messages returns those that have not been deleted.
func (q *Queue) Messages() (messages []Message) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, m := range q.messages {
		messages = append(messages, *m)
	}
	return messages
}

type fields = map[string]any

// Reveal ends the time for which each message is hidden.
func (q *Queue) Reveal() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, m := range q.messages {
		m.Hidden = false
	}
}

func (q *Queue) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Entries []Entry }
	_ = json.NewDecoder(r.Body).Decode(&request) // a wrong one has no entries
	action := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS.")
	if action == "ReceiveMessage" {
		time.Sleep(5 * time.Millisecond)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	reply := fields{"QueueUrl": q.URL + "/1/queue"}
	switch code := q.code(action, nil); {
	case code != "":
		w.WriteHeader(http.StatusBadRequest)
		reply = fields{"__type": code, "message": "injected"}
	case action == "ReceiveMessage":
		reply = fields{"Messages": q.receive()}
	case len(request.Entries) > 0:
		reply = q.batch(action, request.Entries)
	}
	_ = json.NewEncoder(w).Encode(reply) // the client may have gone
}

func (q *Queue) code(action string, e *Entry) string {
	if q.refuse == nil {
		return ""
	}
	return q.refuse(action, e)
}

func digest(body string) string { return fmt.Sprintf("%x", md5.Sum([]byte(body))) }

func (q *Queue) receive() (got []fields) {
	for _, m := range q.messages {
		if !m.Hidden && len(got) < 10 {
			m.Hidden = true
			got = append(got, fields{
				"MessageId": "id-" + m.ReceiptHandle, "ReceiptHandle": m.ReceiptHandle, "Body": m.MessageBody,
				"MD5OfBody": digest(m.MessageBody), "Attributes": fields{"SentTimestamp": "1700000000123"},
			})
		}
	}
	return got
}

func (q *Queue) batch(action string, entries []Entry) fields {
	var successful, failed []fields
	for _, e := range entries {
		if code := q.code(action, &e); code != "" {
			failed = append(failed, fields{"Id": e.ID, "Code": code, "SenderFault": code != "InternalError"})
			continue
		}
		successful = append(successful, fields{"Id": e.ID, "MessageId": "sent", "MD5OfMessageBody": digest(e.MessageBody)})
		i := slices.IndexFunc(q.messages, func(m *Message) bool { return m.ReceiptHandle == e.ReceiptHandle })
		switch {
		case action == "SendMessageBatch":
			q.add(e)
		case i < 0:
		case action == "DeleteMessageBatch":
			q.messages = slices.Delete(q.messages, i, i+1)
		case e.VisibilityTimeout == 0:
			q.messages[i].Hidden, q.messages[i].Shown = false, true
		default:
			q.messages[i].Renewals++
		}
	}
	return fields{"Successful": successful, "Failed": failed}
}
