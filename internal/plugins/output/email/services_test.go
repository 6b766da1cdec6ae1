//go:build services

package email

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestARealServer(t *testing.T) {
	ca := tlstest.NewCA(t)
	own := ca.Issue("server", "127.0.0.1")
	server := exec.CommandContext(t.Context(), "/usr/bin/python3", "-B", "testdata/server.py", own.File, own.KeyFile)
	printed, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	lines := bufio.NewScanner(printed)
	if !lines.Scan() {
		t.Fatal("install python3-aiosmtpd")
	}
	port, dir := lines.Text(), t.TempDir()
	for name, text := range map[string]string{"page": "{{#items}}<li>{{n}}{{/items}} {{message}} {{{message}}}", "résumé.bin": "attached"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	start := func(options string) *plugintest.Instance {
		return plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"address":"127.0.0.1","port":%s,"use_tls":true,"ssl_certificate_authorities":%q,
			"username":"alerts","from":"Zoë <f@example.com>","to":"a@example.com, b@example.com","cc":"c@example.com","bcc":"d@example.com",
			"replyto":"r@example.com","subject":"%%{subject}","body":"one\\n.\\n%%{path}",%s}`, port, ca.File, options))
	}
	linktest.WantRetry(t, start(`"password":"wrong"`), "535")
	for options, parts := range map[string]string{
		`"authentication":"login","htmlbody":"<p>%{message}"`: `["text/html",null,"<p>&lt;b&gt;"]`,
		fmt.Sprintf(`"template_file":"%s/page","attachments":["%[1]s/résumé.bin"]`, dir): `["text/html",null,"<li>0<li>1 &lt;b&gt; <b>"],
			["application/octet-stream","résumé.bin","attached"]`,
	} {
		plugintest.Deliver(t, start(`"password":"secret",`+options), `{"subject":"żółć\r\nBcc: x@example.com","path":"C:\\new","message":"<b>","items":[{"n":0},{"n":1}]}`)
		lines.Scan()
		want := `{"from":"f@example.com","to":["a@example.com","b@example.com","c@example.com","d@example.com"],
			"headers":{"From":"Zoë <f@example.com>","To":"a@example.com, b@example.com","Cc":"c@example.com","Bcc":null,"Reply-To":"r@example.com",
			"Subject":"żółć Bcc: x@example.com"},"parts":[["text/plain",null,"one\r\n.\r\nC:\\new"],` + parts + `]}`
		if !event.Equal(plugintest.Value(t, lines.Text()), plugintest.Value(t, want)) {
			t.Errorf("got %s", lines.Text())
		}
	}
}
