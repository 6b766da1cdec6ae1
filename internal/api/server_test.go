package api

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/internal/supervisor"
)

func TestAForeignHostIsRefusedOnLoopback(t *testing.T) {
	n := newNode(t)
	for host, want := range map[string]int{
		"localhost": 200, "LOCALHOST:9600": 200, "127.0.0.1:9600": 200, "[::1]:9600": 200, "[::1]": 200,
		"example.test:9600": 403, "localhost.example.test": 403, "192.0.2.1": 403,
	} {
		r := get("/")
		r.Host = host
		if got, _ := n.do(r); got != want {
			t.Errorf("Host %s: got %d, want %d", host, got, want)
		}
	}
	r := get("/")
	r.Host, n.handler.guard.loopback = "example.test", false
	if got, _ := n.do(r); got != http.StatusOK {
		t.Errorf("off loopback, got %d", got)
	}
}

func TestBasicAuthGuardsAllButTheProbes(t *testing.T) {
	n := newNode(t, "api.auth.type=basic", "api.auth.basic.username=ann", "api.auth.basic.password=hunter2X!")
	n.want("/", 401)
	n.want("/metrics", 401)
	n.want("/livez", 200)
	n.want("/readyz", 503, "not ready", "!pipeline")
	for login, want := range map[[2]string]int{{"ann", "hunter2X!"}: 200, {"ann", "hunter2"}: 401, {"bob", "hunter2X!"}: 401} {
		r := get("/_node")
		r.SetBasicAuth(login[0], login[1])
		if got, _ := n.do(r); got != want {
			t.Errorf("%s: got %d, want %d", login, got, want)
		}
	}
}

func TestExposureIsWarnedOf(t *testing.T) {
	if exposure(true, false, false) != "" || exposure(false, true, true) != "" ||
		!strings.Contains(exposure(false, false, true), "without a password") || !strings.Contains(exposure(false, true, false), "in the clear") {
		t.Error("the warnings do not fit")
	}
}

// serve returns the URL of a server with no pipelines.
func serve(t *testing.T, flags ...string) (string, error) {
	var log strings.Builder
	s, err := Start(Config{Settings: loaded(t, flags...), Pipelines: func() []Pipeline { return nil }, Totals: new(supervisor.Supervisor).Totals, Log: slog.New(slog.NewTextHandler(&log, nil))})
	if err != nil {
		return "", err
	}
	t.Cleanup(s.Close)
	return regexp.MustCompile(`https?://\S+`).FindString(log.String()), nil
}

func TestTheFirstFreePortIsTaken(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	port := taken.Addr().(*net.TCPAddr).Port
	if _, err := serve(t, fmt.Sprint("http.port=", port)); !errors.Is(err, ErrNoPort) {
		t.Errorf("on a port that is taken, got %v", err)
	}
	if url, err := serve(t, fmt.Sprintf("api.http.port=%d-%d", port, min(port+50, 65535))); err != nil || strings.HasSuffix(url, fmt.Sprint(port)) {
		t.Errorf("got %s, %v", url, err)
	}
}

func TestWrongSettingsAreNamed(t *testing.T) {
	store := tlstest.NewCA(t).Issue("api").PKCS12("changeit")
	for flags, want := range map[string]string{
		"api.http.port=9700-9600": "api.http.port is",
		"api.http.port=70000":     "api.http.port is",
		"api.auth.type=basic":     "needs api.auth.basic.username",
		"api.ssl.enabled=true":    "api.ssl.keystore.path",
		"api.ssl.enabled=true api.ssl.keystore.password=hunter2 api.ssl.keystore.path=" + store:                                   "api.ssl.keystore.password",
		"api.auth.type=basic api.auth.basic.username=a api.auth.basic.password=hunter2 api.auth.basic.password_policy.mode=ERROR": "at least 8 characters, an upper-case letter to",
	} {
		if _, err := serve(t, strings.Fields(flags)...); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", flags, err, want)
		}
	}
}

func TestTLSTakesEachKindOfStore(t *testing.T) {
	ca := tlstest.NewCA(t)
	cert := ca.Issue("api")
	for name, flags := range map[string][]string{
		"PKCS12": {"api.ssl.keystore.path=" + cert.PKCS12("changeit"), "api.ssl.keystore.password=changeit"},
		"JKS":    {"api.ssl.keystore.path=" + cert.JKS("changeit"), "api.ssl.keystore.password=changeit"},
		"PEM":    {"api.ssl.certificate=" + cert.File, "api.ssl.key=" + cert.KeyFile},
	} {
		url, err := serve(t, append(flags, "api.ssl.enabled=true", "api.ssl.supported_protocols=TLSv1.1,TLSv1.2")...)
		if err != nil {
			t.Fatal(name, err)
		}
		client := http.Client{Transport: &http.Transport{TLSClientConfig: ca.Client(nil), DisableKeepAlives: true}}
		answer, err := client.Get(url + "/livez")
		if err != nil {
			t.Fatal(name, err)
		}
		if answer.Body.Close(); answer.StatusCode != http.StatusOK || answer.TLS.Version != tls.VersionTLS12 {
			t.Errorf("%s: got %s over %s", name, answer.Status, tls.VersionName(answer.TLS.Version))
		}
	}
}
