package aws

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/sluice/sluice/plugin"
)

// MaxBatch is the most messages that one request to SQS may be about.
const MaxBatch = 10

// Queue makes single requests to one SQS queue. It is safe for concurrent use.
type Queue struct {
	link        *Link
	name, owner string
	url         atomic.Pointer[string]
}

// Queue returns the queue that has a name or a URL, which the option queue gives. owner is the
// account of a name, if that is another.
func (l *Link) Queue(env *plugin.Env, name, owner string) *Queue {
	q := &Queue{link: l, name: name, owner: owner}
	if strings.HasPrefix(name, "https://") || strings.HasPrefix(name, "http://") {
		q.url.Store(&name)
	} else if !regexp.MustCompile(`^[\w-]{1,80}(\.fifo)?$`).MatchString(name) {
		env.Errorf(plugin.CodeInvalidOption, env.At("queue"), "queue takes the name or the URL of a queue").Hintf("of an ARN, write only the last part")
	}
	return q
}

// client returns a client for one request, and the queue's URL, which it asks for the first time.
func (q *Queue) client(ctx context.Context) (*sqs.Client, *string, error) {
	keys, err := q.link.Credentials.fixed(ctx)
	if err != nil {
		return nil, nil, err
	}
	o := sqs.Options{Region: q.link.Region, Credentials: keys, HTTPClient: smithyhttp.ClientDoFunc(q.exchange), Retryer: aws.NopRetryer{}}
	if q.link.Endpoint != nil {
		o.BaseEndpoint = aws.String(q.link.Endpoint.String())
	}
	if q.link.Endpoint == nil && q.link.settings.dualstack {
		o.EndpointOptions.UseDualStackEndpoint = aws.DualStackEndpointStateEnabled
	}
	if q.link.Endpoint == nil && q.link.settings.fips {
		o.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
	}
	client := sqs.New(o)
	if q.url.Load() == nil {
		found, err := client.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &q.name, QueueOwnerAWSAccountId: optional(q.owner)})
		if err != nil {
			return nil, nil, fmt.Errorf("finding the queue %s: %w", q.name, q.link.Credentials.explain(err))
		}
		q.url.Store(found.QueueUrl)
	}
	return client, q.url.Load(), nil
}

// exchange follows no redirect, and bounds the reply.
func (q *Queue) exchange(r *http.Request) (*http.Response, error) {
	response, err := q.link.Transport.RoundTrip(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.URL.Host, err)
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxReply)
	return response, nil
}

// Probe asks for the queue's ARN. A denial is a good answer, since a sender needs no right to that.
func (q *Queue) Probe(ctx context.Context) error {
	client, url, err := q.client(ctx)
	if err != nil {
		return err
	}
	_, err = client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: url, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameQueueArn}})
	err = q.link.Credentials.explain(err)
	if strings.HasPrefix(RefusalOf(err).Code, "AccessDenied") {
		return nil
	}
	return err
}

// Message is one that has been received. Receipt names this delivery of it.
type Message struct {
	ID, Receipt, Body, MD5 string
	Sent                   time.Time
}

// Receive waits for up to MaxBatch messages, and hides them from other readers for a time.
func (q *Queue) Receive(ctx context.Context, wait, hide time.Duration) ([]Message, error) {
	client, url, err := q.client(ctx)
	if err != nil {
		return nil, err
	}
	got, err := client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: url, MaxNumberOfMessages: MaxBatch, WaitTimeSeconds: int32(wait.Seconds()), VisibilityTimeout: int32(hide.Seconds()),
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameSentTimestamp},
	})
	if err != nil {
		return nil, q.link.Credentials.explain(err)
	}
	var messages []Message
	for _, m := range got.Messages {
		sent, _ := strconv.ParseInt(m.Attributes["SentTimestamp"], 10, 64)
		messages = append(messages, Message{
			ID: aws.ToString(m.MessageId), Receipt: aws.ToString(m.ReceiptHandle), Body: aws.ToString(m.Body),
			MD5: aws.ToString(m.MD5OfBody), Sent: time.UnixMilli(sent),
		})
	}
	return messages, nil
}

// Delete removes up to MaxBatch messages by their receipts, and returns the outcome of each.
func (q *Queue) Delete(ctx context.Context, receipts []string) ([]error, error) {
	client, url, err := q.client(ctx)
	if err != nil {
		return nil, err
	}
	input := &sqs.DeleteMessageBatchInput{QueueUrl: url}
	for i := range receipts {
		input.Entries = append(input.Entries, types.DeleteMessageBatchRequestEntry{Id: entryID(i), ReceiptHandle: &receipts[i]})
	}
	got, err := client.DeleteMessageBatch(ctx, input)
	if err != nil {
		return nil, q.link.Credentials.explain(err)
	}
	return outcomes(make([]error, len(receipts)), got.Failed), nil
}

// Hide keeps up to MaxBatch messages from other readers for a time from now, which may be 0.
func (q *Queue) Hide(ctx context.Context, receipts []string, hide time.Duration) ([]error, error) {
	client, url, err := q.client(ctx)
	if err != nil {
		return nil, err
	}
	input := &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: url}
	for i := range receipts {
		input.Entries = append(input.Entries, types.ChangeMessageVisibilityBatchRequestEntry{
			Id: entryID(i), ReceiptHandle: &receipts[i], VisibilityTimeout: int32(hide.Seconds()),
		})
	}
	got, err := client.ChangeMessageVisibilityBatch(ctx, input)
	if err != nil {
		return nil, q.link.Credentials.explain(err)
	}
	return outcomes(make([]error, len(receipts)), got.Failed), nil
}

// Outgoing is a message to send. Group and Deduplication may be empty.
type Outgoing struct {
	Body, Group, Deduplication string
}

var errUnanswered = errors.New("the reply says nothing of this message")

// Send sends up to MaxBatch messages, and returns the outcome of each.
func (q *Queue) Send(ctx context.Context, messages []Outgoing) ([]error, error) {
	client, url, err := q.client(ctx)
	if err != nil {
		return nil, err
	}
	input := &sqs.SendMessageBatchInput{QueueUrl: url}
	each := make([]error, len(messages))
	for i, m := range messages {
		each[i] = errUnanswered
		input.Entries = append(input.Entries, types.SendMessageBatchRequestEntry{
			Id: entryID(i), MessageBody: &m.Body, MessageGroupId: optional(m.Group), MessageDeduplicationId: optional(m.Deduplication),
		})
	}
	got, err := client.SendMessageBatch(ctx, input)
	if err != nil {
		return nil, q.link.Credentials.explain(err)
	}
	for _, sent := range got.Successful {
		setOutcome(each, sent.Id, nil)
	}
	return outcomes(each, got.Failed), nil
}

// EntryError is the refusal of one entry of a batch.
type EntryError struct {
	*Refusal
	// SenderFault says that the service is well, and the request was wrong.
	SenderFault bool
}

func (e *EntryError) Unwrap() error { return e.Refusal }

func entryID(i int) *string { return aws.String(strconv.Itoa(i)) }

func outcomes(each []error, failed []types.BatchResultErrorEntry) []error {
	for _, f := range failed {
		setOutcome(each, f.Id, &EntryError{&Refusal{Code: aws.ToString(f.Code), Message: aws.ToString(f.Message)}, f.SenderFault})
	}
	return each
}

func setOutcome(each []error, id *string, outcome error) {
	i, err := strconv.Atoi(aws.ToString(id))
	if err == nil && i >= 0 && i < len(each) {
		each[i] = outcome
	}
}
