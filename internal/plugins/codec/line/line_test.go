package line

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestSavedLogsGiveTheSameEvents(t *testing.T) {
	const clean = "één\nਊĀ 日本 🙂\n  last\n" // the second line holds a newline's bytes in UTF-16
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, saved := range map[string]string{
		"clean": clean, "crlf": crlf, "mark": "\uFEFF" + clean, "no final newline": clean[:len(clean)-1],
		"UTF-16LE": little, "UTF-16BE": big, "blank lines": "\n" + strings.ReplaceAll(crlf, "\n", "\n\r\n \t\n"),
		"joined files": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\n\uFEFF"),
	} {
		t.Run(name, func(t *testing.T) {
			plugintest.WantStream(t, plugintest.Codec(t, plugintest.NewLoader(t, Spec()), "{}"), saved,
				`{"message":"één"}`, `{"message":"ਊĀ 日本 🙂"}`, `{"message":"  last"}`)
		})
	}
}

func TestDecode(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.EventBytes = 8
	check := func(options, stream string, want ...string) {
		t.Helper()
		plugintest.WantStream(t, plugintest.Codec(t, l, options), stream, want...)
	}
	check(`{"ecs_compatibility":"v8"}`, "a\n", `{"message":"a","event":{"original":"a"}}`)
	check(`{"keep_blank_lines":true}`, "\r\na\n\n", `{"message":""}`, `{"message":"a"}`, `{"message":""}`)
	check(`{"delimiter":"||"}`, "a\r||b\n|c", `{"message":"a\r"}`, `{"message":"b\n|c"}`)
	check(`{"charset":"CP1252"}`, "\x80\n", `{"message":"€"}`)
	check(`{"charset":"CP1252"}`, "\xff\xfeab\n", `{"message":"ÿþab"}`)
	check(`{"charset":"UTF-16"}`, "\xff\xfea\x00\n\x00b\x00", `{"message":"a"}`, `{"message":"b"}`)
	check(`{"charset":"UTF-32"}`, "\xff\xfe\x00\x00a\x00\x00\x00\n\x00\x00\x00", `{"message":"a"}`)
	check(`{"charset":"UTF-16LE"}`, "a\x00\n\x00b\x00", `{"message":"a"}`, `{"message":"b"}`)
	check(`{}`, "\"caf\xe9\"\nok\n", `{"message":"\\\"caf\\xE9\\\"","tags":["_charsetfailure"]}`, `{"message":"ok"}`)
	check(`{}`, "12345678\r\n1234567é and more\nok", `{"message":"12345678"}`, `{"message":"1234567","tags":["_toolong"]}`, `{"message":"ok"}`)
}

func TestEncode(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	plain := plugintest.Codec(t, l, "{}")
	plugintest.WantEncoded(t, plain, `{"host":{"name":"h"},"message":"m"}`, plugintest.Stamp+" {name=h} m\n")
	plugintest.WantEncoded(t, plain, `{}`, plugintest.Stamp+" %{host} %{message}\n")
	plugintest.WantEncoded(t, plugintest.Codec(t, l, `{"format":"<%{a}>","delimiter":";"}`), `{"a":1}`, "<1>;")
}

func TestProblems(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	plugintest.WantProblem(t, plugintest.Problems(t, l, `{"charset":"UTF8"}`), plugin.CodeInvalidOption, `"UTF-8"`)
	plugintest.WantProblem(t, plugintest.Problems(t, l, `{"delimiter":"\\n"}`), plugin.CodeSuspicious, "config.support_escapes")
}
