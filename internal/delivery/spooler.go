package delivery

import "context"

// Spooler is an output whose Send only syncs events to a spool. What reaches the destination are
// its uploads, which the engine drives as it does Send: one attempt at a time, with the backoff of
// the output's Policy, and with their failures counted in the output's health.
type Spooler interface {
	// Uploaders returns how many attempts may run at once, which is at least 1.
	Uploaders() int
	// NextUpload waits for an upload to fall due. It returns nil when ctx ends, or after Seal if
	// none is due. An upload that is taken and never succeeds stays in the spool for the next start.
	NextUpload(ctx context.Context) Upload
	// Seal makes all that is spooled due. No Send follows it.
	Seal()
	// Hurry makes attempts, those under way too, give up sooner: the process is about to end.
	Hurry()
}

// Upload is a part of a spool that goes to the destination as one.
type Upload interface {
	// Attempt makes one attempt, and gives up by itself if that makes no progress: its error is
	// then a context.DeadlineExceeded. After nil the upload has left the spool. A Rejected error
	// says that this upload is at fault, and does not count against the destination.
	Attempt(ctx context.Context) error
	// Requeue makes the upload due again, behind the others, after an Attempt that failed. One that
	// was Rejected first rests for a while or until Seal, and after Seal is not due again.
	Requeue(cause error)
}
