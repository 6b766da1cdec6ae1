package email

import (
	"bufio"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"net/textproto"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// fake is an SMTP server that answers with the code that an address or a subject starts with.
type fake struct {
	*linktest.Server
	mu    sync.Mutex
	mails []string
}

func newFake(t *testing.T) *fake {
	f := new(fake)
	code := func(text, before, usual string) string {
		if _, rest, ok := strings.Cut(text, before+"code"); ok {
			return rest[:3]
		}
		return usual
	}
	f.Server = linktest.Serve(t, func(socket net.Conn) {
		c := textproto.NewConn(socket)
		for reply := "220"; c.PrintfLine("%s said the fake", reply) == nil; {
			line, err := c.ReadLine()
			if err != nil {
				return
			}
			reply = code(line, "<", "250")
			switch line {
			case "STARTTLS":
				reply = "502"
			case "QUIT":
				reply = "221"
			case "DATA":
				_ = c.PrintfLine("354 go on")
				text, _ := c.ReadDotBytes()
				if reply = code(string(text), "Subject: ", "250"); reply == "250" {
					f.mu.Lock()
					f.mails = append(f.mails, string(text))
					f.mu.Unlock()
				}
			}
		}
	})
	return f
}

func (f *fake) start(t *testing.T, options string) *plugintest.Instance {
	host, port, _ := net.SplitHostPort(f.Address)
	return plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"address":%q,"port":%s,%s}`, host, port, options))
}

func (f *fake) received(t *testing.T) (all []*mail.Message) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, text := range f.mails {
		m, err := mail.ReadMessage(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, m)
	}
	return all
}

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		f := newFake(t)
		return plugintest.Destination{Output: f.start(t, `"to":"a@example.com","body":"%{message}."`), Break: f.Break, Received: func() (bodies []string) {
			for _, m := range f.received(t) {
				body, _ := io.ReadAll(quotedprintable.NewReader(m.Body))
				// Mail has one kind of line ending.
				bodies = append(bodies, strings.Replace(strings.TrimSuffix(string(body), ".\n"), "lines\n", "lines\r\n", 1))
			}
			return bodies
		}}
	})
}

func outcomes(t *testing.T, out *plugintest.Instance, objects ...string) (words []string) {
	for _, err := range plugintest.Send(t.Context(), out, plugintest.Events(t, objects...)) {
		switch {
		case err == nil:
			words = append(words, "sent")
		case linktest.IsRejected(err):
			words = append(words, "rejected")
		default:
			words = append(words, "retry")
		}
	}
	return words
}

func TestOutcomes(t *testing.T) {
	f := newFake(t)
	got := outcomes(t, f.start(t, `"to":"%{to}","subject":"%{s}"`),
		`{"to":"code550@x"}`, `{"to":"code450@x"}`, `{"to":"code530@x"}`, `{"to":"code550@x; a@x"}`, `{"to":"a@x","s":"code552"}`,
		`{"to":"a@x\r\nBcc: b@x"}`, `{"to":"a@x>\r\nRCPT TO:<b@x"}`, `{}`, `{"to":""}`, `{"to":"a@x"}`)
	want := []string{"rejected", "retry", "retry", "sent", "rejected", "rejected", "rejected", "rejected", "rejected", "sent"}
	if !slices.Equal(got, want) || len(f.received(t)) != 2 {
		t.Errorf("got %q and %d mails", got, len(f.received(t)))
	}
	linktest.WantRetry(t, f.start(t, `"to":"code550"`), "code550@localhost")
	linktest.WantRetry(t, f.start(t, `"to":"a@x","from":"code550@x"`), "the sender")
	linktest.WantRetry(t, f.start(t, `"to":"a@x","use_tls":true`), "STARTTLS")
	linktest.WantRetry(t, f.start(t, `"to":"a@x","attachments":["/no/such/file"]`), "attachment")
}

func TestSendmail(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no sendmail")
	}
	program := filepath.Join(t.TempDir(), "sendmail")
	script := "#!/bin/sh\ncase $4 in no@x) exit 67;; later@x) exit 75;; esac\n{ echo \"$@\"; cat; } >\"$0.out\"\n"
	if err := os.WriteFile(program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	out := plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{"via":"sendmail","to":"%{to}","bcc":"b@x","from":"f@x","body":"hi"}`)
	out.Plugin.(*output).carrier = sendmail{program}
	got := outcomes(t, out, `{"to":"-$HOME@x"}`, `{"to":"no@x"}`, `{"to":"later@x"}`)
	text, _ := os.ReadFile(program + ".out")
	if !slices.Equal(got, []string{"sent", "rejected", "retry"}) || !strings.HasPrefix(string(text), "-i -ff@x -- -$HOME@x b@x\nFrom: <f@x>\n") {
		t.Errorf("got %q and %q", got, text)
	}
}

func TestABadAddressFailsTheCheck(t *testing.T) {
	plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"to":"a@x b@x"}`), plugin.CodeInvalidOption, "not a list of addresses")
}

func FuzzEventTextAddsNoHeader(f *testing.F) {
	for _, text := range []string{"Ada", "a\r\nBcc: b@x", "é =?UTF-8?Q?=0A?=", strings.Repeat("長", 500)} {
		f.Add(text, text)
		f.Add(text, "Ada")
	}
	c := plugintest.Start(f, plugintest.NewLoader(f, Spec()), `{"to":"%{name} <a@x>","subject":"[%{subject}]"}`).Plugin.(*output)
	f.Fuzz(func(t *testing.T, subject, name string) {
		e := event.New(nil, event.Now())
		e.Root().Set(nil, "subject", event.String(subject))
		e.Root().Set(nil, "name", event.String(name))
		l, err := c.compose(e, nil)
		if err != nil {
			return
		}
		header, err := textproto.NewReader(bufio.NewReader(&l.text)).ReadMIMEHeader()
		got, _ := new(mime.WordDecoder).DecodeHeader(header.Get("Subject"))
		want := strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ").Replace(strings.ToValidUTF8("["+subject+"]", "\uFFFD"))
		if err != nil || len(header) != 8 || got != want {
			t.Errorf("got %q with the subject %q, %v", header, got, err)
		}
	})
}
