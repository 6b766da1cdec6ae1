package avro

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/internal/wire/avrodata"
	"github.com/sluice/sluice/plugin"
)

func (o Options) newClient(env *plugin.Env) *httpclient.Client {
	if o.SSLEnabled != nil && *o.SSLEnabled != strings.HasPrefix(o.SchemaURI, "https://") {
		env.Errorf(plugin.CodeInvalidOption, env.At("schema_uri"), "schema_uri: its scheme contradicts ssl_enabled")
	}
	return httpclient.Options{
		RequestTimeout: 30 * time.Second, ConnectTimeout: 10 * time.Second, FollowRedirects: true, AutomaticRetries: 2,
		Proxy: o.Proxy, User: o.Username, Password: o.Password, Client: o.Client,
	}.New(env)
}

// Start fetches a schema that is on a server.
func (c *codec) Start(ctx context.Context) error {
	if c.client == nil {
		return nil
	}
	defer c.client.Close()
	text, err := c.fetchSchema(ctx)
	if err == nil {
		c.schema, err = avrodata.Parse(text)
	}
	if err == nil {
		c.fetched.Store(c.SchemaURI, c.schema)
		return nil
	}
	earlier, found := c.fetched.Load(c.SchemaURI)
	if !found {
		return fmt.Errorf("the avro codec's schema_uri: %w", err)
	}
	c.log.Warn("cannot fetch the Avro schema, so the one from before the reload stays in use", "error", err)
	c.schema = earlier.(*avrodata.Schema)
	return nil
}

func (c *codec) fetchSchema(ctx context.Context) (string, error) {
	response, err := c.client.Do(ctx, httpclient.Request{Method: http.MethodGet, URL: c.SchemaURI})
	if err != nil {
		return "", err
	}
	if !response.OK() {
		return "", response.Err()
	}
	var version struct{ Schema string }
	if json.Unmarshal(response.Body, &version) == nil && version.Schema != "" {
		return version.Schema, nil
	}
	return textfile.Decode(response.Body)
}
