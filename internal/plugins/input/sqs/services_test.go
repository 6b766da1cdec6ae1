//go:build services

package sqs

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/net/aws/awstest"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestMotoKeepsAMessageHiddenPastItsTimeout(t *testing.T) {
	name := linktest.Fresh()
	url := awstest.MotoQueue(t, name)
	awstest.SQS(t, "SendMessage", fmt.Sprintf(`{"QueueUrl": %q, "MessageBody": "{\"message\": \"żółć\"}"}`, url))
	sink, stop := plugintest.RunUntilStopped(t, start(t, awstest.Moto(), name, ""))
	events := linktest.Await(t, sink, 1)
	time.Sleep(4 * time.Second) // the passing of the timeout is what is tested
	if depth := awstest.Depth(t, url); depth != "0+1" {
		t.Errorf("the queue has %s", depth)
	}
	plugintest.Ack(events, nil)
	linktest.Eventually(t, "the deletion", func() bool { return awstest.Depth(t, url) == "0+0" })
	if events = stop(); len(events) != 1 {
		t.Errorf("the message came %d times", len(events))
	}
}
