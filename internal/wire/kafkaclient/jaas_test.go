package kafkaclient

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestModule(t *testing.T) {
	for text, want := range map[string]string{
		`a.b.PlainLoginModule required username="u" password="p;=/*";`: "u p;=/*",
		`a.B REQUIRED username='u' password='it"s' ;`:                  `u it"s`,
		"a.B required // who\n username=u-1 /* x */ password=p_2;":     "u-1 p_2",
		`a.B required username="u" password="\"\\\t\101\477\q";`:       "u \"\\\tA'7q",
		`a.B required username="u" password="secret"`:                  `line 1: expected an option or ";"`,
		"a.B required\nusername=\"u\" password=\"secret;":              "line 2: expected a closing quote",
		`a.B username="u";`:           "line 1: expected required, requisite, sufficient or optional",
		`a.B required; c.D required;`: "line 1: expected nothing after the login module",
	} {
		login, err := parseModule(text)
		got := login["username"] + " " + login["password"]
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

const sections = `/* both */ KafkaServer { a.B required username="server" password="s"; };
KafkaClient {
  a.Other optional;
  a.B required
    username="client"
    password="c";
};
Client { a.B required username="zookeeper" password="z"; };`

func TestFile(t *testing.T) {
	if login, err := parseFile(sections, "username"); err != nil || login["username"] != "client" || login["password"] != "c" {
		t.Errorf("got %v, %v", login, err)
	}
	for text, want := range map[string]string{
		`Client { a.B required; };`:     "no KafkaClient section",
		"KafkaClient {\na.B required;}": `line 2: expected ";"`,
		"KafkaClient {":                 "expected the class of a login module",
	} {
		if _, err := parseFile(text, "username"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

// Any text ends the parsers, and comes back whole once it is quoted.
func FuzzJAAS(f *testing.F) {
	f.Add(sections)
	f.Add(`a.B required password='\1\';`)
	f.Fuzz(func(t *testing.T, text string) {
		if login, err := parseFile(text, "username"); login == nil && err == nil {
			t.Error("neither a login nor an error")
		}
		_, _ = parseModule(text)
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text)
		if login, err := parseModule(`a.B required password="` + quoted + `";`); utf8.ValidString(text) && (err != nil || login["password"] != text) {
			t.Errorf("got %q, %v", login["password"], err)
		}
	})
}
