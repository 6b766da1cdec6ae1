package consumer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/internal/queue"
)

const (
	// The cluster is probed every probeInterval, and every probeRest while connections fail.
	probeInterval, probeRest = 10 * time.Second, 250 * time.Millisecond
	probeTimeout             = 10 * time.Second
	// repeatsWithin is how long a failure that the client retries counts without coming again.
	repeatsWithin = 30 * time.Second
)

type fetchFailure struct {
	err error
	// until is zero if the failure stands until the partition gives records or is revoked.
	until time.Time
}

// Trouble returns why no records, or none of some partition, can be read just now.
func (c *Consumer) Trouble() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reachErr != nil {
		return c.reachErr
	}
	for _, f := range c.fetchErrs {
		if f.until.IsZero() || time.Now().Before(f.until) {
			return f.err
		}
	}
	return c.groupErr
}

// hooks hears what the client otherwise retries in silence.
type hooks struct{ *Consumer }

func (h hooks) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err != nil {
		queue.Nudge(h.suspect) // it may be one broker of many
	}
}

func (h hooks) OnGroupManageError(err error) {
	if h.background.Err() != nil {
		return
	}
	h.mu.Lock()
	known := h.groupErr != nil || h.reachErr != nil
	h.groupErr = fmt.Errorf("cannot join the Kafka group %s: %w", h.Group, err)
	h.mu.Unlock()
	if !known {
		h.Log.Warn("this consumer is out of its Kafka group; joining again", "group", h.Group, "error", err)
	}
}

// watch finds out whether any broker answers, and which topics match.
func (c *Consumer) watch() {
	var scanned time.Time
	for {
		ctx, cancel := context.WithTimeout(c.background, probeTimeout)
		err := c.client.Ping(ctx)
		if err == nil && (scanned.IsZero() || c.Match != nil && time.Since(scanned) >= c.Rescan) {
			if err = c.scan(ctx); err == nil {
				scanned = time.Now()
			}
		}
		if cancel(); c.background.Err() != nil {
			return
		}
		c.reached(err)
		wait := probeInterval
		if err != nil {
			wait = probeRest
		} else if c.Match != nil {
			wait = min(wait, c.Rescan)
		}
		due, rested := time.After(wait), time.After(min(wait, probeRest))
		select {
		case <-due:
		case <-c.suspect:
		case <-c.background.Done():
		}
		select {
		case <-rested:
		case <-c.background.Done():
			return
		}
	}
}

func (c *Consumer) reached(err error) {
	if err != nil {
		err = fmt.Errorf("cannot reach Kafka: %w", err)
	}
	c.mu.Lock()
	was := c.reachErr
	c.reachErr = err
	c.mu.Unlock()
	if err != nil && was == nil {
		c.Log.Error("no Kafka broker answers; trying again", "error", err)
	} else if err == nil && was != nil {
		c.Log.Info("Kafka answers again")
		c.Refresh()
	}
}

// scan subscribes to the topics that match. Given a list of topics, it names those that are missing.
func (c *Consumer) scan(ctx context.Context) error {
	request := kmsg.NewPtrMetadataRequest()
	if c.Match == nil {
		for _, topic := range c.Topics {
			request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
		}
	}
	answer, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return err
	}
	var wanted []string
	for _, t := range answer.Topics {
		switch {
		case t.Topic == nil:
		case c.Match == nil && errors.Is(kerr.ErrorForCode(t.ErrorCode), kerr.UnknownTopicOrPartition):
			c.Log.Warn("the Kafka topic does not exist yet", "topic", *t.Topic)
		case c.Match != nil && c.Match(*t.Topic, t.IsInternal):
			wanted = append(wanted, *t.Topic)
		}
	}
	if c.Match == nil {
		return nil
	}
	had := c.matched
	c.matched = slices.Clone(wanted)
	c.client.AddConsumeTopics(slices.DeleteFunc(wanted, func(t string) bool { return slices.Contains(had, t) })...)
	c.drop(slices.DeleteFunc(had, func(t string) bool { return slices.Contains(c.matched, t) }))
	return nil
}

// drop stops consuming topics that have been deleted.
func (c *Consumer) drop(topics []string) {
	c.client.PurgeTopicsFromConsuming(topics...)
	c.mu.Lock()
	defer c.mu.Unlock()
	for at, p := range c.partitions {
		if slices.Contains(topics, at.topic) {
			p.revoked = true
			delete(c.partitions, at)
			delete(c.fetchErrs, at)
		}
	}
}
