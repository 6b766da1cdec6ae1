package httpauth

import (
	"net/http"
	"net/url"
	"strings"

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

func (o OAuth2) tokens(env *plugin.Env, client *httpclient.Client) *Tokens {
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
	return &Tokens{Config: config, Client: &http.Client{Transport: client.Transport()}}
}

func (t *Tokens) sign(r *http.Request, _ []byte) error {
	token, err := t.Get(r.Context())
	if err != nil {
		return err
	}
	token.SetAuthHeader(r)
	return nil
}
