package load

import (
	"context"
	"errors"
	"slices"
)

// Sequence is components that start in order and close in reverse, such as a plugin's codecs and
// then the plugin itself.
type Sequence []Abilities

// Start implements plugin.Starter. After an error nothing is left open.
func (s Sequence) Start(ctx context.Context) error {
	for i, a := range s {
		if a.Starter == nil {
			continue
		}
		if err := a.Starter.Start(ctx); err != nil {
			return errors.Join(err, s[:i].Close())
		}
	}
	return nil
}

// Close implements io.Closer.
func (s Sequence) Close() (err error) {
	for _, a := range slices.Backward(s) {
		if a.Closer != nil {
			err = errors.Join(err, a.Closer.Close())
		}
	}
	return err
}
