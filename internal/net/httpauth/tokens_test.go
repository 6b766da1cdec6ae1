package httpauth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"
)

func TestATokenIsRenewedAndOutlastsItsIssuer(t *testing.T) {
	var issued atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "t%d", "expires_in": "3600"}`, issued.Add(1))
	}))
	defer server.Close()
	tokens := &Tokens{Client: server.Client()}
	tokens.Config.TokenURL = server.URL
	renewed := func() error {
		tokens.renew = time.Time{}
		_, err := tokens.Get(t.Context())
		return err
	}
	for range 2 {
		if err := renewed(); err != nil {
			t.Fatal(err)
		}
	}
	if wait := time.Until(tokens.renew); wait > 30*time.Minute || wait < 20*time.Minute {
		t.Errorf("a token for an hour is renewed in %v", wait)
	}
	server.Close()
	if err := renewed(); err != nil || issued.Load() != 2 {
		t.Errorf("%d tokens, and then %v", issued.Load(), err)
	}
	tokens.current.Expiry = time.Now()
	if renewed() == nil {
		t.Error("an expired token was used")
	}
}
