package http

import (
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/intake"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/plugin"
)

// RecordOptions are the record_http input's options.
type RecordOptions struct {
	Port          int          `opt:"port" default:"9880" min:"0" max:"65535" help:"The port to listen on."`
	Codec         plugin.Codec `opt:"codec" default:"record" help:"How JSON becomes records. Its tag is that of requests to the path /."`
	ResponseCode  int          `opt:"response_code" default:"201" help:"The status of success: 200, 201, 202 or 204."`
	TagKey        string       `opt:"tag_key" help:"A key or record accessor whose text is the tag, in records that have it."`
	RemoteAddrKey string       `opt:"remote_addr_key" help:"A key for the first address of the header X-Forwarded-For."`
	Health        bool         `opt:"enable_health_endpoint" help:"Answers GET /health."`
	Options
	// These hide options of the http input that this one does not have.
	AdditionalCodecs, RemoteHostField, HeadersField struct{}
}

//go:embed records.md
var recordDoc string

// RecordSpec describes the record_http input, which is the http input with Fluent Bit's rules.
func RecordSpec() plugin.Spec { return plugin.DefineInput("record_http", recordDoc, newRecords) }

const formType = "application/x-www-form-urlencoded"

// recordRules are what the input does differently for records.
type recordRules struct {
	RecordOptions
	tagKey record.Accessor
}

func newRecords(o RecordOptions, env *plugin.Env) (plugin.Input, error) {
	inner := o.Options
	inner.Port, inner.Codec, inner.ResponseCode = o.Port, o.Codec, o.ResponseCode
	rules := &recordRules{RecordOptions: o}
	rules.tagKey, _ = record.ParseAccessor(o.TagKey)
	in := build(inner, env)
	in.records = rules
	load.SiteOf(env).Hooks.Decoder = func() plugin.Decoder {
		describe := rules.describer(&http.Request{URL: new(url.URL)})
		return &sample.Decoder{Decoder: sample.Messages(o.Codec.NewDecoder()), Parses: true, Annotate: describe}
	}
	return in, nil
}

// isProbe reports whether a request only asks for the input's health.
func (rules *recordRules) isProbe(r *http.Request) bool {
	return rules != nil && rules.Health && r.Method == http.MethodGet && r.URL.Path == "/health"
}

// jsonOf returns the body as JSON, or why it holds no records.
func jsonOf(r *http.Request, mediaType, body string) (string, *intake.Refusal) {
	switch {
	case r.Method != http.MethodPost:
		return "", intake.Refuse(http.StatusBadRequest, "records are sent with POST")
	case mediaType != "application/json" && mediaType != formType:
		return "", intake.Refuse(http.StatusBadRequest, "the Content-Type must be application/json or %s", formType)
	case strings.TrimSpace(body) == "":
		return "", intake.Refuse(http.StatusBadRequest, "the body is empty")
	case mediaType == formType:
		return formJSON(body), nil
	}
	err := checkRecords(body)
	if err != nil { // Fluent Bit takes control characters as they are
		body = record.EscapeControls(body)
		err = checkRecords(body)
	}
	if err != nil {
		return "", intake.Refuse(http.StatusBadRequest, "the body is not JSON records: %v", err)
	}
	return body, nil
}

// checkRecords returns why a body is not JSON objects and arrays that follow each other.
func checkRecords(body string) error {
	values := json.NewDecoder(strings.NewReader(body))
	for {
		var shape recordShape
		err := values.Decode(&shape)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// recordShape takes any object or array.
type recordShape struct{}

func (*recordShape) UnmarshalJSON(value []byte) error {
	if value[0] != '{' && value[0] != '[' {
		return errors.New("a value is neither an object nor an array")
	}
	return nil
}

// formJSON returns the fields of a form as a JSON object, in their order.
func formJSON(body string) string {
	unescape := func(text string) string {
		if plain, err := url.QueryUnescape(text); err == nil {
			return plain
		}
		return text
	}
	fields := new(event.Object)
	for pair := range strings.FieldsFuncSeq(body, func(c rune) bool { return c == '&' }) {
		key, value, _ := strings.Cut(pair, "=")
		fields.Set(nil, unescape(key), event.String(unescape(value)))
	}
	return string(fields.Value().AppendJSON(nil))
}

// describer returns the function that gives the records of a request their tag and address.
func (rules *recordRules) describer(r *http.Request) func([]*event.Event) {
	pathTag := record.Scrub(strings.TrimPrefix(r.URL.EscapedPath(), "/"), "_.")
	first, _, _ := strings.Cut(r.Header.Get("X-Forwarded-For"), ",")
	address := strings.TrimSpace(first)
	return func(events []*event.Event) {
		for _, e := range events {
			if _, has := e.Root().Get(rules.RemoteAddrKey); !has && rules.RemoteAddrKey != "" && address != "" {
				e.Root().Set(e.Arena(), rules.RemoteAddrKey, text(address))
			}
			v, _ := rules.tagKey.Get(e.Root())
			if own, isText := v.Str(); isText && own != "" && rules.TagKey != "" {
				record.SetTag(e, record.Scrub(own, "_."))
			} else if pathTag != "" {
				record.SetTag(e, pathTag)
			}
		}
	}
}
