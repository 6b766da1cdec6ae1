package kafka

import "context"

// Probe implements plugin.Prober. It logs in to a broker.
func (o *output) Probe(ctx context.Context) error {
	_, err := await(ctx, func() (struct{}, error) { return struct{}{}, o.client.Ping(ctx) })
	return err
}
