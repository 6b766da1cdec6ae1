package api

import (
	"crypto/tls"
	"log/slog"
	"net/netip"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/plugin"
)

// Check returns what Start would object to or warn of in the api.* settings, short of listening.
func Check(s *settings.Settings) plugin.Problems {
	if !s.Enabled {
		return nil
	}
	_, problems := newPlan(s, nil)
	return problems
}

// plan is the api.* settings, ready for use.
type plan struct {
	guard               *guard
	tls                 *tls.Config // nil without TLS
	firstPort, lastPort uint64
}

func newPlan(s *settings.Settings, log *slog.Logger) (p plan, problems plugin.Problems) {
	p.guard, p.tls = newGuard(s, &problems), tlsConfig(s, log, &problems)
	from, to, isRange := strings.Cut(strings.Replace(s.Port, "..", "-", 1), "-")
	if !isRange {
		to = from
	}
	var badFirst, badLast error
	p.firstPort, badFirst = strconv.ParseUint(strings.TrimSpace(from), 10, 16)
	p.lastPort, badLast = strconv.ParseUint(strings.TrimSpace(to), 10, 16)
	if badFirst != nil || badLast != nil || p.firstPort > p.lastPort {
		problems.Errorf(plugin.CodeInvalidOption, at(s, "api.http.port"), "api.http.port is %q; write a port such as 9600, or a range such as 9600-9700", s.Port)
	}
	host := strings.Trim(s.Host, "[]")
	if _, err := netip.ParseAddr(host); err != nil && strings.ContainsAny(host, ":/ ") {
		problems.Errorf(plugin.CodeInvalidOption, at(s, "api.http.host"), "api.http.host is %q; write a name or an address, with no scheme or port", s.Host)
	}
	return p, problems
}

// at returns where a setting's value was written, if it was.
func at(s *settings.Settings, name string) plugin.Pos {
	if entry := s.Written(name); entry != nil {
		return entry.Value.Pos
	}
	return plugin.Pos{}
}
