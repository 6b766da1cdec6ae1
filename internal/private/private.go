// Package private holds what the public packages share with the engine, and not with their users.
package private

import (
	"errors"
	"fmt"
)

// Key opens the Private functions of the public packages. Nothing outside this module can name it.
type Key struct{ _ struct{} }

// BinaryVersion is the first byte of a record of events.
const BinaryVersion = 1

// ErrBinaryVersion says that a record is of a version that this release does not read.
var ErrBinaryVersion = errors.New("the events are stored in an unknown format, perhaps by a later release")

// Tally counts what one run of a filter did.
type Tally struct {
	Matched, Failed, Dropped int
	// Err is the last failure's cause, if any gave one.
	Err error
}

// Guard calls a plugin, and turns a panic into an error.
func Guard(call func() error) (panicked bool, err error) {
	defer func() {
		if r := recover(); r != nil {
			panicked, err = true, fmt.Errorf("bug in the plugin: %v", r)
		}
	}()
	return false, call()
}
