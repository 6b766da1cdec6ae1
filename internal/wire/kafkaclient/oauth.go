package kafkaclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"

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
		from, err := o.newIssuer(l)
		if err != nil {
			return nil, err
		}
		token = from.token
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

// issuer gets tokens by OAuth's client credentials grant. It is safe for concurrent use.
type issuer struct {
	client  *httpclient.Client
	request httpclient.Request

	mu             sync.Mutex
	current        string
	renew, expires time.Time
}

func (o Options) newIssuer(l login) (*issuer, error) {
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
	form := url.Values{"grant_type": {"client_credentials"}}
	if scope := cmp.Or(o.OAuthScope, l["scope"]); scope != "" {
		form.Set("scope", scope)
	}
	return &issuer{
		client: httpclient.New(httpclient.Settings{
			Transport: httpclient.Transport{TLS: secure, ConnectTimeout: o.LoginConnectTimeout, SocketTimeout: o.LoginReadTimeout, NoKeepalive: true},
			User:      l["clientId"], Password: l["clientSecret"], RequestTimeout: time.Minute, MaxResponseBytes: 1 << 20,
		}),
		request: httpclient.Request{
			Method: http.MethodPost, URL: o.OAuthEndpoint, Body: []byte(form.Encode()),
			Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"application/json"}},
		},
	}, nil
}

// token asks for a new token once half the life of the last has passed. While the issuer is down, the
// last one serves until it expires.
func (i *issuer) token(ctx context.Context) (string, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	now := time.Now()
	if now.Before(i.renew) {
		return i.current, nil
	}
	token, life, err := i.ask(ctx)
	switch {
	case err == nil:
		i.current, i.renew, i.expires = token, now.Add(life/2), now.Add(life)
	case time.Now().Before(i.expires):
		i.renew = time.Now().Add(min(time.Until(i.expires), 10*time.Second))
	default:
		return "", err
	}
	return i.current, nil
}

// ask returns a token and its life, which is 0 if the issuer does not tell it.
func (i *issuer) ask(ctx context.Context) (string, time.Duration, error) {
	response, err := i.client.Do(ctx, i.request)
	if err != nil {
		return "", 0, err
	}
	if !response.OK() {
		return "", 0, response.Err()
	}
	var granted struct {
		Token   string      `json:"access_token"`
		Seconds json.Number `json:"expires_in"` // some issuers put it in quotes
	}
	if json.Unmarshal(response.Body, &granted) != nil || granted.Token == "" {
		return "", 0, errors.New("the answer is not JSON with an access_token")
	}
	seconds, _ := granted.Seconds.Float64()
	return granted.Token, time.Duration(min(seconds, 86400) * float64(time.Second)), nil
}
