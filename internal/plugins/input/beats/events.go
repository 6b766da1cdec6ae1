package beats

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

const tagRaw = "beats_input_raw_event"

// format is how what Beats send becomes events. It is safe for concurrent use.
type format struct {
	// codec is nil for the default, which leaves the text as it is: the sender's object then becomes
	// the event, with the text in original too, unless that is zero.
	codec    plugin.Codec
	original event.Path
	// tagDecoded is empty if events get no tag. lastTag says that the options may add tags before it.
	tagDecoded   string
	onlyTag      event.Value
	lastTag      bool
	source, peer bool
	addHostname  bool

	address, hostname, protocol, subject, cipher event.Path
	metadata, tags, beatHostname                 event.Path

	log               *slog.Logger
	limits            plugin.Limits
	badStamps, unread notice.Limiter
}

func newFormat(o Options, env *plugin.Env) *format {
	field := func(legacy, ecs string) event.Path {
		return event.MustPath(env.Pick(legacy, "[@metadata][input][beats]"+ecs))
	}
	f := &format{
		source: o.enriches("source_metadata"), addHostname: o.AddHostname, log: env.Log, limits: env.Limits,
		peer: (o.SSLPeerMetadata || o.enriches("ssl_peer_metadata")) && (len(o.SSLCertificateAuthorities) > 0 || o.SSLTruststorePath != ""),

		address: field("[@metadata][ip_address]", "[host][ip]"), hostname: field("host", "[host][name]"),
		protocol: field("[@metadata][tls_peer][protocol]", "[tls][version_protocol]"),
		subject:  field("[@metadata][tls_peer][subject]", "[tls][client][subject]"),
		cipher:   field("[@metadata][tls_peer][cipher_suite]", "[tls][cipher]"),
		metadata: event.PathOf(event.MetadataKey), tags: event.PathOf(event.TagsKey), beatHostname: event.PathOf("beat", "hostname"),
	}
	tagged := o.enriches("codec_metadata")
	if env.IsSet("codec") {
		f.codec = o.Codec
	} else if tagged && o.Codec != nil && keepsOriginal(o.Codec) {
		f.original = load.Original()
	}
	if o.IncludeCodecTag != nil {
		tagged = *o.IncludeCodecTag
	}
	if tagged {
		f.tagDecoded = "beats_input_codec_" + codecName(env) + "_applied"
		f.onlyTag, f.lastTag = event.Strings(f.tagDecoded).Freeze(), env.IsSet("tags")
	}
	env.Sets(event.Path{})
	return f
}

// keepsOriginal asks the codec, since its ECS mode is the pipeline's and not the input's.
func keepsOriginal(c plugin.Codec) bool {
	var b event.Batch
	c.NewDecoder().Decode(&b, "text")
	return len(b.Events) == 1 && b.Events[0].Has(load.Original())
}

func codecName(env *plugin.Env) string {
	written := graph.Find(load.SiteOf(env).Vertex.Options, "codec")
	if written == nil {
		return "plain"
	}
	name := written.Value.Text
	if len(written.Value.Entries) == 1 {
		name = written.Value.Entries[0].Key
	}
	name, _ = load.SiteOf(env).Variables.Expand(name) // the codec has been loaded by this name
	return name
}

// Annotate moves the input's own tag behind those of the option tags, where Logstash has it.
func (f *format) Annotate(events []*event.Event) {
	if !f.lastTag {
		return
	}
	var tags []event.Value
	for _, e := range events {
		v, _ := e.Get(f.tags)
		tags = append(tags[:0], v.Items()...)
		if i := slices.IndexFunc(tags, func(tag event.Value) bool { return tag.Text() == f.tagDecoded || tag.Text() == tagRaw }); i >= 0 {
			own := tags[i]
			e.Root().Set(e.Arena(), event.TagsKey, e.Arena().Array(append(slices.Delete(tags, i, i+1), own)...))
		}
	}
}

// builder makes the events of one connection.
type builder struct {
	*format
	decoder plugin.Decoder
	// about holds the fields of @metadata that describe the connection, frozen.
	about []about
	// lastTime is what lastStamp was read as. A busy sender has many events in one millisecond.
	lastStamp []byte
	lastTime  event.Value
}

type about struct {
	key   string
	field event.Path
	value event.Value
}

// anonymousBuilder returns a builder that says nothing of the sender.
func (f *format) anonymousBuilder() *builder {
	b := &builder{format: f}
	if f.codec != nil {
		b.decoder = f.codec.NewDecoder()
	}
	return b
}

func (f *format) newBuilder(c net.Conn) *builder {
	b, e := f.anonymousBuilder(), event.New(nil, event.Null())
	set := func(p event.Path, text string) { _ = e.Set(p, event.String(text)) } // nothing is in the way
	if addr := listen.Peer(c.RemoteAddr()).Addr(); f.source && addr.IsValid() {
		set(f.address, javaAddress(addr))
	}
	if secure, ok := c.(*tls.Conn); ok && f.peer {
		status := f.metadata.Join("tls_peer", "status")
		if state := secure.ConnectionState(); len(state.PeerCertificates) == 0 {
			set(status, "unverified")
		} else {
			set(status, "verified")
			set(f.protocol, strings.Replace(tls.VersionName(state.Version), " ", "v", 1))
			set(f.subject, listen.Subject(c))
			set(f.cipher, tls.CipherSuiteName(state.CipherSuite))
		}
	}
	if meta := e.Metadata(); meta != nil {
		for _, field := range meta.Fields() {
			b.about = append(b.about, about{field.Key, f.metadata.Join(field.Key), field.Value.Freeze()})
		}
	}
	return b
}

