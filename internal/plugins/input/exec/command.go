// Package exec is the two inputs that run a command: exec, which runs it now and then, and pipe,
// which reads it while it runs. The command comes from the config alone, and never from an event.
package exec

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/text/message"
	"github.com/sluice/sluice/plugin"
)

// killAfter is how long a command has to end once it is told to.
const killAfter = 2 * time.Second

// command is what the two inputs share.
type command struct {
	plugin.LastTrouble // of the latest run

	line   string
	codec  plugin.Codec
	host   *message.Host
	field  event.Path
	claims *budget.Claims
	log    *slog.Logger
}

func newCommand(line string, codec plugin.Codec, env *plugin.Env) *command {
	c := &command{
		line: line, codec: codec, host: message.NewHost(env, "name"), field: event.MustPath(env.Pick("command", "[process][command_line]")),
		claims: budget.NewClaims(env.Memory(plugin.Reading)), log: env.Log,
	}
	if !record.IsCodec(codec) {
		env.Sets(c.field)
	}
	return c
}

// Annotate implements plugin.Annotator.
func (c *command) Annotate(events []*event.Event) {
	if record.IsCodec(c.codec) {
		return
	}
	c.host.Annotate(events)
	for _, e := range events {
		_, _, _ = e.SetNew(c.field, event.String(c.line)) // a [process] that is not an object stays
	}
}

// run starts the command, has read take its standard output, and waits for it. The command and its
// children are ended when ctx is, or when read fails. The error is that of the start or of read.
func (c *command) run(ctx context.Context, read func(net.Conn) error) (*os.ProcessState, error) {
	from, to, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("cannot start the command: %w", err)
	}
	defer from.Close()
	running, end := context.WithCancel(ctx)
	defer end()
	cmd := shell(running, c.line)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = to, os.Stderr, killAfter
	if err := errors.Join(cmd.Start(), to.Close()); err != nil {
		return nil, fmt.Errorf("cannot start the command: %w", err)
	}
	output := listen.Stoppable(ctx, pipeEnd{from})
	defer output.Close()
	if err = read(output); err != nil {
		end()
	}
	_ = cmd.Wait() // the state tells how it ended
	if running.Err() != nil {
		killChildren(cmd)
	}
	return cmd.ProcessState, err
}

// pipeEnd lets a pipe be read as a connection is.
type pipeEnd struct{ *os.File }

func (pipeEnd) LocalAddr() net.Addr  { return &net.UnixAddr{Name: "sluice"} }
func (pipeEnd) RemoteAddr() net.Addr { return &net.UnixAddr{Name: "the command"} }
