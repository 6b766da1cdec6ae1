package redact

import (
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/internal/lang/regex"
)

// detector finds one kind of secret. The one for cards has no pattern.
type detector struct {
	name    string
	pattern *regex.Regexp
	// worth, if set, rules texts out cheaply, and confirms checks a match further.
	worth    func(m marks, text string) bool
	confirms func(match string) bool
}

// marks counts the characters without which there can be no secret of some kind.
type marks struct{ digits, dots, colons, equals, ats int }

func marksOf(text string) (m marks) {
	for _, c := range []byte(text) {
		switch {
		case isDigit(c):
			m.digits++
		case c == '.':
			m.dots++
		case c == ':':
			m.colons++
		case c == '=':
			m.equals++
		case c == '@':
			m.ats++
		}
	}
	return m
}

// The original text of an event is often JSON or a URL, where a word may follow \n or %20.
const wordStart = `(?:(?<![0-9A-Za-z])|(?<=\\[nrt])|(?<=%\h\h))`

const passwordKeys = "password|passwd|passphrase|pwd|secret|token|apikey|api_key|api-key|access_key|secret_key|private_key"

var readyMade = sync.OnceValue(func() []detector {
	compile := func(alternatives ...string) *regex.Regexp {
		pattern, err := regex.Compile(strings.Join(alternatives, "|"), regex.Options{})
		if err != nil {
			panic("redact: " + err.Error())
		}
		return pattern
	}
	const octet, group = `(?:25[0-5]|2[0-4]\d|[01]?\d?\d)`, `\h{1,4}`
	const groups = `(?:` + group + `(?::` + group + `){0,6})?`
	const shortestToken = 14
	return []detector{{
		name: "password", worth: func(m marks, _ string) bool { return m.colons+m.equals > 0 },
		pattern: compile(`(?i:` + passwordKeys + `)\\?["']?\s*(?:=>|[=:])\s*` +
			`(?:"(?<secret>(?:[^"\\]|\\.)*)"|\\"(?<secret>.*?)\\"|'(?<secret>[^']*)'|["']?(?<secret>[^\s"'&,;{\[][^\s"'&,;}]*))`),
	}, {
		name: "password", worth: func(m marks, _ string) bool { return m.colons > 1 && m.ats > 0 },
		pattern: compile(`://[^\s/:@"]*:(?<secret>[^\s/"]+)@`),
	}, {
		name: "token", worth: func(_ marks, text string) bool { return len(text) >= shortestToken },
		pattern: compile(`(?:AKIA|ASIA)[0-9A-Z]{16}`, `gh[pousr]_\w{36,}`, `github_pat_\w{22,}`, `glpat-[\w-]{20,}`, `xox[abeprs]-[\w-]{10,}`,
			`[sr]k_(?:live|test)_\w{16,}`, `AIza[\w-]{35}`, `\bsk-[\w-]{20,}`, `eyJ[\w-]{5,}+\.[\w-]{5,}+\.[\w-]*`,
			`-----BEGIN [A-Z ]*PRIVATE KEY-----(?m:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\z)`),
	}, {
		name: "token", worth: func(_ marks, text string) bool { return len(text) >= shortestToken },
		pattern: compile(`(?:[Bb]earer|BEARER|Basic|ApiKey) +(?<secret>[\w.~+/-]{8,}=*)`),
		confirms: func(match string) bool {
			return strings.ToLower(match[1:]) != match[1:] || strings.ContainsAny(match, "0123456789=")
		},
	}, {
		name: "email", worth: func(m marks, text string) bool { return m.dots > 0 && (m.ats > 0 || strings.Contains(text, "%40")) },
		pattern: compile(`(?<!\\)[[:alnum:]_][[:alnum:]._+'-]{0,63}(?:@|%40)(?:[[:alnum:]-]+\.)+[[:alpha:]]{2,}`),
	}, {
		name: "card", worth: func(m marks, _ string) bool { return m.digits >= shortestCard },
	}, {
		name: "ip", worth: func(m marks, _ string) bool { return m.dots >= 3 && m.digits >= 4 },
		pattern: compile(`(?:(?<!\d)(?<!\d\.)|(?<=%\h\h))` + octet + `(?:\.` + octet + `){3}(?!\d)`),
	}, {
		name: "ip", worth: func(m marks, text string) bool { return m.colons >= 7 || m.colons >= 2 && strings.Contains(text, "::") },
		pattern: compile(wordStart + `(?:(?:` + group + `:){7}` + group + `|` + groups + `::` + groups + `)(?:(?:\.\d{1,3}){3})?(?![0-9A-Za-z])`),
		confirms: func(match string) bool {
			_, err := netip.ParseAddr(match)
			return err == nil && strings.ContainsAny(match, "0123456789") // so not Face::add
		},
	}}
})

var passwordKeyList = sync.OnceValue(func() []string { return strings.Split(passwordKeys, "|") })

// namesPassword reports whether a key ends in a word such as password or token.
func namesPassword(key string) bool {
	return slices.ContainsFunc(passwordKeyList(), func(word string) bool {
		return len(key) >= len(word) && strings.EqualFold(key[len(key)-len(word):], word)
	})
}
