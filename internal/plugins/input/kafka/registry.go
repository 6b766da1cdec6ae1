package kafka

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/cache"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/queue/kafka/consumer"
	"github.com/sluice/sluice/internal/text/record"
	"github.com/sluice/sluice/internal/wire/avrodata"
	"github.com/sluice/sluice/plugin"
)

// Registry are the options for records in Avro that start with the id of their schema.
type Registry struct {
	RegistryURL                plugin.Secret `opt:"schema_registry_url,advanced" help:"The URL of a schema registry with Confluent's API. Each record is then Avro, and goes as JSON to the codec, which is json by default."`
	RegistryKey                string        `opt:"schema_registry_key,advanced" help:"The user for basic authentication there."`
	RegistrySecret             plugin.Secret `opt:"schema_registry_secret,advanced" help:"Its password."`
	RegistryProxy              event.Value   `opt:"schema_registry_proxy,advanced" type:"string" help:"The URL of a proxy for the registry."`
	RegistryKeystore           plugin.File   `opt:"schema_registry_ssl_keystore_location,advanced" help:"A store with this client's certificate and key for the registry."`
	RegistryKeystorePassword   plugin.Secret `opt:"schema_registry_ssl_keystore_password,advanced" help:"The key store's password."`
	RegistryKeystoreType       string        `opt:"schema_registry_ssl_keystore_type,advanced" enum:"JKS,PKCS12,jks,pkcs12" help:"Not needed: the store's content tells its format."`
	RegistryTruststore         plugin.File   `opt:"schema_registry_ssl_truststore_location,advanced" help:"A store with the authorities that vouch for the registry."`
	RegistryTruststorePassword plugin.Secret `opt:"schema_registry_ssl_truststore_password,advanced" help:"The trust store's password."`
	RegistryTruststoreType     string        `opt:"schema_registry_ssl_truststore_type,advanced" enum:"JKS,PKCS12,jks,pkcs12" help:"Not needed: the store's content tells its format."`

	RegistryValidation struct{} `opt:"schema_registry_validation" ignored:"the registry is asked when a record needs it, and the input waits while it cannot answer"`
}

// registry is safe for concurrent use.
type registry struct {
	plugin.LastTrouble
	url       string
	client    *httpclient.Client
	allowance *cache.Allowance
	known     *cache.Cache[int32, schema]
}

// schema is what the registry has said of an id. err is why its records cannot be read.
type schema struct {
	*avrodata.Schema
	err error
}

// open returns nil if there is no registry.
func (o Registry) open(env *plugin.Env) *registry {
	if o.RegistryURL == "" {
		return nil
	}
	invalid := func(option string, err error) {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s: %v", option, err)
	}
	address, err := url.Parse(string(o.RegistryURL))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		invalid("schema_registry_url", errors.New("it takes one URL that starts with http:// or https://"))
	}
	if (o.RegistryKey == "") != (o.RegistrySecret == "") {
		invalid("schema_registry_key", errors.New("it and schema_registry_secret need each other"))
	}
	proxy, err := httpclient.ParseProxy(o.RegistryProxy)
	if err != nil {
		invalid("schema_registry_proxy", err)
	}
	secure, err := tlsconfig.Settings{
		Keystore: string(o.RegistryKeystore), KeystorePassword: string(o.RegistryKeystorePassword),
		Truststore: string(o.RegistryTruststore), TruststorePassword: string(o.RegistryTruststorePassword),
	}.Client()
	if bad, ok := errors.AsType[*tlsconfig.Error](err); ok {
		invalid("schema_registry_"+strings.Replace(bad.Option, "_path", "_location", 1), bad.Err)
	}
	allowance := cache.NewAllowance(env)
	return &registry{
		url: strings.TrimSuffix(string(o.RegistryURL), "/"), allowance: allowance,
		known: cache.New[int32, schema](1000, allowance),
		client: httpclient.New(httpclient.Settings{
			Transport:      httpclient.Transport{Proxy: proxy, TLS: secure, ConnectTimeout: 10 * time.Second},
			RequestTimeout: 30 * time.Second, FollowRedirects: true, MaxResponseBytes: 16 << 20,
			User: o.RegistryKey, Password: string(o.RegistrySecret),
		}),
	}
}

func (g *registry) close() error { return errors.Join(g.client.Close(), g.allowance.Close()) }

// headerBytes is the zero byte and the id with which a record starts.
const headerBytes = 5

