package s3

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/net/aws"
)

const (
	// patience is how long the server may stay silent.
	patience = time.Minute
	// openAttempts is how often an object is asked for before the next one has its turn.
	openAttempts = 4
	// The wait between two attempts doubles from firstWait to longestWait.
	firstWait   = 50 * time.Millisecond
	longestWait = 30 * time.Second
)

// download is the content of an object. When its connection breaks, as it does if the pipeline holds
// the input back for long, it goes on from the same byte of the same content.
type download struct {
	*aws.Content // as the first reply described it
	ctx          context.Context
	bucket       *aws.Bucket
	in           *input

	body   io.ReadCloser // nil between two requests
	hangUp context.CancelFunc
	offset int64
	// err is why the download has failed for good.
	err error
}

// isGone reports whether the object has been deleted or replaced. A 404 alone does not say so, since a
// proxy or a wrong endpoint gives one too.
func isGone(err error) bool {
	refusal := aws.RefusalOf(err)
	return refusal.Code == "NoSuchKey" || refusal.Code == "NoSuchVersion" || refusal.Status == http.StatusPreconditionFailed
}

// isFinal reports whether asking again at once is of no use.
func isFinal(err error) bool {
	status := aws.RefusalOf(err).Status
	return status == http.StatusForbidden || status == http.StatusNotFound || status == http.StatusPreconditionFailed
}

func newRetry() backoff.Retry {
	return backoff.Retry{First: firstWait, Most: longestWait}
}

// open starts a download, which the caller closes.
func (in *input) open(ctx context.Context, bucket *aws.Bucket, o aws.Stored) (d *download, err error) {
	d = &download{ctx: ctx, bucket: bucket, in: in}
	retry := newRetry()
	for attempt := 1; ; attempt++ {
		d.Content, err = d.request(o)
		if err == nil || isFinal(err) || attempt == openAttempts || !retry.Wait(ctx.Done()) {
			return d, err
		}
	}
}

var errSilent = errors.New("the server has stayed silent for a minute")

func (d *download) request(o aws.Stored) (*aws.Content, error) {
	ctx, hangUp := context.WithCancel(d.ctx)
	silence := time.AfterFunc(patience, hangUp)
	content, err := d.bucket.Get(ctx, o, d.offset)
	if !silence.Stop() && err != nil {
		err = errSilent
	}
	if err != nil {
		hangUp()
		return nil, err
	}
	d.body = content.Body
	d.hangUp = hangUp
	return content, nil
}

func (d *download) Read(p []byte) (int, error) {
	if d.offset > 0 && d.offset == d.Size {
		return 0, io.EOF
	}
	retry := newRetry()
	for attempt := 1; d.err == nil; attempt++ {
		n, err := d.readOnce(p)
		switch {
		case err == nil || errors.Is(err, io.EOF) && d.body != nil:
			return n, err
		case isFinal(err):
			d.err = err
		case !retry.Wait(d.ctx.Done()):
			d.err = d.ctx.Err()
		case attempt == openAttempts: // a single break is usual after a long wait
			d.in.log.Warn("a download cannot go on; trying again", "key", d.Key, "error", err)
			d.in.stall.SetTrouble(object{Stored: d.Stored, bucket: d.bucket}.explain("downloading", err))
			defer d.in.stall.SetTrouble(nil)
		}
	}
	return 0, d.err
}

// readOnce makes a new request if the last has failed. It returns data or an error, but not both.
func (d *download) readOnce(p []byte) (int, error) {
	if d.body == nil {
		if _, err := d.request(d.Stored); err != nil {
			return 0, err
		}
	}
	silence := time.AfterFunc(patience, d.hangUp)
	n, err := d.body.Read(p)
	silence.Stop()
	d.offset += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		d.close()
	}
	if n > 0 {
		return n, nil
	}
	return 0, err
}

func (d *download) close() {
	if d.body != nil {
		_ = d.body.Close() // it was only read
		d.hangUp()
		d.body = nil
	}
}
