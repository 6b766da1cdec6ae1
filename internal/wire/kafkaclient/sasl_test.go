package kafkaclient

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws/awstest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestMain(m *testing.M) {
	awstest.Isolate()
	os.Exit(m.Run())
}

// holder is an output that has only a mechanism.
type holder struct{ sasl.Mechanism }

func (holder) Send(context.Context, []*event.Event, *plugin.Results) error { return nil }

func loader(t *testing.T) *plugintest.Loader {
	return plugintest.NewLoader(t, plugin.DefineOutput("holder", "", func(o Options, env *plugin.Env) (plugin.Output, error) {
		return holder{o.sasl(env)}, nil
	}))
}

func mechanism(t *testing.T, format string, args ...any) sasl.Mechanism {
	t.Helper()
	return plugintest.Start(t, loader(t), "{"+fmt.Sprintf(format, args...)+"}").Plugin.(holder).Mechanism
}

// greeting returns what the mechanism sends first, or else its error.
func greeting(t *testing.T, m sasl.Mechanism) string {
	_, first, err := m.Authenticate(t.Context(), "b-1.logs.kafka.eu-west-1.amazonaws.com:9098") // only a name: nothing connects
	if err != nil {
		return err.Error()
	}
	return string(first)
}

func save(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// unsigned returns a token that Kafka's default validator accepts until it expires.
func unsigned(life time.Duration) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(fmt.Appendf(nil, `{"sub":"sluice","exp":%d}`, time.Now().Add(life).Unix())) + "."
}

// newIssuerServer gives tokens to the client "id" with the secret "secret", and counts them.
func newIssuerServer(t *testing.T) (*httptest.Server, *atomic.Int32) {
	issued := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, secret, _ := r.BasicAuth()
		if id != "id" || secret != "secret" || r.PostFormValue("grant_type") != "client_credentials" || r.PostFormValue("scope") != "a b" {
			http.Error(w, `{"error": "invalid_client"}`, http.StatusUnauthorized)
			return
		}
		issued.Add(1)
		fmt.Fprintf(w, `{"access_token": %q, "expires_in": "3600"}`, unsigned(time.Hour))
	}))
	t.Cleanup(server.Close)
	return server, issued
}

const oauthOptions = `"sasl_mechanism": "OAUTHBEARER", "sasl_oauthbearer_token_endpoint_url": %q,
	"sasl_login_callback_handler_class": "org.apache.kafka.common.security.oauthbearer.secured.OAuthBearerLoginCallbackHandler",
	"sasl_jaas_config": "a.OAuthBearerLoginModule required clientId=id clientSecret=%s scope='a b' extension_logicalCluster=lkc;"`

func TestOAuth(t *testing.T) {
	server, issued := newIssuerServer(t)
	m := mechanism(t, oauthOptions, server.URL, "secret")
	if first := greeting(t, m); !strings.Contains(first, "auth=Bearer ey") || !strings.Contains(first, "logicalCluster=lkc") || greeting(t, m) != first || issued.Load() != 1 {
		t.Errorf("got %q after %d tokens", first, issued.Load())
	}
	if got := greeting(t, mechanism(t, oauthOptions, server.URL, "wrong")); !strings.Contains(got, "invalid_client") {
		t.Error(got)
	}
	if got := greeting(t, mechanism(t, oauthOptions, "file://"+save(t, "saved\r\n"), "unused")); !strings.Contains(got, "Bearer saved\x01") {
		t.Errorf("got %q", got)
	}
}

func TestAnOAuthSecretIsSentAsWritten(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, secret, _ := r.BasicAuth()
		fmt.Fprintf(w, `{"access_token": %q}`, secret)
	}))
	defer server.Close()
	if got := greeting(t, mechanism(t, oauthOptions, server.URL, "'a+b/c='")); !strings.Contains(got, "Bearer a+b/c=\x01") {
		t.Errorf("got %q", got)
	}
}

func TestIAM(t *testing.T) {
	awstest.Issuer(t, time.Hour)
	t.Setenv("AWS_ACCESS_KEY_ID", "env")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "s")
	for options, key := range map[string]string{
		`"sasl_mechanism": "AWS_MSK_IAM", "sasl_jaas_config": "a.IAMLoginModule required awsRoleArn=role;"`:                                       "role-by-env",
		`"sasl_mechanism": "OAUTHBEARER", "sasl_login_callback_handler_class": "software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler"`: "env",
	} {
		got := greeting(t, mechanism(t, "%s", options))
		if !strings.Contains(got, `"x-amz-credential":"`+key+"/") || !strings.Contains(got, "/eu-west-1/kafka-cluster/") {
			t.Errorf("%s: %s", options, got)
		}
	}
}

func TestWrongLogins(t *testing.T) {
	kerberos := fmt.Sprintf(`"sasl_kerberos_service_name": "kafka", "kerberos_config": %q`, save(t, "includedir /none\n[libdefaults]\n default_realm = A\n"))
	for _, c := range []struct {
		options string
		code    plugin.Code
		text    string
	}{
		{`"sasl_mechanism": "plain"`, plugin.CodeUnsupported, "write PLAIN"},
		{`"sasl_mechanism": "OAUTHBEARER"`, plugin.CodeInvalidOption, "token_endpoint_url"},
		{`"sasl_login_callback_handler_class": "com.example.Mine"`, plugin.CodeUnsupported, "com.example.Mine"},
		{kerberos + `, "sasl_jaas_config": "a.B required useKeyTab=true;"`, plugin.CodeInvalidOption, "needs a principal"},
		{kerberos + fmt.Sprintf(`, "sasl_username": "u", "sasl_kerberos_keytab": %q`, save(t, "text")), plugin.CodeInvalidOption, "is not a keytab"},
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, loader(t), "{"+c.options+"}"), c.code, c.text)
	}
	t.Setenv("KRB5CCNAME", "FILE:"+save(t, "\x05\x04"))
	if got := greeting(t, mechanism(t, "%s", kerberos)); !strings.Contains(got, "logging in by Kerberos") {
		t.Error(got)
	}
}
