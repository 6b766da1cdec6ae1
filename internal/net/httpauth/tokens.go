package httpauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/sluice/sluice/internal/net/httpclient"
)

const (
	// longestUse bounds the time until a token that expires is renewed.
	longestUse = 12 * time.Hour
	// renewalPause is the time between attempts to renew a token that is still good.
	renewalPause = 10 * time.Second
)

// Tokens gets tokens by OAuth's client credentials grant. It is safe for concurrent use.
type Tokens struct {
	Config clientcredentials.Config
	Client *http.Client

	mu      sync.Mutex
	current *oauth2.Token
	renew   time.Time
}

// Get returns a token, and asks for a new one once half the life of the last has passed. While the
// issuer is down, the last one serves until it expires. One with no expiry serves until Forget.
func (t *Tokens) Get(ctx context.Context) (*oauth2.Token, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current != nil && (t.current.Expiry.IsZero() || time.Now().Before(t.renew)) {
		return t.current, nil
	}
	token, err := t.ask(ctx)
	switch {
	case err == nil:
		t.current = token
		t.renew = time.Now().Add(min(time.Until(token.Expiry)/2, longestUse))
	case t.current != nil && time.Now().Before(t.current.Expiry):
		t.renew = time.Now().Add(min(time.Until(t.current.Expiry), renewalPause))
	default:
		return nil, fmt.Errorf("getting a token from %s: %w", httpclient.Redact(t.Config.TokenURL), err)
	}
	return t.current, nil
}

func (t *Tokens) ask(ctx context.Context) (*oauth2.Token, error) {
	token, err := t.Config.Token(context.WithValue(ctx, oauth2.HTTPClient, t.Client)) // the library takes its client no other way
	// The library's own errors show the whole answer or URL, which may hold a secret.
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, fmt.Errorf("it answered %s %.100s", refused.Response.Status, refused.ErrorCode)
	}
	if unsent, ok := errors.AsType[*url.Error](err); ok {
		return nil, unsent.Err
	}
	return token, err
}

// Forget makes the next Get ask for a new token.
func (t *Tokens) Forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.current = nil
}
