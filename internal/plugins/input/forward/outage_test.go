package forward

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestAChunkThatIsSentAgainInAnOutageArrivesOnce(t *testing.T) {
	const n = 3 * batchEvents
	chunk := pack(list{"t", []byte(strings.Repeat(string(pack(list{1, hash{}})), n)), hash{"chunk": "a"}})
	synctest.Test(t, func(t *testing.T) {
		_, in := start(t, "")
		room, taken := make(chan struct{}), make(chan int, 100)
		send := func() net.Conn {
			client, server := net.Pipe()
			s := in.newSession(server, func(events []*event.Event) error {
				<-room
				taken <- len(events)
				eventops.Release(events, nil)
				return nil
			})
			go func() { _ = s.run(t.Context()) }()
			_, _ = client.Write(chunk)
			return client
		}
		wantAck := func(c net.Conn, want int) {
			defer c.Close()
			reply, err := msgp.NewReader(c).ReadIntf()
			got := 0
			for range len(taken) {
				got += <-taken
			}
			if fmt.Sprint(reply) != "map[ack:a]" || got != want {
				t.Errorf("the reply was %v (%v), after %d events", reply, err, got)
			}
		}
		for range 3 {
			impatient := send()
			time.Sleep(time.Minute)
			impatient.Close()
			synctest.Wait()
		}
		last := send()
		synctest.Wait()
		close(room)
		wantAck(last, n)
		wantAck(send(), n) // after its acknowledgement, an equal chunk is a new one
	})
}

func TestABadRecordIsCutAndItsChunkGoesOn(t *testing.T) {
	_, in := start(t, `, "tag_field": ""`)
	long := "\x92\x01\x82\xa1a" + string(pack(strings.Repeat("é", 2000))) + "\xa1b\x01"
	deep := "\x92\x01\x82\xa1a" + strings.Repeat("\x91", 500) + "\x01\xa1b\x01"
	events, err := feed(in, pack(list{"t", long + deep + string(pack(list{1, "text"}, list{1, hash{"b": 1}})), hash{"chunk": "a"}}))
	if len(events) != 4 || !errors.Is(err, io.EOF) {
		t.Fatal(len(events), err)
	}
	for i, want := range []string{`éé`, `[[null]]`, `"message":"text"`, `"b":1`} {
		text, tag := plugintest.JSON(events[i]), []string{"_toolong", tagTooDeep, tagNotMap, ""}[i]
		if !strings.Contains(text, want) || !strings.Contains(text, tag) || len(text) > 1200 || i != 2 && !events[i].Has(event.PathOf("b")) {
			t.Errorf("event %d is %s", i, text)
		}
	}
}
