package file

import (
	"log/slog"
	"sync/atomic"

	"github.com/sluice/sluice/event"
	lang "github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/text/join"
	"github.com/sluice/sluice/plugin"
)

// records is how the tail input makes Fluent Bit's records of lines.
type records struct {
	TailOptions
	charset  charset.Charset
	limits   plugin.Limits
	tagRegex *lang.Regexp

	parse, parseFirst join.Parse
	parseFurther      []join.Parse
	multiline         []*join.Parser
	// kind is for docker_mode and first_line_parser.
	kind join.Kind

	log                *slog.Logger
	untagged, overlong notice.Limiter
	// longLines and oldRecords count what the options have left out.
	longLines, oldRecords atomic.Int64
}

func newRecords(t TailOptions, c charset.Charset, env *plugin.Env) *records {
	r := &records{
		TailOptions: t, charset: c, limits: env.Limits, log: env.Log, multiline: join.Parsers("multiline_parsers", t.MultilineLimit, env),
		kind: join.Kind{Patience: t.FlushTimeout, Limit: env.Limits.EventBytes},
	}
	if t.LongLines == "keep" || int(t.MaxLine) > env.Limits.EventBytes {
		r.MaxLine = plugin.Size(env.Limits.EventBytes)
	}
	r.parse, r.parseFirst = join.NewParse(t.Parser, env.At("parser"), env), join.NewParse(t.FirstLine, env.At("first_line_parser"), env)
	for _, written := range t.LineParsers {
		r.parseFurther = append(r.parseFurther, join.NewParse(written, env.At("line_parsers"), env))
	}
	if t.TagRegex != "" {
		var err error
		if r.tagRegex, err = lang.Compile(t.TagRegex, env.Limits.RegexSteps); err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("tag_regex"), "%v", err)
		}
	}
	env.Sets(event.Path{})
	return r
}

// recordLines makes the records of one file.
type recordLines struct {
	*records
	gathering
	charset   charset.Charset
	path, tag event.Value
	json      *event.JSONDecoder
	// next is the step that a line goes to, once it is text. at is where the latest line starts.
	next func(text string, at int64)
	at   int64
	// mends says that a container's line was cut inside a character, so joined text is checked.
	mends bool

	groups join.Joiner[join.Record]
	// begun says that a first line has been seen, and whole that the latest piece ended its line.
	begun, whole bool
	// appends says that the held record ends in text.
	appends bool
}

func (r *records) gather(path, head string) *gathering {
	path = r.shown(path)
	d := &recordLines{records: r, path: event.String(path), tag: event.String(r.tagOf(path)), json: r.limits.JSON(false)}
	d.charset, _ = r.charset.OfFile(head)
	d.take, d.joiner, d.groups.Copy = d.line, &d.groups, join.Record.Detached
	switch {
	case r.multiline != nil:
		stream := join.NewStream(r.multiline, d.json, d.joined)
		stream.Copy = join.Record.Detached
		d.joiner, d.next = stream, func(text string, at int64) { stream.Text(&d.out.Arena, text, at) }
	case r.DockerMode:
		d.next, d.groups.Emit = d.dockerLine, d.dockerJoined
		d.groups.Merge = func(head *join.Record, next join.Record) { *head = next }
	case r.parseFirst != nil:
		d.next, d.groups.Emit = d.firstOrFurther, d.furtherJoined
	default:
		d.next = d.single
	}
	return &d.gathering
}

func (d *recordLines) line(raw string, at int64) {
	if raw == "" && d.SkipEmpty {
		return
	}
	if len(raw) > int(d.MaxLine) {
		d.overlong.Warn(d.log, "a line is too long, so it is cut or left out", "path", d.path.Text(), "offset", at, "limit", int64(d.MaxLine))
		if d.LongLines == "skip" {
			d.longLines.Add(1)
			return
		}
		raw = d.charset.Cut(raw, int(d.MaxLine))
	}
	text, valid := d.charset.Decode(&d.out.Arena, raw)
	if !valid && d.multiline != nil && d.charset.IsUTF8() {
		if _, isCRI := join.ParseCRI(raw); isCRI {
			text, d.mends = raw, true
		}
	}
	d.at = at
	d.next(text, at)
}

// single makes a record of one line.
func (d *recordLines) single(text string, at int64) {
	if d.parse != nil {
		if fields, when, ok := d.parse(&d.out.Arena, text); ok {
			d.add(d.place(fields, at), when)
			return
		}
	}
	d.unparsed(text, at)
}

func (d *recordLines) unparsed(text string, at int64) {
	fields := d.place(d.out.Arena.Object(3), at)
	fields.Set(&d.out.Arena, d.Key, event.String(text))
	d.add(fields, event.Null())
}

// joined takes a record from the multiline parsers. As in Fluent Bit, its offset is that of the
// line which ended it.
func (d *recordLines) joined(r join.Record, text string) {
	a := &d.out.Arena
	if d.mends {
		text, _ = d.charset.Decode(a, text)
	}
	fields := d.own(r.Fields)
	fields.Set(a, r.Key, event.String(text))
	d.add(d.place(fields, d.at), r.Time)
}

// own returns fields that may be changed, or new ones for nil.
func (d *recordLines) own(fields *event.Object) *event.Object {
	if fields == nil {
		return d.out.Arena.Object(3)
	}
	return fields.Value().Mutable(&d.out.Arena).Object()
}

// place adds the fields that say where a record is from.
func (d *recordLines) place(fields *event.Object, at int64) *event.Object {
	if d.PathKey != "" {
		fields.Set(&d.out.Arena, d.PathKey, d.path)
	}
	if d.OffsetKey != "" {
		fields.Set(&d.out.Arena, d.OffsetKey, event.Int(at))
	}
	return fields
}

func (d *recordLines) add(fields *event.Object, when event.Value) {
	if when.IsNull() {
		when = d.out.Now()
	}
	d.out.Events = append(d.out.Events, lang.New(&d.out.Arena, fields, when, d.tag))
}
