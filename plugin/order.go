package plugin

import "context"

type orderKey struct{}

// WithOrder returns the context for attempts whose events must, or need not, arrive in order.
// Order belongs to the queues above an output, and this way it reaches the output's shards too.
func WithOrder(ctx context.Context, ordered bool) context.Context {
	return context.WithValue(ctx, orderKey{}, ordered)
}

// KeepsOrder reports whether the events given to Send with ctx must arrive in their order.
func KeepsOrder(ctx context.Context) bool { return ctx.Value(orderKey{}) == true }
