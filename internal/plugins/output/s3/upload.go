package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/plugin"
)

// An upload is given up after this long without progress, or in a hurry after finalStall.
const stall, finalStall = 30 * time.Second, 10 * time.Second

var errStalled = fmt.Errorf("the upload makes no progress: %w", context.DeadlineExceeded)

// Policy implements plugin.Policied.
func (o *output) Policy() plugin.Policy {
	return plugin.Policy{FirstBackoff: max(o.RetryDelay, 10*time.Millisecond)}
}

// Uploads implements delivery.Uploading.
func (o *output) Uploads() []*delivery.Uploads { return []*delivery.Uploads{o.uploads} }

func (o *output) newUploads() *delivery.Uploads {
	return delivery.NewUploads(o, delivery.Spool{Uploaders: o.UploadWorkers, Next: o.nextUpload, Seal: o.spool.finish, Hurry: o.hurry}, o.log)
}

func (o *output) nextUpload(ctx context.Context) *delivery.Upload {
	next := o.spool.next(ctx)
	if next == nil {
		return nil
	}
	u := &upload{o, next}
	return &delivery.Upload{Attempt: u.attempt, Requeue: func(cause error) { o.spool.settle(next, cause) }}
}

// upload is an object on its way out of the spool.
type upload struct {
	*output
	object *object
}

func (u *upload) attempt(ctx context.Context) error {
	err := u.move(ctx, u.object)
	if err == nil {
		u.spool.settle(u.object, nil)
	}
	return err
}

// move uploads the object, and removes its file if that works.
func (u *upload) move(ctx context.Context, o *object) error {
	file, err := u.spool.fs.Open(o.path)
	if errors.Is(err, fs.ErrNotExist) {
		if o.size > 0 {
			u.log.Error("a file was deleted from the spool before its upload", "file", o.path)
		}
		return nil
	} else if errors.Is(err, fs.ErrPermission) {
		return plugin.Rejected(err)
	} else if err != nil { // such as a lack of descriptors, which passes
		return err
	}
	b, err := readBody(file, o)
	if errors.Is(err, errLaterFormat) {
		err = plugin.Rejected(err)
	} else if err != nil {
		err = fmt.Errorf("reading %s: %w", o.path, err)
	} else if b.size > 0 {
		if err = u.put(ctx, b); u.objectAtFault(ctx, err) {
			err = plugin.Rejected(fmt.Errorf("%s: %w", o.path, err))
		}
	}
	file.Close()
	if err != nil {
		return err
	}
	if b.damaged > 0 {
		u.log.Error("part of a spool file was damaged; the rest is uploaded, and the file is kept", "file", o.path+".damaged", "bytes", b.damaged)
		return u.spool.fs.Rename(o.path, o.path+".damaged")
	}
	return u.spool.fs.Remove(o.path)
}

// objectAtFault reports whether the bucket refused an upload and would take others. A status such as
// 403 can mean either, so the test object decides, if the operator allows one.
func (u *upload) objectAtFault(ctx context.Context, err error) bool {
	r, answered := errors.AsType[*aws.Refusal](err)
	switch {
	case !answered || r.Status/100 != 4 || r.Status == http.StatusRequestTimeout || r.Status == http.StatusTooManyRequests || r.Code == "RequestTimeout":
		return false
	case r.Status == http.StatusRequestEntityTooLarge || r.Status == http.StatusRequestURITooLong || slices.Contains(objectFaults, r.Code):
		return true
	case !u.Validate || !u.object.refused: // one refusal may have been of a token that is renewed by now
		u.object.refused = true
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, finalStall)
	defer cancel()
	return u.validate(ctx) == nil
}

// objectFaults are the codes, of S3 and of MinIO, that are about an object's key or size.
var objectFaults = []string{"EntityTooLarge", "InvalidURI", "KeyTooLongError", "XMinioInvalidObjectName", "XMinioObjectExistsAsDirectory", "XMinioParentIsObject"}

func (u *upload) put(ctx context.Context, b *body) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stall, func() { cancel(errStalled) })
	defer watchdog.Stop()
	progress := func() {
		if u.hurried.Err() != nil {
			watchdog.Reset(finalStall)
		} else {
			watchdog.Reset(stall)
		}
	}
	defer context.AfterFunc(u.hurried, progress)()
	err := u.store(ctx, b, progress)
	if err != nil && errors.Is(context.Cause(ctx), errStalled) {
		err = errStalled
	}
	if err != nil {
		return fmt.Errorf("uploading %s: %w", b.key, err)
	}
	return nil
}