func schemaID(value []byte) (id int32, ok bool) {
	if len(value) < headerBytes || value[0] != 0 {
		return 0, false
	}
	return int32(binary.BigEndian.Uint32(value[1:])), true
}

// prepare gets the schemas of the records, and waits for as long as the registry cannot tell. It
// reports false if ctx ends first.
func (r *reader) prepare(ctx context.Context, runs []consumer.Run) bool {
	r.schemas = map[int32]schema{}
	retry := backoff.Retry{First: 100 * time.Millisecond, Most: 10 * time.Second}
	for _, run := range runs {
		for _, record := range run.Records {
			id, ok := schemaID(record.Value)
			if _, have := r.schemas[id]; !ok || have || record.Attrs.IsControl() {
				continue
			}
			s, err := r.registry.schema(ctx, id)
			for ; err != nil; s, err = r.registry.schema(ctx, id) {
				if ctx.Err() != nil {
					return false
				}
				r.faults.Warn(r.config.Log, "the records wait for the schema registry", "error", err)
				retry.Wait(ctx.Done())
			}
			r.schemas[id] = s
		}
	}
	return true
}

// entry is an answer of the registry.
type entry struct {
	Schema, SchemaType string
	References         []struct {
		Subject string
		Version int
	}
	ErrorCode int `json:"error_code"`
}

// schema returns an error only if asking again may help.
func (g *registry) schema(ctx context.Context, id int32) (s schema, err error) {
	if s, known := g.known.Get(id); known {
		return s, nil
	}
	var texts []string
	err = g.gather(ctx, fmt.Sprint("/schemas/ids/", id), map[string]bool{}, &texts)
	switch {
	case errors.Is(err, errUnusable):
		s.err = fmt.Errorf("schema %d: %w", id, err)
	case err != nil:
		err = fmt.Errorf("asking the schema registry for schema %d: %w", id, err)
		g.SetTrouble(err)
		return s, err
	default:
		s.Schema, s.err = avrodata.ParsePlain(texts)
	}
	g.SetTrouble(nil)
	if s.err == nil { // an id that is unknown may be known soon
		g.known.Put(id, s, 20*len(strings.Join(texts, "")))
	}
	return s, nil
}

var errUnusable = errors.New("the registry has no Avro schema for it")

// gather appends the schemas that the one at path refers to, and then that one.
func (g *registry) gather(ctx context.Context, path string, seen map[string]bool, texts *[]string) error {
	const noSuchSchema, maxReferences = 40403, 1000
	if seen[path] {
		return nil
	}
	seen[path] = true
	response, err := g.client.Do(ctx, httpclient.Request{Method: http.MethodGet, URL: g.url + path})
	if err != nil {
		return err
	}
	var e entry
	malformed := json.Unmarshal(response.Body, &e)
	switch {
	case e.ErrorCode == noSuchSchema || e.SchemaType != "" && e.SchemaType != "AVRO" || len(seen) > maxReferences:
		return errUnusable
	case !response.OK(): // any other 404 may be from a wrong URL, which must not spoil records
		return response.Err()
	case malformed != nil || e.Schema == "":
		return errors.New("the answer has no schema")
	}
	for _, to := range e.References {
		if err := g.gather(ctx, fmt.Sprintf("/subjects/%s/versions/%d?deleted=true", url.PathEscape(to.Subject), to.Version), seen, texts); err != nil {
			return err
		}
	}
	*texts = append(*texts, e.Schema)
	return nil
}

// avroText returns the record's value as Java prints it, which for a record is JSON. If it cannot, it
// adds a tagged event and reports false.
func (r *reader) avroText(from *kgo.Record) (string, bool) {
	id, framed := schemaID(from.Value)
	s := r.schemas[id]
	var v event.Value
	err := s.err
	switch {
	case !framed:
		err = errors.New("it does not start with the id of a schema")
	case err == nil:
		v, err = s.Decode(new(event.Arena), from.Value[headerBytes:], r.limits.Nesting)
	}
	if err != nil {
		r.faults.Warn(r.config.Log, "a record cannot be read as Avro, and its event is tagged",
			"topic", from.Topic, "partition", from.Partition, "offset", from.Offset, "reason", err)
		e := record.Fail(&r.batch, err.Error(), avrodata.TagFailure)
		e.Root().Set(nil, "kafka", consumer.Describe(from))
		return "", false
	}
	if text, isText := v.Str(); isText {
		return text, true
	}
	return string(v.AppendJSON(nil)), true
}
