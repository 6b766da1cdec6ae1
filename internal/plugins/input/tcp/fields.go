package tcp

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/plugin"
)

// resolver is the part of net.Resolver that names a sender.
type resolver interface {
	LookupAddr(ctx context.Context, addr string) ([]string, error)
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// fields says where the facts of a connection go. The zero fields adds none.
type fields struct {
	name, ip, port, proxyIP, proxyPort, subject event.Path
	// parent holds all of them under ECS, and is zero otherwise.
	parent event.Path
	names  resolver // nil unless names are looked up
}

func newFields(o Options, env *plugin.Env) fields {
	if record.IsCodec(o.Codec) {
		return fields{}
	}
	path := func(legacy, ecs string) event.Path {
		return event.MustPath(env.Pick(legacy, "[@metadata][input][tcp]"+ecs))
	}
	f := fields{
		name: path("host", "[source][name]"), ip: path("[@metadata][ip_address]", "[source][ip]"), port: path("port", "[source][port]"),
		proxyIP: path("proxy_host", "[proxy][ip]"), proxyPort: path("proxy_port", "[proxy][port]"), subject: path("sslsubject", "[tls][client][subject]"),
	}
	env.Sets(f.name, f.ip, f.port)
	if o.ProxyProtocol {
		env.Sets(f.proxyIP, f.proxyPort)
	}
	if env.IsSet("ssl_enabled") {
		env.Sets(f.subject)
	}
	if env.ECS() {
		f.parent = event.PathOf(event.MetadataKey, "input")
	}
	if o.ReverseLookup {
		f.names = net.DefaultResolver
	}
	return f
}

// sender is what each event of one connection gets, unless it has those fields.
type sender struct {
	facts []fact
	// whole is all the facts as one shared object, for an event that has nothing at its field.
	whole fact
}

type fact struct {
	field event.Path
	value event.Value
}

func (f *fields) sender(ctx context.Context, c net.Conn, via *proxyHeader) *sender {
	if f.name.IsZero() {
		return new(sender)
	}
	s, from := new(sender), listen.Peer(c.RemoteAddr())
	port := event.Int(int64(from.Port()))
	if via != nil && via.source.IsValid() { // Logstash leaves these ports as text
		from, port = via.source, event.String(strconv.Itoa(int(via.source.Port())))
		s.facts = []fact{
			{f.proxyIP, event.String(via.proxy.Addr().String())},
			{f.proxyPort, event.String(strconv.Itoa(int(via.proxy.Port())))},
		}
	}
	s.facts = append(s.facts, fact{f.name, event.String(f.nameOf(ctx, from.Addr()))}, fact{f.ip, event.String(from.Addr().String())}, fact{f.port, port})
	if subject := listen.Subject(c); subject != "" {
		s.facts = append(s.facts, fact{f.subject, event.String(subject)})
	}
	if !f.parent.IsZero() {
		sample := event.New(nil, event.Now())
		s.apply([]*event.Event{sample})
		all, _ := sample.Get(f.parent)
		s.whole = fact{f.parent, all.Freeze()}
	}
	return s
}

const lookupTimeout = 2 * time.Second

// nameOf returns a name of ip that leads back to it, as Java requires, or else ip as text.
func (f *fields) nameOf(ctx context.Context, ip netip.Addr) string {
	if f.names == nil {
		return ip.String()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookupTimeout)
	defer cancel()
	if names, _ := f.names.LookupAddr(ctx, ip.String()); len(names) > 0 {
		name := strings.TrimSuffix(names[0], ".")
		back, _ := f.names.LookupNetIP(ctx, "ip", name)
		if slices.ContainsFunc(back, func(a netip.Addr) bool { return a.Unmap() == ip }) {
			return name
		}
	}
	return ip.String()
}

// apply ignores failures to set a field, which mean that the event has a scalar above it.
func (s *sender) apply(events []*event.Event) {
	for _, e := range events {
		if !s.whole.field.IsZero() {
			if _, exists, _ := e.SetNew(s.whole.field, s.whole.value); !exists {
				continue
			}
		}
		for _, f := range s.facts {
			if old, exists, _ := e.SetNew(f.field, f.value); exists && old.IsNull() {
				_ = e.Set(f.field, f.value)
			}
		}
	}
}
