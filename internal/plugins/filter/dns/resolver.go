package dns

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/net/idna"
)

// resolver looks in the hosts files and then asks its servers. Its methods give empty text where
// there is no such record, and an error only when no server answered.
type resolver struct {
	addresses       map[string]string
	names           map[netip.Addr]string
	servers, search []string
	ndots, retries  int
	timeout         time.Duration
}

func (r *resolver) address(ctx context.Context, name string) (string, error) {
	name, ok := asciiName(name)
	if address, listed := r.addresses[name]; listed || !ok {
		return address, nil
	}
	var exist []string
	for _, candidate := range r.candidates(name) {
		address, exists, err := r.query(ctx, candidate, dns.TypeA)
		if address != "" || err != nil {
			return address, err
		} else if exists {
			exist = append(exist, candidate)
		}
	}
	for _, candidate := range exist {
		if address, _, err := r.query(ctx, candidate, dns.TypeAAAA); address != "" || err != nil {
			return address, err
		}
	}
	return "", nil
}

// asciiName returns the name as it is sent, or false if it holds what no host name does.
func asciiName(name string) (string, bool) {
	ascii, err := idna.Punycode.ToASCII(strings.ToLower(name))
	return ascii, err == nil && !strings.ContainsFunc(ascii, func(r rune) bool { return r <= ' ' || r == '\\' })
}

// candidates returns the full names to try, in order.
func (r *resolver) candidates(name string) (names []string) {
	if strings.HasSuffix(name, ".") {
		return []string{name}
	}
	for _, domain := range r.search {
		names = append(names, dns.Fqdn(name+"."+strings.Trim(domain, ".")))
	}
	if strings.Count(name, ".") >= r.ndots {
		return append([]string{name + "."}, names...)
	}
	return append(names, name+".")
}

func (r *resolver) name(ctx context.Context, text string) (string, error) {
	address, err := netip.ParseAddr(text)
	if err != nil {
		return "", err
	}
	name, listed := r.names[address]
	if !listed {
		arpa, _ := dns.ReverseAddr(address.WithZone("").String()) // it is an address
		if name, _, err = r.query(ctx, arpa, dns.TypePTR); err != nil {
			return "", err
		}
	}
	if unicode, err := idna.Punycode.ToUnicode(name); err == nil {
		name = unicode
	}
	return name, nil
}

// query returns the first record of a type, and whether the name exists at all.
func (r *resolver) query(ctx context.Context, name string, kind uint16) (record string, exists bool, err error) {
	if _, ok := dns.IsDomainName(name); !ok {
		return "", false, nil
	}
	for range 1 + r.retries {
		declined := false
		for _, server := range r.servers {
			var reply *dns.Msg
			if reply, err = r.exchange(ctx, server, new(dns.Msg).SetQuestion(name, kind)); err != nil {
				continue
			}
			if reply.Rcode == dns.RcodeSuccess || reply.Rcode == dns.RcodeNameError {
				return firstRecord(reply, kind), reply.Rcode == dns.RcodeSuccess, nil
			}
			declined = true
		}
		if declined || len(r.servers) == 0 {
			return "", false, nil
		}
	}
	return "", false, fmt.Errorf("no name server answered: %w", err)
}

func (r *resolver) exchange(ctx context.Context, server string, question *dns.Msg) (*dns.Msg, error) {
	client := dns.Client{Timeout: r.timeout}
	reply, err := ask(ctx, &client, server, question)
	if reply != nil && reply.Truncated {
		client.Net = "tcp"
		reply, err = ask(ctx, &client, server, question)
	}
	return reply, err
}

// ask ends when ctx does. The client by itself heeds only a deadline.
func ask(ctx context.Context, client *dns.Client, server string, question *dns.Msg) (*dns.Msg, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	conn, err := client.DialContext(ctx, server)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	reply, _, err := client.ExchangeWithConnContext(ctx, question, conn)
	return reply, err
}

func firstRecord(reply *dns.Msg, kind uint16) string {
	for _, record := range reply.Answer {
		if record.Header().Rrtype == kind {
			return strings.TrimSuffix(dns.Field(record, 1), ".")
		}
	}
	return ""
}
