package tlsconfig_test

import (
	"crypto/tls"
	"net"
	"os"
	"testing"

	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
)

// names connects two ends, and returns the name that each saw in the other's certificate.
func names(t *testing.T, server, client *tls.Config) string {
	t.Helper()
	a, b := net.Pipe()
	defer a.Close()
	defer b.Close()
	server.SessionTicketsDisabled, client.ServerName = true, "localhost"
	listening, dialling := tls.Server(a, server), tls.Client(b, client)
	failed := make(chan error, 1)
	go func() { failed <- dialling.Handshake() }()
	if err := listening.Handshake(); err != nil || <-failed != nil {
		t.Fatal("no handshake: ", err)
	}
	return dialling.ConnectionState().PeerCertificates[0].Subject.CommonName + " " + listening.ConnectionState().PeerCertificates[0].Subject.CommonName
}

func TestARenewedPairIsUsedOnceItIsWhole(t *testing.T) {
	ca := tlstest.NewCA(t)
	old, renewed := ca.Issue("old"), ca.Issue("new")
	s := tlsconfig.Settings{Certificate: old.File, Key: old.KeyFile, Authorities: []string{ca.File}, ClientAuthentication: "required"}
	server, err := s.Server()
	if err != nil {
		t.Fatal(err)
	}
	client, err := s.Client()
	if err != nil {
		t.Fatal(err)
	}
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	for _, step := range []struct{ what, path, text, want string }{
		{"an empty certificate", old.File, "", "old old"},
		{"a certificate without its key", old.File, read(renewed.File), "old old"},
		{"half a chain", old.File, read(renewed.File) + read(ca.File)[:100], "old old"},
		{"the key for half a chain", old.KeyFile, read(renewed.KeyFile), "old old"},
		{"the whole pair", old.File, read(renewed.File) + read(ca.File), "new new"},
		{"an empty authority", ca.File, "", "new new"},
	} {
		if err := os.WriteFile(step.path, []byte(step.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := names(t, server, client); got != step.want {
			t.Errorf("after %s the ends are %q, not %q", step.what, got, step.want)
		}
	}
}
