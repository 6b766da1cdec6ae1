package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// guard decides who gets an answer.
type guard struct {
	// loopback says that only this machine can connect, to the name or address host.
	loopback bool
	host     string

	basic          bool
	user, password [sha256.Size]byte // hashed, so that a comparison does not tell their lengths
}

func newGuard(s *settings.Settings, problems *plugin.Problems) *guard {
	if s.AuthType != "basic" {
		warnIgnored(s, problems, "api.auth.basic.", "api.auth.type is not basic")
		return &guard{}
	}
	if s.AuthUsername == "" || s.AuthPassword == "" {
		problems.Errorf(plugin.CodeMissingOption, at(s, "api.auth.type"), "api.auth.type is basic, which needs api.auth.basic.username and api.auth.basic.password")
	} else if lacks := passwordLacks(&s.API); lacks != nil {
		report := problems.Warnf
		if s.PolicyMode == "ERROR" {
			report = problems.Errorf
		}
		// It has no place, since a report would quote the password's line.
		report(plugin.CodeInvalidOption, plugin.Pos{}, "api.auth.basic.password needs %s to meet api.auth.basic.password_policy", strings.Join(lacks, ", "))
	}
	return &guard{basic: true, user: sha256.Sum256([]byte(s.AuthUsername)), password: sha256.Sum256([]byte(s.AuthPassword))}
}

func passwordLacks(s *settings.API) (lacks []string) {
	password := string(s.AuthPassword)
	if utf8.RuneCountInString(password) < s.PolicyLength {
		lacks = append(lacks, fmt.Sprintf("at least %d characters", s.PolicyLength))
	}
	for _, rule := range []struct {
		policy, what string
		is           func(rune) bool
	}{
		{s.PolicyUpper, "an upper-case letter", unicode.IsUpper},
		{s.PolicyLower, "a lower-case letter", unicode.IsLower},
		{s.PolicyDigit, "a digit", unicode.IsDigit},
		{s.PolicySymbol, "a symbol", func(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) }},
	} {
		if rule.policy == "REQUIRED" && !strings.ContainsFunc(password, rule.is) {
			lacks = append(lacks, rule.what)
		}
	}
	return lacks
}

// warnIgnored names the written settings under prefix, but for the switch that turns them on.
func warnIgnored(s *settings.Settings, problems *plugin.Problems, prefix, why string) {
	for _, o := range load.Describe[settings.API]() {
		if strings.HasPrefix(o.Name, prefix) && o.Name != prefix+"enabled" && s.Written(o.Name) != nil {
			problems.Warnf(plugin.CodeIgnored, plugin.Pos{}, "the setting %s is ignored, because %s", o.Name, why)
		}
	}
}

// foreign reports whether a request to a loopback address names another host, as one from a web
// page does whose own name has been pointed at 127.0.0.1.
func (g *guard) foreign(r *http.Request) bool {
	if !g.loopback || r.Host == "" {
		return false
	}
	host, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		host = strings.Trim(r.Host, "[]")
	}
	if ip := net.ParseIP(host); ip != nil {
		return !ip.IsLoopback() && !ip.IsUnspecified()
	}
	host = strings.TrimSuffix(host, ".")
	return !strings.EqualFold(host, "localhost") && !strings.EqualFold(host, g.host)
}

func (g *guard) authorized(r *http.Request) bool {
	if !g.basic {
		return true
	}
	user, password, _ := r.BasicAuth()
	u, p := sha256.Sum256([]byte(user)), sha256.Sum256([]byte(password))
	return subtle.ConstantTimeCompare(u[:], g.user[:])&subtle.ConstantTimeCompare(p[:], g.password[:]) == 1
}

// exposed reports whether other machines can reach the API without a password.
func (g *guard) exposed() bool { return !g.loopback && !g.basic }
