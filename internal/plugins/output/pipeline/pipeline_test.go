package pipeline

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/bus"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func listen(t *testing.T, b *bus.Bus, sink plugin.Sink) (stop func()) {
	stop, err := b.Listen("a", sink)
	if err != nil {
		t.Fatal(err)
	}
	return stop
}

func start(t *testing.T, b *bus.Bus) *plugintest.Instance {
	in := plugintest.Start(t, plugintest.NewLoader(t, Spec(b)), `{"send_to":"a"}`)
	in.Plugin.(*output).started = time.Now().Add(-startGrace)
	return in
}

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		b, sink := new(bus.Bus), plugintest.NewSink(new(plugintest.Instance))
		stop := listen(t, b, sink)
		return plugintest.Destination{
			Output: start(t, b),
			Received: func() (messages []string) {
				for _, e := range sink.Wait(0) {
					message, _ := e.Root().Get("message")
					messages = append(messages, message.Text())
				}
				return messages
			},
			Break: func() func() {
				stop()
				return func() { stop = listen(t, b, sink) }
			},
		}
	})
}

// full is a pipeline that has no room until its channel is closed.
type full struct {
	*plugintest.Sink
	room chan struct{}
}

func (f full) Push(events []*event.Event) error {
	<-f.room
	return f.Sink.Push(events)
}

func TestAFullPipelineDoesNotHoldAShardPastItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, below := new(bus.Bus), full{plugintest.NewSink(new(plugintest.Instance)), make(chan struct{})}
		listen(t, b, below)
		in, began := start(t, b), time.Now()
		time.AfterFunc(time.Minute, func() { close(below.room) })
		attempt := func() error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			return plugintest.Send(ctx, in, plugintest.Events(t, `{"message":"m"}`))[0]
		}
		for range 3 {
			if err := attempt(); !errors.Is(err, errNoRoom) || time.Since(began) != time.Second {
				t.Errorf("after %s the outcome is %v", time.Since(began), err)
			}
		}
		time.Sleep(time.Minute)
		if err := attempt(); err != nil || len(below.Wait(0)) != 2 {
			t.Errorf("with room again: %v, and %d events", err, len(below.Wait(0)))
		}
	})
}
