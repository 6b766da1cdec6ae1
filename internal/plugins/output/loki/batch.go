package loki

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/notice"
)

// batch sorts the events of one attempt into requests and streams.
type batch struct {
	out      *output
	now      time.Time
	pushes   []*push
	byTenant map[string]*push

	arena     event.Arena
	labels    []label
	key, text []byte
}

// push is the request for one tenant.
type push struct {
	tenant  string
	entries []entry
	bytes   int
	streams []*stream
	// byLabels finds a stream by its JSON, and routes by an event's labels before any was tidied or moved.
	byLabels map[string]*stream
	routes   map[string]route
}

// entry is what it takes to tell whether a refusal is about an event.
type entry struct {
	index     int
	second    int64
	lineBytes int
}

type stream struct {
	labels string
	// values has a comma before each entry.
	values []byte
}

type route struct {
	*stream
	moved []label
}

// add adds the event at index i. An error is that event's fault.
func (b *batch) add(i int, e *event.Event) error {
	at, ok := e.Timestamp()
	if !ok {
		at = b.now
	}
	if at.Unix() < 0 || at.Unix() >= math.MaxInt64/int64(time.Second) {
		return fmt.Errorf("the time %s is outside the years 1970 to 2262, which Loki can store", at.Format(time.RFC3339))
	}
	p, err := b.pushFor(b.out.tenant.Text(e))
	if err != nil {
		return err
	}
	to := b.route(p, e)
	line := b.line(e)

	values := append(to.values, `,["`...)
	values = strconv.AppendInt(values, at.UnixNano(), 10)
	values = event.AppendJSONString(append(values, `",`...), line)
	b.labels = b.out.metadata.append(append(b.labels[:0], to.moved...), e)
	if len(b.labels) > 0 || b.out.opts.Accessors && len(b.out.metadata.named)+len(b.out.metadata.hashes) > 0 { // Fluent Bit sends even an empty hash
		values = appendLabels(append(values, ','), tidy(b.labels))
	}
	values = append(values, ']')

	p.bytes += len(values) - len(to.values)
	p.entries = append(p.entries, entry{i, at.Unix(), len(line)})
	to.values = values
	return nil
}

func (b *batch) pushFor(tenant string) (*push, error) {
	if p := b.byTenant[tenant]; p != nil {
		return p, nil
	}
	if tenant == "" && b.out.tenant.EventChooses() && !b.out.opts.Accessors {
		return nil, fmt.Errorf("the event lacks the field of tenant_id, %s", b.out.opts.Tenant[0])
	}
	if err := checkTenant(tenant); err != nil {
		return nil, err
	}
	p := &push{tenant: tenant, byLabels: map[string]*stream{}, routes: map[string]route{}}
	b.byTenant[tenant] = p
	b.pushes = append(b.pushes, p)
	return p, nil
}

// checkTenant applies Loki's rules, so that no event's tenant can hold up the others.
func checkTenant(tenant string) error {
	const marks = "!-_.*'():"
	foreign := func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune(marks, r) }
	if len(tenant) > 150 || tenant == "." || tenant == ".." || strings.ContainsFunc(tenant, foreign) {
		return fmt.Errorf("%q cannot be a tenant, which has up to 150 letters, digits and any of %s", notice.Excerpt(tenant), marks)
	}
	return nil
}

// route returns the stream of e. The work on its labels is done once for each set of them.
func (b *batch) route(p *push, e *event.Event) route {
	b.labels = b.out.labels.append(b.labels[:0], e)
	b.key = b.key[:0]
	for _, l := range b.labels {
		b.key = appendCounted(appendCounted(b.key, l.name), l.value)
	}
	if known, ok := p.routes[string(b.key)]; ok {
		return known
	}
	kept, moved := b.out.guard.split(tidy(b.labels), b.now)
	if len(kept) == 0 {
		kept = []label{{"job", b.out.opts.DefaultJob}}
	}
	sortByName(kept)
	labels := string(appendLabels(nil, kept))
	s := p.byLabels[labels]
	if s == nil {
		s = &stream{labels: labels}
		p.byLabels[labels] = s
		p.streams = append(p.streams, s)
	}
	p.routes[string(b.key)] = route{s, moved}
	return route{s, moved}
}

func appendCounted(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func (p *push) body() []byte {
	body := append(make([]byte, 0, p.bytes+256*len(p.streams)), `{"streams":[`...)
	for i, s := range p.streams {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(append(body, `{"stream":`...), s.labels...)
		body = append(append(body, `,"values":[`...), s.values[1:]...)
		body = append(body, "]}"...)
	}
	return append(body, "]}"...)
}
