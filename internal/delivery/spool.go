package delivery

import (
	"context"

	"github.com/sluice/sluice/plugin"
)

// Uploading is an output that spools, or that has shards of which some may.
type Uploading interface {
	// Uploads returns its own, or those of all its shards, for its Sender to start and finish.
	Uploads() []*Uploads
}

// UploadsOf returns the uploads of an output, which most have none of.
func UploadsOf(o plugin.Output) []*Uploads {
	if uploading, ok := o.(Uploading); ok {
		return uploading.Uploads()
	}
	return nil
}

// Spool is the store of an output whose Send only syncs events to it. What reaches the destination
// are its uploads, which the engine drives as it does Send: one attempt at a time, with the backoff
// of the output's Policy, and with their failures counted in the output's health.
type Spool struct {
	// Uploaders is how many attempts may run at once, which is at least 1.
	Uploaders int
	// Next waits for an upload to fall due. It returns nil when ctx ends, or after Seal if none is
	// due. An upload that is taken and never succeeds stays in the spool for the next start.
	Next func(ctx context.Context) *Upload
	// Seal makes all that is spooled due. No Send follows it.
	Seal func()
	// Hurry makes attempts, those under way too, give up sooner: the process is about to end.
	Hurry func()
}

// Upload is a part of a spool that goes to the destination as one.
type Upload struct {
	// Attempt makes one attempt, and gives up by itself if that makes no progress: its error is
	// then a context.DeadlineExceeded. After nil the upload has left the spool. A Rejected error
	// says that this upload is at fault, and does not count against the destination.
	Attempt func(ctx context.Context) error
	// Requeue makes the upload due again, behind the others, after an Attempt that failed. One that
	// was Rejected first rests for a while or until Seal, and after Seal is not due again.
	Requeue func(cause error)
}
