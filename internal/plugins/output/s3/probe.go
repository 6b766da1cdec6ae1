package s3

import (
	"context"
	"errors"
	"net/http"
)

// Probe implements plugin.Prober. It asks for the bucket without credentials, so a denial is a good
// answer: it shows that the service is up and has the bucket.
func (o *output) Probe(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, o.client.url(*o.client.region.Load(), ""), nil)
	if err != nil {
		return err
	}
	_, _, err = exchange(o.client.http, request)
	if r, ok := errors.AsType[*refusal](err); ok && r.status != http.StatusNotFound && r.status < http.StatusInternalServerError {
		return nil
	}
	return err
}
