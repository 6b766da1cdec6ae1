// Package cidr is the filter that tests whether an address is in a network.
package cidr

import (
	"context"
	_ "embed"
	"log/slog"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/ipaddr"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/refresh"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Address         []event.Template `opt:"address" help:"The addresses to test."`
	AddressField    event.Path       `opt:"address_field" help:"Instead of address, a field that holds an address or an array of them."`
	Network         []event.Template `opt:"network" help:"The networks. One entry may hold several, with commas between them."`
	NetworkPath     plugin.File      `opt:"network_path,refreshed" help:"Instead of network, a file that lists the networks."`
	Separator       string           `opt:"separator" default:"\n" help:"The text between the networks in the file."`
	RefreshInterval time.Duration    `opt:"refresh_interval" default:"600" help:"How often to look for a change of the file, and at most once a second."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("cidr", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type filter struct {
	Options
	*refresh.File[ipaddr.Set]
	perEvent []event.Template
	log      *slog.Logger
	notices  notice.Limiter
}

const networkHint = "write an address, 192.0.2.0/24 or 192.0.2.0/255.255.255.0"

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	f := &filter{Options: o, log: env.Log}
	if env.Sets(); !o.AddressField.IsZero() {
		env.Reads("address_field", o.AddressField)
		if len(o.Address) > 0 {
			env.Errorf(plugin.CodeInvalidOption, env.At("address"), "address and address_field exclude each other").Hintf("remove one")
		}
	}
	if o.NetworkPath != "" {
		if len(o.Network) > 0 {
			env.Errorf(plugin.CodeInvalidOption, env.At("network"), "network and network_path exclude each other").Hintf("remove one")
		}
		f.File = refresh.Load(env, "network_path", o.NetworkPath, max(o.RefreshInterval, time.Second), f.parseFile)
		return f, nil
	}
	var networks []netip.Prefix
	for _, t := range o.Network {
		if !t.IsStatic() {
			f.perEvent = append(f.perEvent, t)
			continue
		}
		networks = appendNetworks(networks, t.String(), ",", func(text string, _ int) {
			env.Warnf(plugin.CodeSuspicious, env.Within("network", text), "%q is not a network, and is skipped", text).Hintf(networkHint)
		})
	}
	f.File = refresh.Fixed(new(ipaddr.NewSet(networks)))
	return f, nil
}

func appendNetworks(dst []netip.Prefix, list, separator string, bad func(text string, offset int)) []netip.Prefix {
	offset := 0
	for item := range strings.SplitSeq(list, separator) {
		text := strings.TrimSpace(item)
		if p, ok := ipaddr.Parse(strings.Trim(text, `"`)); ok {
			dst = append(dst, p)
		} else if text != "" && text[0] != '#' {
			bad(text, offset)
		}
		offset += len(item) + len(separator)
	}
	return dst
}

func (f *filter) parseFile(text string, old *ipaddr.Set, problems *plugin.Problems) *ipaddr.Set {
	separator := strings.ReplaceAll(f.Separator, "\r\n", "\n")
	if separator == " " {
		text = strings.ReplaceAll(text, "\n", " ")
	}
	networks := appendNetworks(nil, text, separator, func(item string, offset int) {
		if len(*problems) < 10 {
			at := plugin.Pos{File: string(f.NetworkPath), Line: 1, Column: 1}.Advance(text[:offset])
			problems.Warnf(plugin.CodeSuspicious, at, "%.60q is not a network, and is skipped", item).Hintf(networkHint)
		}
	})
	if len(networks) == 0 && old != nil {
		problems.Errorf(plugin.CodeSyntax, plugin.Pos{File: string(f.NetworkPath)}, "the file lists no network")
	}
	return new(ipaddr.NewSet(networks))
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	networks := *f.Value()
	for e := range b.All() {
		if found, err := f.matches(e, networks); err != nil {
			b.Fail(e, err, plugin.FilterFailureTag)
		} else if found {
			b.Matched(e)
		}
	}
	return nil
}

func (f *filter) matches(e *event.Event, networks ipaddr.Set) (bool, error) {
	var own []netip.Prefix
	for _, t := range f.perEvent {
		text, err := t.Text(e)
		if err != nil {
			return false, err
		}
		own = appendNetworks(own, text, ",", func(text string, _ int) { f.skip("network", text) })
	}
	var ownSet ipaddr.Set
	if own != nil {
		ownSet = ipaddr.NewSet(own)
	}
	inside := func(v event.Value) bool {
		p, ok := ipaddr.Parse(v.Text())
		if !ok {
			f.skip("address", v.Text())
		}
		return ok && (networks.Contains(p.Addr()) || ownSet.Contains(p.Addr()))
	}
	if !f.AddressField.IsZero() {
		v, _ := e.Get(f.AddressField)
		if v.Kind() == event.KindArray || v.IsNull() {
			return slices.ContainsFunc(v.Items(), inside), nil
		}
		return inside(v), nil
	}
	for i := range f.Address {
		if text, err := f.Address[i].Text(e); err != nil || inside(event.String(text)) {
			return err == nil, err
		}
	}
	return false, nil
}

func (f *filter) skip(what, text string) {
	f.notices.Warn(f.log, "skipping what is not an IP address or network", what, notice.Excerpt(text))
}
