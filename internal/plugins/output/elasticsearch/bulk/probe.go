package bulk

import (
	"context"
	"net/http"

	"github.com/sluice/sluice/internal/wire/elastic"
)

// Probe implements plugin.Prober. It asks for the root, which a role that may only write cannot read
// and some services lack. So the only refusal that counts is that of the credentials.
func (h *host) Probe(ctx context.Context) error {
	_, err := h.call(ctx, http.MethodGet, "/", nil)
	if status := elastic.Status(err); status/100 == 4 && status != http.StatusUnauthorized {
		return nil
	}
	return err
}
