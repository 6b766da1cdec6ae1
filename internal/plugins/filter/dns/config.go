package dns

import (
	"cmp"
	"net"
	"net/netip"
	"strings"

	"github.com/miekg/dns"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

func newResolver(o Options, env *plugin.Env) *resolver {
	r := &resolver{timeout: o.Timeout, retries: o.MaxRetries, ndots: 1, addresses: map[string]string{}, names: map[netip.Addr]string{}}
	for _, file := range o.Hostsfile {
		if text, err := textfile.Read(string(file)); err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.Within("hostsfile", string(file)), "hostsfile: %v", err)
		} else {
			r.addHosts(text)
		}
	}
	system, _ := textfile.Read("/etc/hosts") // a machine need not have one
	r.addHosts(system)
	if env.IsSet("nameserver") {
		r.configure(o.Nameserver, env)
	} else if !env.IsSet("hostsfile") {
		r.servers = []string{"127.0.0.1"} // what resolv.conf means when it names none
		if c, err := dns.ClientConfigFromFile("/etc/resolv.conf"); err == nil && len(c.Servers) > 0 {
			r.servers, r.search, r.ndots = c.Servers, c.Search, c.Ndots
		}
	}
	for i, server := range r.servers {
		host, port, err := net.SplitHostPort(server)
		if err != nil {
			host = strings.Trim(server, "[]")
		}
		r.servers[i] = net.JoinHostPort(host, cmp.Or(port, "53"))
	}
	return r
}

// addHosts reads a hosts file. The first entry for a name or an address counts.
func (r *resolver) addHosts(text string) {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		address, err := netip.ParseAddr(words[0])
		if err != nil {
			continue
		}
		r.names[address] = cmp.Or(r.names[address], words[1])
		for _, name := range words[1:] {
			name = strings.ToLower(name)
			r.addresses[name] = cmp.Or(r.addresses[name], words[0])
		}
	}
}

func (r *resolver) configure(option event.Value, env *plugin.Env) {
	fail := func(key, message string) {
		env.Errorf(plugin.CodeInvalidOption, env.Within("nameserver", key), "nameserver %s", message)
	}
	hash := option.Object()
	if hash == nil {
		r.servers = texts(option)
		return
	}
	for _, f := range hash.Fields() {
		switch f.Key {
		case "address":
			r.servers = texts(f.Value)
		case "search":
			r.search = texts(f.Value)
		case "ndots":
			n, _ := event.ToInt(f.Value.Text()).Int()
			r.ndots = int(n)
			if n < 1 {
				fail(f.Key, "takes an ndots of at least 1")
			}
		default:
			fail(f.Key, "takes the keys address, search and ndots, not "+f.Key)
		}
	}
	if len(r.servers) == 0 {
		fail("address", "needs an address")
	}
}

func texts(v event.Value) (list []string) {
	if v.Kind() != event.KindArray {
		return strings.Fields(v.Text())
	}
	for _, item := range v.Items() {
		list = append(list, texts(item)...)
	}
	return list
}
