package stdout

import (
	"context"
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/plugins/codec/jsonlines"
	"github.com/sluice/sluice/internal/plugins/codec/line"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// disk takes room more bytes, or any number if room is negative.
type disk struct {
	strings.Builder
	room int
}

func (d *disk) Write(p []byte) (int, error) {
	if d.room < 0 {
		return d.Builder.Write(p)
	}
	n, _ := d.Builder.Write(p[:min(d.room, len(p))])
	if d.room -= n; n < len(p) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func start(t *testing.T, to io.Writer, options string) *plugintest.Instance {
	l := plugintest.NewLoader(t, Spec(), jsonlines.Spec(), line.Spec())
	l.Host.Stdout = to
	return plugintest.Start(t, l, options)
}

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		d := &disk{room: -1}
		return plugintest.Destination{
			Output:   start(t, d, `{"codec":"json_lines"}`),
			Received: func() []string { return plugintest.Messages(t, d.String()) },
			Break:    func() func() { d.room = 500; return func() { d.room = -1 } },
		}
	})
}

func TestAnEventThatCannotBeEncodedIsRejected(t *testing.T) {
	d := &disk{room: -1}
	outcomes := plugintest.Send(t.Context(), start(t, d, `{"codec":{"line":{"format":"%{[a}"}}}`), plugintest.Events(t, "{}"))
	if _, ok := errors.AsType[*plugin.RejectedError](outcomes[0]); !ok || d.Len() > 0 {
		t.Errorf("outcome %v, output %q", outcomes[0], d)
	}
}

func TestABlockedReaderDoesNotOutlastTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		out := start(t, w, `{"codec":{"line":{"format":"%{a}"}}}`)
		for _, object := range []string{`{"a":"first"}`, `{"a":"other"}`} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if err := plugintest.Send(ctx, out, plugintest.Events(t, object))[0]; !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("outcome %v", err)
			}
			cancel()
		}
		got := make([]byte, 100)
		if n, _ := r.Read(got); string(got[:n]) != "first\n" {
			t.Errorf("the abandoned write became %q", got[:n])
		}
	})
}
