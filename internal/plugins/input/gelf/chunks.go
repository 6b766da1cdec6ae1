package gelf

import (
	"container/list"
	"errors"
	"net/netip"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/net/listen"
)

// A chunk is the magic, an id of 8 bytes, its number, the count of chunks, and data.
const (
	chunkMagic  = "\x1e\x0f"
	chunkHeader = 12
	maxChunks   = 128
	// chunkWait is how long the chunks of a message have to arrive.
	chunkWait = 5 * time.Second
	// chunkRoom is for those of all messages, if half of the inputs' memory is not less.
	chunkRoom = 32 << 20
	// chunkCost is about what keeping a chunk takes besides its bytes.
	chunkCost = 256
)

var (
	errBadChunk   = errors.New("a chunk has a malformed header")
	errIncomplete = errors.New("some of its chunks did not arrive in time")
)

type messageID struct {
	from netip.Addr
	id   string
}

// partial is a message of which some chunks have arrived.
type partial struct {
	messageID
	since  time.Time
	count  byte
	chunks map[byte]string
	cost   int
}

// assembler joins chunks. It belongs to one goroutine.
type assembler struct {
	byID       map[messageID]*list.Element
	byAge      list.List
	cost, room int
	memory     *budget.Account
	drop       func(netip.Addr, error)
}

func newAssembler(memory *budget.Account, drop func(from netip.Addr, why error)) *assembler {
	return &assembler{byID: map[messageID]*list.Element{}, room: min(chunkRoom, memory.Share()/2), memory: memory, drop: drop}
}

// release gives back the memory of the messages that are unfinished.
func (a *assembler) release() { a.memory.Release(a.cost) }

// add returns the message that a datagram is or completes, or else "".
func (a *assembler) add(g listen.Datagram, now time.Time) string {
	for oldest := a.byAge.Front(); oldest != nil && (a.cost > a.room || now.Sub(oldest.Value.(*partial).since) > chunkWait); oldest = a.byAge.Front() {
		a.drop(a.remove(oldest).from, errIncomplete)
	}
	if !strings.HasPrefix(g.Text, chunkMagic) {
		return g.Text
	}
	if len(g.Text) < chunkHeader || g.Text[10] >= g.Text[11] || g.Text[11] > maxChunks {
		a.drop(g.From, errBadChunk)
		return ""
	}
	g.Text = strings.Clone(g.Text) // or it would keep its neighbours in memory, uncharged
	id, number, count := messageID{g.From, g.Text[2:10]}, g.Text[10], g.Text[11]
	if a.byID[id] == nil {
		a.byID[id] = a.byAge.PushBack(&partial{messageID: id, since: now, count: count, chunks: map[byte]string{}})
	}
	p := a.byID[id].Value.(*partial)
	if count != p.count {
		a.drop(g.From, errBadChunk)
		return ""
	}
	if _, repeated := p.chunks[number]; !repeated {
		p.chunks[number] = g.Text[chunkHeader:]
		p.cost, a.cost = p.cost+len(g.Text)+chunkCost, a.cost+len(g.Text)+chunkCost
		a.memory.Charge(len(g.Text) + chunkCost)
	}
	if len(p.chunks) < int(count) {
		return ""
	}
	var whole strings.Builder
	for number := range a.remove(a.byID[id]).count {
		whole.WriteString(p.chunks[number])
	}
	return whole.String()
}

func (a *assembler) remove(e *list.Element) *partial {
	p := a.byAge.Remove(e).(*partial)
	delete(a.byID, p.messageID)
	a.cost -= p.cost
	a.memory.Release(p.cost)
	return p
}
