// Package forward is the output that sends events by the Fluent forward protocol.
package forward

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/text/deflate"
	"github.com/sluice/sluice/internal/text/unpack"
	"github.com/sluice/sluice/internal/wire/fluent"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Host          []string                   `opt:"host,required" help:"The servers, each with or without a port. One is used until it fails."`
	Port          int                        `opt:"port" default:"24224" min:"1" max:"65535" help:"The port of hosts that name none."`
	Tag           event.Template             `opt:"tag" default:"sluice" help:"The tag that the server routes by."`
	RequireAck    bool                       `opt:"require_ack_response" default:"true" help:"Count events as delivered only once the server acknowledges them."`
	Timeout       time.Duration              `opt:"timeout" default:"60" min:"0.001" help:"How long one attempt may take, with its acknowledgements."`
	Compress      string                     `opt:"compress" default:"none" enum:"none,gzip,zstd" help:"How the events are compressed. zstd is beyond version 1.5 of the protocol; Fluentd reads it from 1.19 on."`
	TimeAsInteger bool                       `opt:"time_as_integer,advanced" default:"false" help:"Send whole seconds, for Fluentd 0.12 and older."`
	SharedKey     plugin.Secret              `opt:"shared_key" help:"The key that the server asks for."`
	SelfHostname  string                     `opt:"self_hostname,advanced" help:"Our name in the handshake; by default the machine's."`
	Username      string                     `opt:"username" help:"The user, if the server asks for one as well as shared_key."`
	Password      plugin.Secret              `opt:"password" help:"The user's password."`
	EmptyKey      bool                       `opt:"empty_shared_key,advanced" help:"Takes part in the handshake even though shared_key is empty."`
	UnixPath      string                     `opt:"unix_path,advanced" help:"A Unix domain socket to connect to, in place of host."`
	RecordTag     string                     `opt:"record_tag,advanced" help:"The tag as a template of Fluent Bit's record accessors, such as $TAG, in place of tag."`
	SendMetadata  bool                       `opt:"send_metadata,advanced" help:"Sends [@metadata][attributes] beside the time of the events that have it, which only Fluent Bit reads."`
	Extra         plugin.Map[string, string] `opt:"options,advanced" help:"Further options for each message."`
	tlsconfig.Client
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("forward", doc, newOutput) }

const (
	maxConnections = 8
	// maxChunk ends a chunk well below the 6 MB that Fluent Bit buffers by default.
	maxChunk = 1 << 20
	// window bounds the chunks that await acknowledgement, so that those never fill the socket.
	window = 64
)

type output struct {
	Options
	*dial.Pool[*session]
	recordTag record.Template
}

type session struct {
	net.Conn
	replies *bufio.Reader
	packed  []byte
}

// compress returns bytes that are valid until the next call.
func (s *session) compress(format string, entries []byte) []byte {
	if format == "zstd" {
		s.packed = unpack.AppendZstd(s.packed[:0], entries)
	} else {
		s.packed = deflate.AppendGzip(s.packed[:0], entries)
	}
	return s.packed
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	env.Sets()
	handshakes := o.SharedKey != "" || o.EmptyKey
	if o.Username != "" && !handshakes {
		env.Errorf(plugin.CodeMissingOption, env.At("username"), "username needs shared_key, since it is sent in that handshake")
	}
	peer := fluent.Peer{Hostname: cmp.Or(o.SelfHostname, env.Hostname), SharedKey: string(o.SharedKey)}
	dialer := &dial.Dialer{Network: "tcp", Addresses: dial.Addresses(env, "host", o.Port, o.Host...), TLS: o.Config(env, false)}
	if o.UnixPath != "" {
		dialer = &dial.Dialer{Network: "unix", Addresses: []string{o.UnixPath}}
	}
	pool := dial.NewPool(dialer, maxConnections, func(c net.Conn) (*session, error) {
		s := &session{Conn: c, replies: bufio.NewReader(c)}
		if handshakes {
			if err := peer.Greet(s.replies, c, o.Username, string(o.Password)); err != nil {
				return nil, err
			}
		}
		return s, nil
	})
	pool.OneWay = !o.RequireAck
	return &output{o, pool, record.ParseTemplate(o.RecordTag)}, nil
}

func (o *output) Policy() plugin.Policy {
	return plugin.Policy{Timeout: o.Timeout, MaxInFlight: maxConnections}
}

// chunk is one message: events that share a tag.
type chunk struct {
	tag     string
	entries []byte
	events  []int
}

func (o *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	chunks := o.encode(events, r)
	if len(chunks) == 0 {
		return nil
	}
	return o.Do(ctx, func(s *session) error {
		if o.RequireAck || o.UnixPath != "" { // what is written to a Unix socket has reached the peer
			return o.exchange(s, chunks, r)
		}
		return dial.Confirmed(ctx, s.Conn, func() error { return o.exchange(s, chunks, r) })
	})
}

