package clickhouse

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/internal/net/httpclient/httpfake"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func start(t *testing.T, url, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"url":%q,%s}`, url, options))
}

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		s := httpfake.New(t, httpfake.Answer(200, ""))
		return plugintest.Destination{Output: start(t, s.URL, `"table":"t"`), Break: s.Break, Received: func() (messages []string) {
			for _, r := range s.Requests() {
				messages = append(messages, plugintest.Messages(t, r.Text)...)
			}
			return messages
		}}
	})
}

func TestRequest(t *testing.T) {
	s := httpfake.New(t, httpfake.Answer(200, ""))
	out := start(t, s.URL+"?quota_key=q", `"table":"d.a`+"`"+`b","settings":{"async_insert":1},"mapping":{"n":"%{[h][n]}","t":"#%{[h][n]}","no":"%{no}","k":2}`)
	plugintest.Deliver(t, out, `{"h":{"n":1}}`)
	r := s.Requests()[0]
	if q := r.URL.Query(); q.Get("query") != "INSERT INTO `d`.`a\\`b` FORMAT JSONEachRow" || q.Get("async_insert")+q.Get("quota_key") != "1q" {
		t.Errorf("got %v", q)
	}
	if r.Text != `{"n":1,"t":"#1","k":2}`+"\n" {
		t.Errorf("got %s", r.Text)
	}
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{400, "Code: 27. DB::ParsingException: Cannot parse input: (at row 2)", "h"},
		{500, "Code: 469. DB::Exception: Constraint `c` for table t is violated at row 1.", "h"},
		{400, "Code: 36. DB::Exception: Unknown element 'z' for enum: (while reading the value of key e)", "h"},
		{500, "Code: 252. DB::Exception: Too many partitions for single INSERT block (more than 100).", "h"},
		{500, "Code: 252. DB::Exception: Too many parts (300).", "t"},
		{500, "Code: 241. DB::Exception: Memory limit (total) exceeded: (at row 9)", "t"},
		{500, "Code: 209. DB::NetException: Timeout exceeded while reading from socket: (at row 1)", "r"},
		{403, "Code: 497. DB::Exception: u: Not enough privileges.", "r"},
		{400, "Code: 62. DB::Exception: Syntax error", "r"},
		{200, "Code: 243. DB::Exception: Cannot reserve 1.00 MiB, not enough space.", "r"},
		{400, "<html>", "r"},
		{413, "", "h"},
	} {
		out := start(t, httpfake.New(t, httpfake.Answer(c.status, c.body)).URL, `"table":"t"`)
		if got := httpfake.Fates(t, out, `{}`); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestBadOptions(t *testing.T) {
	problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"url":"http://h","table":"%{t}","settings":{"wait_for_async_insert":0}}`)
	plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, "one table")
	plugintest.WantProblem(t, problems, plugin.CodeSuspicious, "may lose")
}
