package kafkaclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/sluice/sluice/internal/net/httpauth"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

// oauth logs in with a bearer token, with the options of Kafka's OAuthBearerLoginModule.
func (o Options) oauth(env *plugin.Env, l login) (sasl.Mechanism, error) {
	const option = "sasl_oauthbearer_token_endpoint_url"
	var token func(context.Context) (string, error)
	endpoint, err := url.Parse(o.OAuthEndpoint)
	switch {
	case err == nil && endpoint.Scheme == "file":
		token = func(context.Context) (string, error) { return textfile.Read(cmp.Or(endpoint.Path, endpoint.Opaque)) }
	case err == nil && endpoint.Host != "" && (endpoint.Scheme == "http" || endpoint.Scheme == "https"):
		token, err = o.issuedTokens(l)
		if err != nil {
			return nil, err
		}
	default:
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "OAUTHBEARER needs a %s that starts with https://, http:// or file:", option)
		return nil, nil
	}
	extensions := map[string]string{}
	for key, value := range l {
		if name, is := strings.CutPrefix(key, "extension_"); is {
			extensions[name] = value
		}
	}
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		text, err := token(ctx)
		if err != nil {
			return oauth.Auth{}, fmt.Errorf("getting a token for OAUTHBEARER: %w", err)
		}
		return oauth.Auth{Token: strings.TrimSpace(text), Extensions: extensions}, nil
	}), nil
}

// issuedTokens returns a function that gets a token from the endpoint.
func (o Options) issuedTokens(l login) (func(context.Context) (string, error), error) {
	if l["clientId"] == "" || l["clientSecret"] == "" {
		return nil, errors.New("the login module needs a clientId and a clientSecret")
	}
	secure, err := tlsconfig.Settings{
		Truststore: l["ssl.truststore.location"], TruststorePassword: l["ssl.truststore.password"],
		Keystore: l["ssl.keystore.location"], KeystorePassword: l["ssl.keystore.password"], KeyPassphrase: l["ssl.key.password"],
	}.Client()
	if err != nil {
		return nil, err
	}
	transport := httpclient.Transport{TLS: secure, ConnectTimeout: o.LoginConnectTimeout, SocketTimeout: o.LoginReadTimeout, NoKeepalive: true}
	tokens := &httpauth.Tokens{
		Config: clientcredentials.Config{TokenURL: o.OAuthEndpoint, Scopes: strings.Fields(cmp.Or(o.OAuthScope, l["scope"])), AuthStyle: oauth2.AuthStyleInHeader},
		Client: &http.Client{
			Transport: asInJava{transport.New(), l}, Timeout: time.Minute,
			// A redirect would take the secret to another host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	return func(ctx context.Context) (string, error) {
		token, err := tokens.Get(ctx)
		if err != nil {
			return "", err
		}
		if token.Expiry.IsZero() { // no refusal comes back here to say when it has expired
			tokens.Forget()
		}
		return token.AccessToken, nil
	}, nil
}

// asInJava talks to an issuer as Kafka's Java client does. Unlike the OAuth library, that does not
// URL-encode the id and the secret, and reads every answer as JSON.
type asInJava struct {
	next  http.RoundTripper
	login login
}

func (j asInJava) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.SetBasicAuth(j.login["clientId"], j.login["clientSecret"])
	r.Header.Set("Accept", "application/json")
	response, err := j.next.RoundTrip(r)
	if err == nil {
		response.Header.Set("Content-Type", "application/json")
	}
	return response, err
}
