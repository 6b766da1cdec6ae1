// Package join makes one line of several: the pieces into which a container runtime cuts a long
// line, and the lines of a stack trace.
//
// A Joiner gathers lines in groups, which may be interleaved, as stdout and stderr are in one file.
// It knows from where their source must be read again so that no joined line is lost or comes out
// in part. Rules say which lines belong together, and a Stream applies Fluent Bit's multiline parsers.
package join

import (
	"slices"
	"strings"
	"time"
)

const (
	// maxGroups is how many groups a Joiner has at once. One more ends the oldest.
	maxGroups = 64
	// keptBytes is the largest buffer that a group keeps from one joined line to the next.
	keptBytes = 4 << 10
)

// Line is a line to be joined, or the result of joining.
type Line[T any] struct {
	Text string
	// Head is what else the caller knows of it. A joined line has that of its first part.
	Head T
	// From and To are where its first and its last part start in the source.
	From, To int64
	// Unfinished says that it was ended by a limit, the clock or the end of the source.
	Unfinished bool
}

// Kind is a way of joining.
type Kind struct {
	// Patience is how long a group waits for its next line.
	Patience time.Duration
	// Limit is the most bytes that are joined. A line that would exceed it starts afresh.
	Limit int
}

// Key names a group.
type Key struct {
	Kind *Kind
	Name string
}

type group[T any] struct {
	Key
	// state is the rule that took the last line. It outlasts the joined line.
	state *rule
	open  bool
	line  Line[T] // without its text
	text  []byte
	due   time.Time
	// detached says that the head shares no memory with its batch.
	detached bool
}

// span is the part of the source that a finished line came from.
type span struct{ from, to int64 }

// Joiner gathers the lines of one source. It belongs to one goroutine at a time.
type Joiner[T any] struct {
	// Emit takes each joined line. It may give lines to groups of another kind.
	Emit func(Key, Line[T])
	// Merge, if set, is told of the head of each further part.
	Merge func(head *T, next T)
	// Copy, if set, returns a head that shares no memory with its batch.
	Copy func(T) T

	groups []*group[T]
	// spans are in order, and do not overlap.
	spans []span
}

// Holder is the methods of a Joiner that do not depend on its type of head.
type Holder interface {
	Held() int
	Due() time.Time
	Resume() (at int64, holds bool)
	Expire(now time.Time, before int64)
	Flush()
	Detach()
	Rebase()
}

func (j *Joiner[T]) find(key Key) *group[T] {
	for _, g := range j.groups {
		if g.Key == key {
			return g
		}
	}
	return nil
}

func (j *Joiner[T]) group(key Key) *group[T] {
	if g := j.find(key); g != nil {
		return g
	}
	if len(j.groups) >= maxGroups {
		idle := slices.IndexFunc(j.groups, func(g *group[T]) bool { return !g.open })
		i := max(idle, 0)
		evicted := j.groups[i]
		j.groups = slices.Delete(j.groups, i, i+1)
		j.end(evicted, true)
	}
	g := &group[T]{Key: Key{key.Kind, strings.Clone(key.Name)}}
	j.groups = append(j.groups, g)
	return g
}

// Holds reports whether a group has lines.
func (j *Joiner[T]) Holds(key Key) bool {
	g := j.find(key)
	return g != nil && g.open
}

// Piece adds l to its group with nothing in between, and ends the group if l is its last piece.
func (j *Joiner[T]) Piece(key Key, l Line[T], last bool) {
	g := j.group(key)
	if last && !g.open {
		j.Emit(key, l)
		return
	}
	j.add(g, l, false)
	if last {
		j.end(g, false)
	}
}

// Row adds l to its group on a line of its own.
func (j *Joiner[T]) Row(key Key, l Line[T]) { j.add(j.group(key), l, true) }

