package opensearch

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/net/aws/awstest"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/internal/plugins/output/elasticsearch"
	"github.com/sluice/sluice/internal/wire/elastic/elastictest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func start(t *testing.T, url, options string) *plugintest.Instance {
	t.Helper()
	return plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"hosts":%q,%s}`, url, options))
}

func TestContractInSmallRequests(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		f := elastictest.NewFake(t, nil)
		return plugintest.Destination{Output: start(t, f.URL, `"target_bulk_bytes":4000`), Received: f.Messages, Break: func() func() {
			failAt := len(f.Calls()) + 1 // the second request of the batch
			calls := failAt - 1
			f.Answer(func(elastictest.Call) (int, string) {
				if calls++; calls > failAt {
					return 502, ""
				}
				return 0, ""
			})
			return func() { f.Answer(nil) }
		}}
	})
}

func TestDefaults(t *testing.T) {
	f := elastictest.NewFake(t, nil)
	plugintest.Deliver(t, start(t, f.URL, `"ecs_compatibility":"v8"`), `{"@metadata":{"target_ingest_pipeline":"p"}}`)
	if got := fmt.Sprint(f.Calls()); got != "[HEAD /_template/ecs-logstash PUT /_template/ecs-logstash POST /_bulk]" {
		t.Error(got)
	}
	if c := f.Last(); !strings.HasPrefix(c.Body, `{"index":{"_index":"ecs-logstash-2021.03.04"}}`) || c.Header.Get("Content-Encoding") != "" {
		t.Error(c.Body, c.Header)
	}
}

func TestAssumedVersion(t *testing.T) {
	for major, typed := range map[int]bool{1: true, 2: false, 7: true} {
		f := elastictest.NewFake(t, nil)
		out := start(t, f.URL+"/hidden", fmt.Sprintf(`"document_type":"t","default_server_major_version":%d`, major))
		if plugintest.Deliver(t, out, `{}`); strings.Contains(f.Last().Body, `"_type":"t"`) != typed {
			t.Errorf("%d: %s", major, f.Last().Body)
		}
	}
}

func TestClientCertificate(t *testing.T) {
	ca := tlstest.NewCA(t)
	f, cert := elastictest.NewFake(t, ca.Server(true)), ca.Issue("sluice")
	plugintest.Deliver(t, start(t, f.URL, fmt.Sprintf(`"cacert":%q,"tls_certificate":%q,"tls_key":%q`, ca.File, cert.File, cert.KeyFile)), `{}`)
}

func TestMain(m *testing.M) {
	awstest.Isolate()
	m.Run()
}

func TestRolesAreRenewed(t *testing.T) {
	for _, spec := range []plugin.Spec{Spec(), elasticsearch.Spec()} {
		for lifetime, second := range map[time.Duration]string{time.Hour: "r-by-first", time.Minute: "r-by-second"} {
			awstest.Issuer(t, lifetime)
			f, token := elastictest.NewFake(t, nil), filepath.Join(t.TempDir(), "token")
			t.Setenv("AWS_ROLE_ARN", "r")
			t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", token)
			out := plugintest.Start(t, plugintest.NewLoader(t, spec), fmt.Sprintf(`{"hosts":%q,"index":"i","auth_type":{"type":"aws_iam"}}`, f.URL))
			linktest.WantRetry(t, out, "no credentials")
			for _, step := range [][2]string{{"first", "r-by-first"}, {"second", second}} {
				if err := os.WriteFile(token, []byte(step[0]), 0o600); err != nil {
					t.Fatal(err)
				}
				plugintest.Deliver(t, out, `{}`)
				if got := awstest.Signer(f.Last().Header); got != step[1] {
					t.Errorf("%s, keys that last %v: signed by %q, want %q", spec.Name, lifetime, got, step[1])
				}
			}
		}
	}
}

func TestAuthType(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "FROMENV")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	t.Setenv("AWS_SESSION_TOKEN", "token")
	const signed = `/aws4_request, SignedHeaders=content-type;host;x-amz-content-sha256;x-amz-date`
	for auth, want := range map[string]string{
		`"type":"basic","user":"u","password":"p"`:                               `^Basic dTpw$`,
		`"type":"aws_iam","aws_access_key_id":"OWN","aws_secret_access_key":"s"`: `Credential=OWN/\d{8}/us-east-1/es` + signed + `, Signature=\w{64}$`,
		`"type":"aws_iam","region":"eu-west-1","service_name":"aoss"`:            `Credential=FROMENV/\d{8}/eu-west-1/aoss` + signed + `;x-amz-security-token,`,
	} {
		f := elastictest.NewFake(t, nil)
		plugintest.Deliver(t, start(t, f.URL, `"auth_type":{`+auth+`}`), `{}`)
		c := f.Last()
		if !regexp.MustCompile(want).MatchString(c.Header.Get("Authorization")) || c.ContentLength != int64(len(c.Body)) {
			t.Errorf("%s: %v", auth, c.Header)
		}
		if sum := fmt.Sprintf("%x", sha256.Sum256([]byte(c.Body))); strings.Contains(auth, "aws") && !slices.Contains(c.Header["X-Amz-Content-Sha256"], sum) {
			t.Errorf("%s: the body is not signed: %v", auth, c.Header)
		}
	}
	l := plugintest.NewLoader(t, Spec())
	plugintest.WantProblem(t, plugintest.Problems(t, l, `{"auth_type":{"type":"aws_iam","aws_access_key_id":"a"}}`), plugin.CodeMissingOption, "need each other")
	plugintest.WantProblem(t, plugintest.Problems(t, l, `{"auth_type":{"type":"oauth"}}`), plugin.CodeInvalidOption, "basic or aws_iam")
}
