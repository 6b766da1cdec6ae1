package child

import (
	"bufio"
	"cmp"
	"context"
	"embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/textview"
)

// The protocol. Each message is four bytes of length and a Marshal array that starts with a verb.
// The child takes the pipes for itself before any script runs, and gives scripts standard error.
//
//	to the child    [load, spec]  [run, careful, [[script, event, argument], ...]]
//	from the child  [results, [result, ...], careful]  [done]  [log, script, level, text, data]
//	                [sprintf, template, fields]  [time, text]   (these two get one value back)
//
// Results come in order. While `careful` holds, each is sent as soon as it is known, so the first
// job without one is the one that the child is on.

//go:embed shim/*.rb
var shim embed.FS

const (
	bootstrap  = `Marshal.load($stdin.binmode.read($stdin.read(4).unpack1("N"))).each { |name, code| eval(code, TOPLEVEL_BINDING, name) }`
	maxMessage = 1 << 30
	exitGrace  = 2 * time.Second
	// cancelGrace is how long a batch may go on after its context has ended, which spares the
	// state of a process that is merely busy.
	cancelGrace = 300 * time.Millisecond
	// slowAfter is how long the child may take to notice that a batch is slow.
	slowAfter = 400 * time.Millisecond
)

func shimFile(name string) string {
	source, _ := shim.ReadFile("shim/" + name + ".rb") // embedded, so it is there
	return string(source)
}

// process is a running ruby. It belongs to whoever holds its slot.
type process struct {
	cmd      *exec.Cmd
	in       io.WriteCloser
	pipe     io.ReadCloser
	out      *bufio.Reader
	wire     *wire
	loaded   map[int]*Script
	timedOut atomic.Bool
}

func spawn(path string) (p *process, err error) {
	p = &process{wire: newWire(), loaded: map[int]*Script{}}
	// The two gems that are turned off would add their hints to the message of an exception.
	p.cmd = exec.Command(path, "-W0", "-EUTF-8", "--disable=did_you_mean,error_highlight", "-e", bootstrap)
	p.cmd.Stderr = os.Stderr
	// A heap that holds several batches keeps them from growing old. The user's own setting wins.
	p.cmd.Env = append([]string{"RUBY_GC_HEAP_INIT_SLOTS=200000"}, os.Environ()...)
	if p.in, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if p.pipe, err = p.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start ruby: %w", err)
	}
	p.out = bufio.NewReaderSize(p.pipe, 64<<10)
	var files []event.Value
	for _, name := range []string{"timestamp", "library", "jruby", "event", "scripts", "serve"} {
		files = append(files, event.Strings("(sluice "+name+")", shimFile(name)))
	}
	if err := p.send(event.Array(files...)); err != nil {
		return nil, p.bury(err)
	}
	return p, nil
}

// kill may be called from any goroutine. It closes the pipes too, which a fork may still hold.
func (p *process) kill() {
	_, _, _ = p.cmd.Process.Kill(), p.in.Close(), p.pipe.Close() // each fails only if it is done already
}

// bury ends a process that failed with cause, and says what happened to it.
func (p *process) bury(cause error) error {
	if errors.Is(cause, errGarbled) {
		p.kill()
	}
	exit := p.stop()
	switch {
	case p.timedOut.Load():
		return errors.New("the code ran for longer than code_timeout, so its ruby process was ended")
	case errors.Is(cause, errGarbled):
		return cause
	}
	return fmt.Errorf("the ruby process ended: %w", cmp.Or(exit, errors.New("exit status 0")))
}

// stop lets the process run its at_exit blocks, and waits for it.
func (p *process) stop() error {
	defer time.AfterFunc(exitGrace, p.kill).Stop()
	_ = p.in.Close() // Wait reports what matters
	return p.cmd.Wait()
}

func (p *process) begin() *wire {
	p.wire.Reset("size")
	return p.wire
}

func (p *process) flush() error {
	binary.BigEndian.PutUint32(p.wire.Bytes, uint32(len(p.wire.Bytes)-4))
	_, err := p.in.Write(p.wire.Bytes)
	return err
}

func (p *process) send(v event.Value) error {
	p.begin().Value(v)
	return p.flush()
}

func (p *process) receive(a *event.Arena) ([]event.Value, error) {
	var header [4]byte
	if _, err := io.ReadFull(p.out, header[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size > maxMessage {
		return nil, fmt.Errorf("%w: it is larger than 1 GiB", errGarbled)
	}
	message := make([]byte, size)
	if _, err := io.ReadFull(p.out, message); err != nil {
		return nil, err
	}
	v, err := p.wire.decode(a, textview.Of(message))
	return v.Items(), err
}

func item(items []event.Value, i int) event.Value {
	if i < len(items) {
		return items[i]
	}
	return event.Value{}
}

// exchange sends the request that was begun, and passes take each batch of results until
// it returns false or the child is done. The timeout starts again with each batch.
func (p *process) exchange(ctx context.Context, a *event.Arena, timeout time.Duration, take func(results []event.Value, careful bool) bool) error {
	over := make(chan struct{})
	defer close(over)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-over:
		case <-time.After(cancelGrace):
			p.kill()
		}
	})()
	defer clear(p.wire.Decimals)
	timer := time.AfterFunc(timeout+slowAfter, func() {
		p.timedOut.Store(true)
		p.kill()
	})
	defer timer.Stop()
	err := p.flush()
	for err == nil {
		var message []event.Value
		if message, err = p.receive(a); err != nil {
			break
		}
		switch item(message, 0).Text() {
		case "done":
			return nil
		case "results":
			timer.Reset(timeout + slowAfter)
			if !take(item(message, 1).Items(), item(message, 2).Bool()) {
				return nil
			}
		case "log":
			p.log(ctx, message)
		default:
			err = p.send(answer(message))
		}
	}
	return err
}

func (p *process) log(ctx context.Context, message []event.Value) {
	number, _ := item(message, 1).Int()
	level, _ := item(message, 2).Int()
	var attrs []any
	if data, ok := item(message, 4).Str(); ok {
		attrs = []any{"data", data}
	}
	if s := p.loaded[int(number)]; s != nil {
		s.Log.Log(ctx, slog.Level(level), item(message, 3).Text(), attrs...)
	}
}

// answer does for the child what Sluice has code for already. Null is a refusal.
func answer(question []event.Value) event.Value {
	if fields := item(question, 2).Object(); item(question, 0).Text() == "sprintf" && fields != nil {
		if text, err := event.ParseTemplate(item(question, 1).Text()).Text(restore(nil, fields)); err == nil {
			return event.String(text)
		}
	} else if t, ok := event.AsTime(item(question, 1)); ok {
		return t
	}
	return event.Value{}
}

// restore makes an event of fields that hold its metadata too.
func restore(a *event.Arena, fields *event.Object) *event.Event {
	meta, _ := fields.Delete(event.MetadataKey)
	return event.Restore(a, fields, meta.Object())
}
