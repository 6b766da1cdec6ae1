package joda

import (
	"time"
)

// Location returns the rules that the zone follows.
func (z *Zone) Location() *time.Location {
	if z.location == nil {
		return time.FixedZone("", int(z.offset/1000))
	}
	return z.location
}