// add appends l. If it is a row, a newline comes first unless there is one, and an empty row is a newline.
func (j *Joiner[T]) add(g *group[T], l Line[T], row bool) {
	if g.open && len(g.text)+len(l.Text) >= g.Kind.Limit {
		j.end(g, true)
	}
	if !g.open {
		g.open, g.line, g.detached = true, Line[T]{Head: l.Head, From: l.From}, false
	} else if j.Merge != nil {
		j.Merge(&g.line.Head, l.Head)
		g.detached = false
	}
	if row && len(g.text) > 0 && g.text[len(g.text)-1] != '\n' {
		g.text = append(g.text, '\n')
	}
	if row && l.Text == "" {
		g.text = append(g.text, '\n')
	}
	g.text = append(g.text, l.Text...)
	g.line.To, g.due = l.To, time.Now().Add(g.Kind.Patience)
}

// End emits what a group holds.
func (j *Joiner[T]) End(key Key) {
	if g := j.find(key); g != nil {
		j.end(g, false)
	}
}

func (j *Joiner[T]) end(g *group[T], unfinished bool) {
	if !g.open {
		return
	}
	l := g.line
	l.Text, l.Unfinished = string(g.text), unfinished
	g.open, g.line, g.text = false, Line[T]{}, g.text[:0]
	if cap(g.text) > keptBytes {
		g.text = nil
	}
	j.cover(span{l.From, l.To})
	j.Emit(g.Key, l)
}

// cover notes that reading must not start inside s.
func (j *Joiner[T]) cover(s span) {
	if s.from == s.to {
		return
	}
	first := len(j.spans)
	for first > 0 && j.spans[first-1].to >= s.from {
		first--
		s = span{min(s.from, j.spans[first].from), max(s.to, j.spans[first].to)}
	}
	j.spans = append(j.spans[:first], s)
}

// Resume returns from where the source must be read again after a crash, if any line is held. That
// is the first held line, or the start of a finished line whose parts lie on both sides of it.
func (j *Joiner[T]) Resume() (at int64, holds bool) {
	for _, g := range j.groups {
		if g.open && (!holds || g.line.From < at) {
			at, holds = g.line.From, true
		}
	}
	for len(j.spans) > 0 && (!holds || j.spans[0].to < at) {
		j.spans = j.spans[1:]
	}
	if len(j.spans) > 0 {
		at = min(at, j.spans[0].from)
	}
	return at, holds
}

// Due returns when the first group runs out of patience, or the zero time if no line is held.
func (j *Joiner[T]) Due() (due time.Time) {
	for _, g := range j.groups {
		if g.open && (due.IsZero() || g.due.Before(due)) {
			due = g.due
		}
	}
	return due
}

// Expire ends the groups that are due, and those whose last line starts before an offset.
func (j *Joiner[T]) Expire(now time.Time, before int64) {
	for i := 0; i < len(j.groups); i++ { // Emit may add one
		if g := j.groups[i]; !g.due.After(now) || g.line.To < before {
			j.end(g, true)
		}
	}
}

// Flush ends every group.
func (j *Joiner[T]) Flush() {
	for !j.Due().IsZero() {
		for i := 0; i < len(j.groups); i++ {
			j.end(j.groups[i], true)
		}
	}
}

// Held returns the bytes of text that are held.
func (j *Joiner[T]) Held() (bytes int) {
	for _, g := range j.groups {
		bytes += len(g.text)
	}
	return bytes
}

// Detach copies the heads that are held, so that they do not keep their batch in memory.
func (j *Joiner[T]) Detach() {
	for _, g := range j.groups {
		if g.open && !g.detached && j.Copy != nil {
			g.line.Head, g.detached = j.Copy(g.line.Head), true
		}
	}
}

// Rebase places what is held at offset 0, to go on in the source that continues this one.
func (j *Joiner[T]) Rebase() {
	j.spans = nil
	for _, g := range j.groups {
		g.line.From, g.line.To = 0, 0
	}
}
