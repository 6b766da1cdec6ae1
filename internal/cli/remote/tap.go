package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/sluice/sluice/internal/cli/screen"
)

const (
	// patience is how long a tap waits for a pipeline to come back, which covers a drain.
	patience   = time.Minute
	retryDelay = 200 * time.Millisecond
)

// Tap says which events to sample.
type Tap struct {
	Pipeline, Vertex, To string
	// Rate is the most events a second. Count, unless 0, ends the tap after so many.
	Rate, Count int
}

// Tap writes sampled events to out as JSON lines that cannot steer a terminal, and what happens to
// the stream to notes. It follows the vertex across reloads, until ctx ends or the count is full.
func (c *Client) Tap(ctx context.Context, t Tap, out, notes io.Writer) error {
	err := c.follow(ctx, t, out, notes)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the user has ended it
	}
	return err
}

func (c *Client) follow(ctx context.Context, t Tap, out, notes io.Writer) error {
	overview, err := c.Overview(ctx)
	if err != nil {
		return err
	}
	p, err := Pick(overview, t.Pipeline)
	if err != nil {
		return err
	}
	path := "/_sluice/tap?" + url.Values{"pipeline": {p.ID}, "vertex": {t.Vertex}, "to": {t.To}, "rate": {strconv.Itoa(t.Rate)}}.Encode()
	body, err := c.get(ctx, path)
	if err != nil {
		return err
	}
	fmt.Fprintf(notes, "sluice: tapping %s, at most %d events a second\n", screen.Safe(t.Vertex), t.Rate)
	for left, lost := t.Count, (time.Time{}); ; {
		opened := time.Now()
		n, err := copyEvents(out, body, left)
		left -= n
		if err != nil || t.Count > 0 && left == 0 || ctx.Err() != nil {
			return err
		}
		// The tap of a pipeline that has ended opens and closes at once.
		if lost.IsZero() || n > 0 || time.Since(opened) > time.Second {
			lost = time.Now()
			fmt.Fprintln(notes, "sluice: the pipeline has stopped or is reloading; reconnecting")
		}
		if body, err = c.reopen(ctx, path, p.ID, lost.Add(patience)); err != nil {
			return fmt.Errorf("the tap has ended: %w", err)
		}
	}
}

// reopen waits while the pipeline is away, but not for a process or a vertex that has gone.
func (c *Client) reopen(ctx context.Context, path, pipeline string, deadline time.Time) (io.ReadCloser, error) {
	for back := false; time.Now().Before(deadline); {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryDelay):
		}
		body, err := c.get(ctx, path)
		if r, refused := errors.AsType[*refusal](err); !refused || r.status != http.StatusNotFound || back {
			return body, err
		}
		if overview, err := c.Overview(ctx); err == nil {
			p, _ := Pick(overview, pipeline) // the error only says that it is still away
			back = p != nil
		}
	}
	return nil, errors.New("the pipeline did not come back")
}

// copyEvents reads and closes one stream, or stops after limit events if that is positive. A
// stream that breaks off is no error.
func copyEvents(out io.Writer, body io.ReadCloser, limit int) (n int, err error) {
	defer body.Close()
	var line bytes.Buffer
	for decoder := json.NewDecoder(body); limit <= 0 || n < limit; n++ {
		var sample struct{ Event json.RawMessage }
		line.Reset()
		if whole := decoder.Decode(&sample) == nil && json.Compact(&line, sample.Event) == nil; !whole {
			break
		}
		if _, err := fmt.Fprintln(out, screen.SafeJSON(line.Bytes())); err != nil {
			return n, err
		}
	}
	return n, nil
}
