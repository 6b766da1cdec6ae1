// Package eventops is the part of package event that is not public: the shares of
// acknowledgements, the order within a batch, the binary form, and Ruby's and Java's spellings. The
// methods of the same names in that package say what each call does.
package eventops

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/private"
)

var ops = event.Private(private.Key{})

// The calls.
var (
	Adopt            = ops.Adopt
	Follow           = ops.Follow
	Lead             = ops.Lead
	CompareOrder     = ops.CompareOrder
	Release          = ops.Release
	Retain           = ops.Retain
	Watch            = ops.Watch
	Mark             = ops.Mark
	MarkOf           = ops.MarkOf
	Cut              = ops.Cut
	SetNow           = ops.SetNow
	Borrow           = ops.Borrow
	Borrowing        = ops.Borrowing
	Lend             = ops.Lend
	Unbound          = ops.Unbound
	Recycle          = ops.Recycle
	Share            = ops.Share
	Weigh            = ops.Weigh
	AppendBinary     = ops.AppendBinary
	AppendBinaryUpTo = ops.AppendBinaryUpTo
	DecodeBinary     = ops.DecodeBinary
	AppendJavaFloat  = ops.AppendJavaFloat
	AppendRubyFloat  = ops.AppendRubyFloat
	AppendEscaped    = ops.AppendEscaped
	CompareNumbers   = ops.CompareNumbers
	Allocated        = ops.Allocated
)

// Sieve finds the few of many fields that an event has.
type Sieve interface {
	Next(e *event.Event, from int) int
}

// NewSieve returns the sieve of the fields.
func NewSieve(fields []event.Path) Sieve { return ops.NewSieve(fields) }

// BinaryDecoder reads the events of a record one at a time.
type BinaryDecoder interface {
	Reset(record []byte) error
	More() bool
	Next(*event.Arena) (*event.Event, error)
}

// NewBinaryDecoder returns a decoder that has no record yet.
func NewBinaryDecoder() BinaryDecoder { return ops.NewBinaryDecoder() }
