package file

import (
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/join"
	"github.com/sluice/sluice/plugin"
)

const tagContainer = "_containerparsefailure"

// JoinOptions are the options that put lines together before the codec gets them.
type JoinOptions struct {
	Container      bool          `opt:"container" default:"false" help:"The files are a container runtime's, in the CRI format or Docker's JSON. The codec gets the container's own lines, put together again."`
	PartialTimeout time.Duration `opt:"partial_timeout,advanced" default:"1 minute" min:"0" help:"How long a piece of a container's line waits for the rest."`
	StackTraces    []string      `opt:"stack_traces" enum:"java,python,go,ruby" help:"The languages whose stack traces are joined into one event each."`
	TraceTimeout   time.Duration `opt:"stack_trace_timeout,advanced" default:"1" min:"0" help:"How long a stack trace waits for its next line."`
}

// joining is JoinOptions, ready for use.
type joining struct {
	container      bool
	rules          *join.Rules // nil without stack_traces
	pieces, traces join.Kind
	codec          plugin.Codec
	limits         plugin.Limits
}

// newJoining returns nil if the options join nothing.
func newJoining(o Options, env *plugin.Env) *joining {
	if !o.Container && len(o.StackTraces) == 0 {
		return nil
	}
	j := &joining{
		container: o.Container, codec: o.Codec, limits: env.Limits,
		pieces: join.Kind{Patience: o.PartialTimeout, Limit: env.Limits.EventBytes},
		traces: join.Kind{Patience: o.TraceTimeout, Limit: env.Limits.EventBytes},
	}
	option := "stack_traces"
	if o.Container {
		option = "container"
		env.Sets(event.PathOf("stream"))
	}
	decoder := o.Codec.NewDecoder()
	if _, table := decoder.(framing.Table); table || framing.AsJoiner(decoder) != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s does not work with a codec that joins lines itself", option).
			Hintf("use the codec plain or json, and then stack_traces or the filter join_lines or csv")
	} else if !framing.ReadsASCII(decoder) {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s needs a codec that reads UTF-8, or another charset that extends ASCII", option)
	}
	if len(o.StackTraces) > 0 {
		var err error
		if j.rules, err = join.Compile(join.StackTraces(o.StackTraces), env); err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("stack_traces"), "%v", err)
		}
	}
	return j
}

// stamp is what the runtime says of a line.
type stamp struct {
	time event.Value
	// tag is for its events, or empty.
	tag string
}

// joinedLines puts together the lines of one file, and gives them to the codec.
type joinedLines struct {
	*joining
	gathering
	groups  join.Joiner[stamp]
	decoder plugin.Decoder
	json    *event.JSONDecoder
}

func (j *joining) gather(_, head string) *gathering {
	d := &joinedLines{joining: j, decoder: j.codec.NewDecoder(), json: j.limits.JSON(false)}
	framing.StartFile(d.decoder, head)
	d.groups.Emit, d.joiner, d.take = d.joined, &d.groups, d.entry
	return &d.gathering
}

// entry takes one line of the file.
func (d *joinedLines) entry(text string, at int64) {
	line := join.Line[stamp]{Text: text, From: at, To: at}
	if !d.container {
		d.whole("", line)
		return
	}
	entry, ok := d.parse(text)
	if !ok {
		line.Head.tag = tagContainer
		d.decode("", line)
		return
	}
	line.Text, line.Head.time = entry.Text, entry.When()
	d.groups.Piece(join.Key{Kind: &d.pieces, Name: entry.Stream}, line, entry.Flag == "F")
}

func (d *joinedLines) parse(text string) (join.Entry, bool) {
	if !strings.HasPrefix(text, "{") {
		return join.ParseCRI(text)
	}
	entry, _, ok := join.ParseDocker(d.json, &d.out.Arena, text)
	if whole, ended := strings.CutSuffix(entry.Text, "\n"); ended {
		entry.Text = strings.TrimSuffix(whole, "\r")
	}
	return entry, ok
}

func (d *joinedLines) joined(key join.Key, line join.Line[stamp]) {
	if key.Kind == &d.traces {
		line.Text = strings.TrimSuffix(line.Text, "\n") // after an empty last line
		d.decode(key.Name, line)
		return
	}
	if line.Unfinished {
		line.Head.tag = framing.TagPiece
	}
	d.whole(key.Name, line)
}

// whole takes a line as the program wrote it.
func (d *joinedLines) whole(stream string, line join.Line[stamp]) {
	if d.rules != nil {
		key := join.Key{Kind: &d.traces, Name: stream}
		if d.groups.Follow(key, d.rules, line) {
			return
		}
		d.groups.Reset(key)
	}
	d.decode(stream, line)
}

// decode makes events of a line. A time that the codec has found in it is kept.
func (d *joinedLines) decode(stream string, line join.Line[stamp]) {
	b := d.out
	before := b.Mark()
	decodeWhole(d.decoder, b, line.Text)
	for _, e := range b.Since(before) {
		root := e.Root()
		if given, _ := root.Get(event.TimestampKey); !line.Head.time.IsNull() && event.Equal(given, b.Now()) {
			root.Set(e.Arena(), event.TimestampKey, line.Head.time)
		}
		if stream != "" {
			root.Set(e.Arena(), "stream", event.String(stream))
		}
		if line.Head.tag != "" {
			e.Tag(line.Head.tag)
		}
	}
}
