package httpauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/plugin"
)

// OAuth2 are the options for tokens that are granted for client credentials.
type OAuth2 struct {
	TokenURL     string        `opt:"oauth2_token_url,advanced" help:"Where to get a bearer token for the client's credentials."`
	ClientID     string        `opt:"oauth2_client_id,advanced" help:"The client's id."`
	ClientSecret plugin.Secret `opt:"oauth2_client_secret,advanced" help:"The client's secret."`
	AuthMethod   string        `opt:"oauth2_auth_method,advanced" default:"basic" enum:"basic,post" help:"Whether those go in a header or in the form."`
	Scope        string        `opt:"oauth2_scope,advanced" help:"The scopes to ask for, with spaces between them."`
	Audience     string        `opt:"oauth2_audience,advanced" help:"The audience to ask for."`
	Resource     string        `opt:"oauth2_resource,advanced" help:"The resource to ask for."`
}

// tokens keeps a token while it is good. It is safe for concurrent use.
type tokens struct {
	config clientcredentials.Config
	client *http.Client

	mu      sync.Mutex
	current *oauth2.Token
}

func (o OAuth2) tokens(env *plugin.Env, client *httpclient.Client) *tokens {
	if !strings.HasPrefix(o.TokenURL, "https://") && !strings.HasPrefix(o.TokenURL, "http://") {
		env.Errorf(plugin.CodeInvalidOption, env.At("oauth2_token_url"), "oauth2_token_url takes a URL that starts with http:// or https://")
	}
	if env.IsSet("aws_service") {
		env.Errorf(plugin.CodeInvalidOption, env.At("aws_service"), "a request can have a token or Amazon's signature, but not both")
	}
	config := clientcredentials.Config{
		TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: string(o.ClientSecret),
		Scopes: strings.Fields(o.Scope), EndpointParams: url.Values{}, AuthStyle: oauth2.AuthStyleInHeader,
	}
	if o.AuthMethod == "post" {
		config.AuthStyle = oauth2.AuthStyleInParams
	}
	for name, value := range map[string]string{"audience": o.Audience, "resource": o.Resource} {
		if value != "" {
			config.EndpointParams.Set(name, value)
		}
	}
	return &tokens{config: config, client: &http.Client{Transport: client.Transport()}}
}

func (t *tokens) sign(r *http.Request, _ []byte) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.current.Valid() {
		token, err := t.config.Token(context.WithValue(r.Context(), oauth2.HTTPClient, t.client))
		// The library's own errors show the whole answer or URL, which may hold a secret.
		if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
			err = fmt.Errorf("it answered %s %.100s", refused.Response.Status, refused.ErrorCode)
		} else if unsent, ok := errors.AsType[*url.Error](err); ok {
			err = unsent.Err
		}
		if err != nil {
			return fmt.Errorf("getting a token from %s: %w", httpclient.Redact(t.config.TokenURL), err)
		}
		t.current = token
	}
	t.current.SetAuthHeader(r)
	return nil
}

func (t *tokens) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.current = nil
}
