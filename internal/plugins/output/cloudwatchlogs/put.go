package cloudwatchlogs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/plugin"
)

// The service's error codes.
const (
	codeMissing   = "ResourceNotFoundException"
	codeExists    = "ResourceAlreadyExistsException"
	codeInvalid   = "InvalidParameterException"
	codeDenied    = "AccessDeniedException"
	codeThrottled = "ThrottlingException"
)

// sendStream sends the entries in as few requests as the limits allow, and stops at the first that fails.
func (out *output) sendStream(ctx context.Context, s *stream, outcomes []error) {
	left := s.entries
	for len(left) > 0 {
		n := fitting(left)
		err := out.put(ctx, s.place, left[:n], outcomes)
		if err != nil {
			err = classify(s.place, err)
			for _, e := range left {
				outcomes[e.index] = err
			}
			return
		}
		left = left[n:]
	}
}

func classify(to place, err error) error {
	refusal := aws.RefusalOf(err)
	err = fmt.Errorf("the stream %s of the group %s: %w", to.stream, to.group, err)
	switch {
	case refusal.Code == codeThrottled, refusal.Status == http.StatusTooManyRequests:
		return plugin.Throttled(err, 0)
	case refusal.Code == codeInvalid, refusal.Status == http.StatusRequestEntityTooLarge:
		return plugin.Divisible(err)
	case to.eventChoseGroup && (refusal.Code == codeMissing || refusal.Code == codeDenied):
		return plugin.Rejected(err)
	}
	return err
}

// put sends one request, and rejects in outcomes the entries that the service left out.
func (out *output) put(ctx context.Context, to place, entries []entry, outcomes []error) error {
	body := putBody(to, entries)
	reply, err := out.api.Call(ctx, "PutLogEvents", out.header, body)
	if aws.RefusalOf(err).Code == codeMissing {
		if err := out.createStream(ctx, to); err != nil {
			return err
		}
		reply, err = out.api.Call(ctx, "PutLogEvents", out.header, body)
		if aws.RefusalOf(err).Code == codeMissing {
			return errors.New("the stream was created, but is not ready yet")
		}
	}
	if err != nil {
		return err
	}
	var answer struct {
		Rejected struct {
			OldEnd     int `json:"tooOldLogEventEndIndex"`
			ExpiredEnd int `json:"expiredLogEventEndIndex"`
			NewStart   int `json:"tooNewLogEventStartIndex"`
		} `json:"rejectedLogEventsInfo"`
	}
	answer.Rejected.NewStart = len(entries)
	if err := json.Unmarshal(reply, &answer); err != nil {
		return fmt.Errorf("the reply is not that of CloudWatch Logs: %w", err)
	}
	for n, e := range entries {
		var reason string
		switch {
		case n < answer.Rejected.OldEnd:
			reason = "more than 14 days old"
		case n < answer.Rejected.ExpiredEnd:
			reason = "older than the group keeps events"
		case n >= answer.Rejected.NewStart:
			reason = "more than 2 hours in the future"
		default:
			continue
		}
		outcomes[e.index] = plugin.Rejected(errors.New("CloudWatch Logs left out the event, which is " + reason))
	}
	return nil
}

func putBody(to place, entries []entry) []byte {
	size := 1024
	for _, e := range entries {
		size += len(e.message) + len(e.message)/4 + 48
	}
	body := event.AppendJSONString(append(make([]byte, 0, size), `{"logGroupName":`...), to.group)
	body = event.AppendJSONString(append(body, `,"logStreamName":`...), to.stream)
	body = append(body, `,"logEvents":[`...)
	for n, e := range entries {
		if n > 0 {
			body = append(body, ',')
		}
		body = strconv.AppendInt(append(body, `{"timestamp":`...), e.milli, 10)
		body = event.AppendJSONString(append(body, `,"message":`...), e.message)
		body = append(body, '}')
	}
	return append(body, "]}"...)
}

// request is the body of the actions that create things.
type request struct {
	Group     string `json:"logGroupName"`
	Stream    string `json:"logStreamName,omitempty"`
	Class     string `json:"logGroupClass,omitempty"`
	Retention int    `json:"retentionInDays,omitempty"`
}

// ensure performs an action. That another has been quicker is no error.
func (out *output) ensure(ctx context.Context, action string, r request) (done bool, err error) {
	body, _ := json.Marshal(r) // it has only text and numbers
	_, err = out.api.Call(ctx, action, nil, body)
	if aws.RefusalOf(err).Code == codeExists {
		return false, nil
	}
	return err == nil, err
}

func (out *output) createStream(ctx context.Context, at place) error {
	stream := request{Group: at.group, Stream: at.stream}
	_, err := out.ensure(ctx, "CreateLogStream", stream)
	if aws.RefusalOf(err).Code != codeMissing || !out.opts.CreateGroup {
		return err
	}
	created, err := out.ensure(ctx, "CreateLogGroup", request{Group: at.group, Class: out.opts.GroupClass})
	if err != nil {
		return err
	}
	if created && out.opts.Retention > 0 {
		_, err := out.ensure(ctx, "PutRetentionPolicy", request{Group: at.group, Retention: out.opts.Retention})
		if err != nil {
			out.log.Warn("a new log group keeps its events for ever, since its retention could not be set", "group", at.group, "error", err)
		}
	}
	_, err = out.ensure(ctx, "CreateLogStream", stream)
	if aws.RefusalOf(err).Code == codeMissing {
		return errors.New("the group was created, but is not ready yet")
	}
	return err
}
