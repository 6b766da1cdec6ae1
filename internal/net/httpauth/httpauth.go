// Package httpauth gives requests credentials that change with time: Amazon's
// signatures, or OAuth 2 tokens.
package httpauth

import (
	"net/http"

	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/plugin"
)

// Schemes is embedded in the options of an output that offers both.
type Schemes struct {
	Signing
	OAuth2
}

// Auth is the scheme that the options chose, if any. It is safe for concurrent use.
type Auth struct {
	// Sign is for httpclient.Request, and nil without a scheme.
	Sign   func(*http.Request, []byte) error
	tokens *Tokens
}

// Auth returns the chosen scheme, and reports what is wrong to env. It gets credentials as client connects.
func (o Schemes) Auth(env *plugin.Env, client *httpclient.Client) Auth {
	auth := Auth{Sign: o.signer(env, client)}
	if o.TokenURL != "" {
		auth.tokens = o.tokens(env, client)
		auth.Sign = auth.tokens.sign
	} else if o.ClientID != "" {
		env.Errorf(plugin.CodeMissingOption, env.At("oauth2_client_id"), "oauth2_client_id needs oauth2_token_url")
	}
	return auth
}

// Refused says that the server did not accept the credentials, so the next request gets a new token.
func (a Auth) Refused() {
	if a.tokens != nil {
		a.tokens.Forget()
	}
}
