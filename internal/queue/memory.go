package queue

import "context"

// MaxBatchBytes ends a batch early where the memory budget would allow more.
const MaxBatchBytes = 8 << 20

// BatchLimit returns the bytes at which Take ends a batch.
func (b *Base) BatchLimit() int {
	if b.BatchBytes > 0 {
		return b.BatchBytes
	}
	return MaxBatchBytes
}

// Reserve charges a push to the memory budget, and waits as Push does while that is spent. Once
// the pipeline is abandoned it does not wait, since what it would wait for may never end.
func (b *Base) Reserve(ctx context.Context, bytes int) error {
	if b.Memory.TryReserve(bytes) {
		return nil
	}
	b.Pressure.Waiting(1)
	defer b.Pressure.Waiting(-1)
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	if b.Working != nil {
		defer context.AfterFunc(b.Working, cancel)()
	}
	switch {
	case b.Memory.Reserve(waiting, bytes) == nil:
	case ctx.Err() != nil:
		return ErrFull
	default:
		b.Memory.Charge(bytes)
	}
	return nil
}
