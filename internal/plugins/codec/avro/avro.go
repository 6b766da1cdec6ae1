// Package avro is the codec that reads and writes an event as one Avro datum.
package avro

import (
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/record"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/internal/wire/avrodata"
	"github.com/sluice/sluice/plugin"
)

// Options are the codec's options.
type Options struct {
	SchemaURI    string        `opt:"schema_uri,required" help:"The path or the URL of the schema. A URL may also be that of a version in a schema registry."`
	Encoding     string        `opt:"encoding" default:"base64" enum:"base64,binary" help:"How a datum is written. With base64, a message that is not Base64 is read as binary."`
	Target       event.Path    `opt:"target" help:"The field that takes each datum. Without it, a record's fields become top-level fields."`
	TagOnFailure bool          `opt:"tag_on_failure,advanced" help:"Not needed: a message that cannot be read always becomes a tagged event."`
	Username     string        `opt:"username,advanced" help:"The user for basic authentication at the schema's URL."`
	Password     plugin.Secret `opt:"password,advanced" help:"Its password."`
	Proxy        event.Value   `opt:"proxy,advanced" type:"string" help:"The URL of a proxy for the schema's URL."`
	SSLEnabled   *bool         `opt:"ssl_enabled,advanced" help:"Not needed: the URL says whether to use TLS."`
	tlsconfig.Client
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	fetched := new(sync.Map)
	return plugin.DefineCodec("avro", doc, func(o Options, env *plugin.Env) (plugin.Codec, error) { return newCodec(o, env, fetched) })
}

type codec struct {
	Options
	schema *avrodata.Schema
	// client fetches the schema at the start. It is nil for a schema in a file.
	client *httpclient.Client
	// fetched has the latest schema of each URL, so that a reload can do without the server.
	fetched *sync.Map
	// original is the zero Path without ECS.
	original event.Path
	limits   plugin.Limits
	log      *slog.Logger
	failures notice.Limiter
}

func newCodec(o Options, env *plugin.Env, fetched *sync.Map) (plugin.Codec, error) {
	env.Sets(o.Target, event.PathOf("message"), load.Original())
	c := &codec{Options: o, fetched: fetched, limits: env.Limits, log: env.Log}
	if env.ECS() {
		c.original = load.Original()
	}
	if env.Sandbox {
		env.Skip("the avro codec reads its schema from a file or a server")
		return c, nil
	}
	if strings.HasPrefix(o.SchemaURI, "http://") || strings.HasPrefix(o.SchemaURI, "https://") {
		c.client = o.newClient(env)
		return c, nil
	}
	text, err := textfile.Read(strings.TrimPrefix(o.SchemaURI, "file://"))
	if err == nil {
		c.schema, err = avrodata.Parse(text)
	}
	if errors.Is(err, fs.ErrNotExist) {
		env.Errorf(plugin.CodeMissingFile, env.At("schema_uri"), "schema_uri: %v", err)
	} else if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("schema_uri"), "schema_uri: %v", err)
	}
	return c, nil
}

// NewDecoder returns the codec itself, since a message leaves no state.
func (c *codec) NewDecoder() plugin.Decoder { return c }

// Binary tells inputs that the codec takes bytes, and not text.
func (*codec) Binary() {}

func (*codec) Flush(*event.Batch) {}

func (*codec) Held() int { return 0 }

func (c *codec) Decode(b *event.Batch, data string) {
	if data == "" { // such as a tombstone in Kafka
		return
	}
	v, err := c.datum(&b.Arena, data)
	var e *event.Event
	switch {
	case err != nil:
		c.failures.Warn(c.log, "received data that does not fit the Avro schema; it is in the field message", "error", err, "tag", avrodata.TagFailure)
		record.Fail(b, asText(data), avrodata.TagFailure)
		return
	case v.Object() != nil:
		e = record.Add(b, c.Target, v.Object())
	default:
		e = b.New()
		if c.Target.IsZero() || e.Set(c.Target, v) != nil {
			e.Root().Set(&b.Arena, "message", v)
		}
	}
	if !c.original.IsZero() {
		_, _, _ = e.SetNew(c.original, event.String(asText(data))) // an [event] that is not an object stays
	}
}

// asText returns data that is not UTF-8 in Base64, so that none of it is lost.
func asText(data string) string {
	if utf8.ValidString(data) {
		return data
	}
	return base64.StdEncoding.EncodeToString([]byte(data))
}

func (c *codec) datum(a *event.Arena, data string) (event.Value, error) {
	if len(data) > c.limits.EventBytes {
		return event.Null(), fmt.Errorf("the message is longer than limits.event_bytes (%d)", c.limits.EventBytes)
	}
	if c.Encoding == "base64" {
		if binary, err := base64.StdEncoding.Strict().DecodeString(data); err == nil {
			if v, err := c.schema.Decode(a, binary, c.limits.Nesting); err == nil {
				return v, nil
			}
		}
	}
	return c.schema.Decode(a, []byte(data), c.limits.Nesting)
}

func (c *codec) Encode(dst []byte, e *event.Event) ([]byte, error) {
	if c.Encoding == "binary" {
		return c.schema.Append(dst, e.Root().Value())
	}
	binary, err := c.schema.Append(nil, e.Root().Value())
	return base64.StdEncoding.AppendEncode(dst, binary), err
}