// exchange writes the chunks, and reads their acknowledgements if those are asked for.
func (o *output) exchange(s *session, chunks []*chunk, r *plugin.Results) error {
	awaited := map[string]*chunk{}
	for n, c := range chunks {
		id, err := o.write(s, c)
		if err != nil {
			return err
		}
		if o.RequireAck {
			awaited[id] = c
		}
		for len(awaited) >= window || n == len(chunks)-1 && len(awaited) > 0 {
			if err := s.settle(awaited, r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *output) encode(events []*event.Event, r *plugin.Results) (chunks []*chunk) {
	var tag []byte
	open := map[string]*chunk{}
	for i, e := range events {
		var err error
		if tag, err = o.appendTag(tag[:0], e); err != nil {
			r.Set(i, plugin.Rejected(err))
			continue
		}
		c := open[string(tag)]
		if c == nil || len(c.entries) > maxChunk {
			c = &chunk{tag: string(tag)}
			open[c.tag], chunks = c, append(chunks, c)
			if o.Tag.IsStatic() && o.RecordTag == "" {
				c.entries = make([]byte, 0, min(e.Size()*(len(events)-i), maxChunk))
			}
		}
		c.entries, c.events = o.appendEntry(c.entries, e), append(c.events, i)
	}
	return chunks
}

func (o *output) appendTag(dst []byte, e *event.Event) ([]byte, error) {
	if o.RecordTag == "" {
		return o.Tag.Append(dst, e)
	}
	tag, _ := o.recordTag.Append(dst, e, nil)
	if len(tag) == len(dst) {
		tag = append(tag, record.Tag(e)...)
	}
	return tag, nil
}

func (o *output) appendEntry(dst []byte, e *event.Event) []byte {
	at, ok := e.Timestamp()
	if !ok {
		at = time.Now()
	}
	dst = msgp.AppendArrayHeader(dst, 2)
	switch attributes := record.Attributes(e); {
	case o.TimeAsInteger:
		dst = fluent.AppendValue(dst, event.Int(at.Unix()))
	case o.SendMetadata && attributes.Len() > 0:
		dst = fluent.AppendValue(fluent.AppendTime(msgp.AppendArrayHeader(dst, 2), at), attributes.Value())
	default:
		dst = fluent.AppendTime(dst, at)
	}
	if record.Is(e) {
		return fluent.AppendValue(dst, e.Root().Value())
	}
	var n uint32
	for _, f := range e.Root().Fields() {
		if inRecord(f.Key) {
			n++
		}
	}
	dst = msgp.AppendMapHeader(dst, n)
	for _, f := range e.Root().Fields() {
		if inRecord(f.Key) {
			dst = fluent.AppendValue(msgp.AppendString(dst, f.Key), f.Value)
		}
	}
	return dst
}

func inRecord(key string) bool { return key != event.TimestampKey && key != event.VersionKey }

// write sends a chunk in PackedForward mode, and returns the id that acknowledges it.
func (o *output) write(s *session, c *chunk) (id string, err error) {
	entries, options := c.entries, new(event.Object)
	for _, extra := range o.Extra {
		options.Set(nil, extra.Key, event.String(extra.Value))
	}
	options.Set(nil, "size", event.Int(int64(len(c.events))))
	if o.Compress != "none" {
		entries = s.compress(o.Compress, entries)
		options.Set(nil, "compressed", event.String(o.Compress))
	}
	if o.RequireAck {
		var unique [16]byte
		_, _ = rand.Read(unique[:]) // never fails
		id = base64.StdEncoding.EncodeToString(unique[:])
		options.Set(nil, "chunk", event.String(id))
	}
	head := msgp.AppendBytesHeader(msgp.AppendString(msgp.AppendArrayHeader(nil, 3), c.tag), uint32(len(entries)))
	message := net.Buffers{head, entries, fluent.AppendValue(nil, options.Value())}
	_, err = message.WriteTo(s.Conn)
	return id, err
}

// settle reads one acknowledgement, and marks its events delivered.
func (s *session) settle(awaited map[string]*chunk, r *plugin.Results) error {
	reply, err := fluent.ReadValue(s.replies)
	if err != nil {
		return err
	}
	id, _ := reply.Object().Get("ack")
	c := awaited[id.Text()]
	if c == nil {
		if items := reply.Items(); len(items) > 0 && items[0].Text() == "HELO" {
			return errors.New("the server asks for a shared_key")
		}
		return fmt.Errorf("the server acknowledged nothing that was sent: %.80s", reply)
	}
	delete(awaited, id.Text())
	for _, i := range c.events {
		r.Set(i, nil)
	}
	return nil
}