// javaAddress writes all eight groups of an IPv6 address, as Logstash does.
func javaAddress(addr netip.Addr) string {
	if addr.Is4() {
		return addr.String()
	}
	var groups []string
	for pair := range slices.Chunk(addr.AsSlice(), 2) {
		groups = append(groups, fmt.Sprintf("%x", int(pair[0])<<8|int(pair[1])))
	}
	return strings.Join(groups, ":")
}

// add adds the events of what the sender wrote, and takes ownership of that.
func (b *builder) add(batch *event.Batch, data *event.Object) {
	key := "message"
	line, _ := data.Get(key)
	if line.IsNull() {
		key = "line"
		line, _ = data.Get(key)
	}
	if line.IsNull() {
		b.finish(batch.FromObject(data), tagRaw)
		return
	}
	if b.decoder == nil {
		b.finish(b.plain(batch, data, key, line), b.tagDecoded)
		return
	}
	b.addDecoded(batch, data, key, line.Text())
}

// addDecoded adds what the codec makes of the line at key, with the other fields of data over it.
func (b *builder) addDecoded(batch *event.Batch, data *event.Object, key, line string) {
	from, drain := len(batch.Events), batch.Drain
	complete := func(events []*event.Event, last bool) {
		for i, e := range events {
			for _, field := range data.Fields() {
				if !last || i < len(events)-1 {
					field.Value = field.Value.Clone(&batch.Arena)
				}
				if field.Key != key {
					b.overlay(e, field)
				}
			}
			b.finish(e, b.tagDecoded)
		}
	}
	batch.Drain = func(events []*event.Event) error {
		complete(events[from:], false)
		from = 0
		return drain(events)
	}
	b.decoder.Decode(batch, line)
	if b.decoder.Held() > 0 {
		b.decoder.Flush(batch)
	}
	batch.Drain = drain
	complete(batch.Events[min(from, len(batch.Events)):], true)
}

// plain returns the event of data, whose line is at key, for the default codec.
func (b *builder) plain(batch *event.Batch, data *event.Object, key string, line event.Value) *event.Event {
	if key != "message" || line.Kind() != event.KindString {
		data.Delete(key)
		line = event.String(line.Text())
		data.Set(&batch.Arena, "message", line)
	}
	if written, ok := data.Get(event.TimestampKey); ok {
		data.Set(&batch.Arena, event.TimestampKey, b.stamp(written, batch.Now()))
	}
	e := batch.FromObject(data)
	if !b.original.IsZero() {
		_, _, _ = e.SetNew(b.original, line) // an [event] that is not an object stays
	}
	return e
}

func (b *builder) stamp(written, otherwise event.Value) event.Value {
	text, _ := written.Str()
	if text != "" && text == string(b.lastStamp) {
		return b.lastTime
	}
	if stamp, ok := event.AsTime(written); ok {
		b.lastStamp, b.lastTime = append(b.lastStamp[:0], text...), stamp
		return stamp
	} else if !written.IsNull() {
		b.badStamps.Warn(b.log, "cannot read a sender's @timestamp; the event has the time of its arrival", "value", notice.Excerpt(written.Text()))
	}
	return otherwise
}

// overlay puts one of the sender's fields over what the codec made. Objects merge, one level deep.
func (b *builder) overlay(e *event.Event, field event.Field) {
	a := e.Arena()
	switch field.Key {
	case event.TimestampKey:
		old, _ := e.Root().Get(field.Key)
		e.Root().Set(a, field.Key, b.stamp(field.Value, old))
	case event.TagsKey:
		if e.Set(b.tags, field.Value) != nil {
			e.Root().Set(a, "_tags", a.Array(field.Value))
			e.Tag("_tagsparsefailure")
		}
	case event.MetadataKey:
		if field.Value.Kind() != event.KindObject {
			e.Root().Set(a, "_"+field.Key, field.Value)
			e.Tag("_metadataparsefailure")
		} else if e.Metadata() == nil {
			_ = e.Set(b.metadata, field.Value) // an object is always taken
		} else {
			merge(a, e.Metadata(), field.Value.Object())
		}
	default:
		if field.Value.Kind() == event.KindObject {
			if old, _ := e.Root().Get(field.Key); old.Kind() == event.KindObject {
				old = old.Mutable(a)
				merge(a, old.Object(), field.Value.Object())
				field.Value = old
			}
		}
		e.Root().Set(a, field.Key, field.Value)
	}
}

func merge(a *event.Arena, into, from *event.Object) {
	for _, field := range from.Fields() {
		into.Set(a, field.Key, field.Value)
	}
}

func (b *builder) finish(e *event.Event, tag string) {
	for _, about := range b.about {
		if _, taken := e.Metadata().Get(about.key); taken || e.Metadata() == nil {
			overwrite(e, about.field, about.value)
		} else {
			e.Metadata().Set(e.Arena(), about.key, about.value)
		}
	}
	if b.addHostname {
		if name, ok := e.Get(b.beatHostname); ok {
			_, _, _ = e.SetNew(b.hostname, name.Clone(e.Arena())) // what is in the way stays
		}
	}
	if b.tagDecoded == "" {
		return
	}
	if _, tagged := e.Root().Get(event.TagsKey); tagged || tag == tagRaw {
		e.Tag(tag)
	} else {
		e.Root().Set(e.Arena(), event.TagsKey, b.onlyTag)
	}
}

// overwrite sets every leaf of v, so that a sender cannot claim another address or certificate.
func overwrite(e *event.Event, p event.Path, v event.Value) {
	old, exists, _ := e.SetNew(p, v) // the parent is an object
	if old.Kind() == event.KindObject && v.Kind() == event.KindObject {
		for _, field := range v.Object().Fields() {
			overwrite(e, p.Join(field.Key), field.Value)
		}
	} else if exists {
		_ = e.Set(p, v)
	}
}
