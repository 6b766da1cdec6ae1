package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/internal/wire/kafkaclient"
	"github.com/sluice/sluice/plugin"
)

const (
	// maxTopics bounds the cache when events choose their topic.
	maxTopics = 10_000
	// A topic that is being created, or whose leader is moving, is looked up this often, this many times.
	lookupPause = 100 * time.Millisecond
	maxLookups  = 20
)

// lookup is a topic, or the outcome of the events that are meant for it.
type lookup struct {
	*topic
	err error
}

// resolve fills in each entry, from the cache or else from the cluster, which may create the topic.
func (o *output) resolve(ctx context.Context, wanted map[string]*lookup) {
	now := time.Now()
	o.mu.Lock()
	for name, l := range wanted {
		if t := o.topics[name]; t != nil && now.Before(t.expires) {
			l.topic = t
		} else if err := kafkaclient.CheckTopic(name); err != nil {
			l.err = plugin.Rejected(err)
		}
	}
	o.mu.Unlock()
	for try := range maxLookups {
		request := kmsg.NewPtrMetadataRequest()
		request.AllowAutoTopicCreation = true
		for name, l := range wanted {
			if l.topic == nil && (l.err == nil || errors.Is(l.err, kerr.UnknownTopicOrPartition) || errors.Is(l.err, kerr.LeaderNotAvailable)) {
				request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
			}
		}
		if len(request.Topics) == 0 || try > 0 && !pause(ctx) {
			return
		}
		response, err := await(ctx, func() (*kmsg.MetadataResponse, error) { return request.RequestWith(ctx, o.client) })
		for _, asked := range request.Topics {
			wanted[*asked.Topic].err = fmt.Errorf("looking up the topic %s: %w", *asked.Topic, cmp.Or[error](err, kerr.UnknownTopicOrPartition))
		}
		if err != nil {
			return
		}
		for _, answer := range response.Topics {
			if answer.Topic != nil && wanted[*answer.Topic] != nil {
				*wanted[*answer.Topic] = o.learn(answer)
			}
		}
	}
}

func (o *output) learn(answer kmsg.MetadataResponseTopic) lookup {
	t := newTopic(*answer.Topic, len(answer.Partitions), o.MetadataMaxAge)
	for _, p := range answer.Partitions {
		if p.Partition >= 0 && int(p.Partition) < len(t.leaders) {
			t.leaders[p.Partition] = p.Leader
		}
	}
	for partition, leader := range t.leaders {
		if leader >= 0 {
			t.led = append(t.led, int32(partition))
		}
	}
	if err := kerr.ErrorForCode(answer.ErrorCode); err != nil || len(t.led) == 0 {
		return lookup{err: o.classify(fmt.Errorf("topic %s: %w", t.name, cmp.Or[error](err, kerr.LeaderNotAvailable)))}
	}
	if len(t.led) < len(t.leaders) {
		t.expires = time.Now().Add(min(o.MetadataMaxAge, time.Second))
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.topics) >= maxTopics {
		clear(o.topics)
	}
	o.topics[t.name] = t
	return lookup{topic: t}
}

func (o *output) forget(name string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.topics, name)
}

// classify rejects the events that chose a name which no topic can have. A missing right holds
// them until someone puts it right, whoever chose the topic.
func (o *output) classify(err error) error {
	if !o.TopicID.IsStatic() && errors.Is(err, kerr.InvalidTopicException) {
		return plugin.Rejected(err)
	}
	return err
}

func pause(ctx context.Context) bool {
	select {
	case <-time.After(lookupPause):
		return true
	case <-ctx.Done():
		return false
	}
}

// await returns when ctx ends even if the request waits behind another to a silent broker. The
// client does not write a request whose context has ended.
func await[T any](ctx context.Context, request func() (T, error)) (T, error) {
	var response, none T
	done := make(chan error, 1)
	go func() {
		var err error
		response, err = request()
		done <- err
	}()
	select {
	case err := <-done:
		return response, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
