package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/store"
)

// tidies reports whether anything is to be done with an object once its events are safe.
func (in *input) tidies(o object) bool {
	return !o.kept && (in.Delete || in.BackupBucket != "" || in.BackupDir != "")
}

// tidy backs up and deletes an object whose events are safe. One that has been replaced since it was
// read is left alone.
func (in *input) tidy(ctx context.Context, o object) error {
	var err error
	if in.BackupBucket != "" {
		err = o.explain("backing up", in.copyToBucket(ctx, o))
	}
	if err == nil && in.BackupDir != "" {
		err = o.explain("saving", in.copyToDir(ctx, o))
	}
	if err == nil && in.Delete {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		err = o.explain("deleting", o.bucket.DeleteUnchanged(ctx, o.Stored))
		if aws.RefusalOf(err).Code == "NotFound" { // the answer to HEAD has no body to say more
			return nil
		}
	}
	if isGone(err) {
		return nil
	}
	return err
}

func (in *input) copyToBucket(ctx context.Context, o object) error {
	backups := in.bucket(in.BackupBucket)
	err := backups.Copy(ctx, in.BackupPrefix+o.Key, o.bucket, o.Stored)
	if err == nil || !isMissing(ctx, backups) {
		return err
	}
	creating, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	created := backups.Create(creating) // another object's backup may have been quicker
	if err = backups.Copy(ctx, in.BackupPrefix+o.Key, o.bucket, o.Stored); err != nil {
		return errors.Join(err, created)
	}
	return nil
}

// isMissing asks by a listing, since servers differ in how they refuse a copy to a missing bucket.
func isMissing(ctx context.Context, bucket *aws.Bucket) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, _, err := bucket.List(ctx, "", "")
	return aws.RefusalOf(err).Code == "NoSuchBucket"
}

// copyToDir saves the object under the last part of its key. If that name is taken, it adds a number
// that stands for the object.
func (in *input) copyToDir(ctx context.Context, o object) error {
	if err := os.MkdirAll(in.BackupDir, 0o700); err != nil {
		return err
	}
	d, err := in.open(ctx, o.bucket, o.Stored)
	if err != nil {
		return err
	}
	defer d.close()
	file, err := os.CreateTemp(in.BackupDir, ".sluice-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, d)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	name := path.Base(o.Key)
	if !filepath.IsLocal(name) {
		name = store.Name(name)
	}
	name = filepath.Join(in.BackupDir, name)
	in.naming.Lock()
	defer in.naming.Unlock()
	if _, err := os.Lstat(name); err == nil {
		name += fmt.Sprintf(".%016x", xxhash.Sum64String(o.bucket.Name+"/"+o.Key+o.ETag))
	}
	if err := os.Rename(file.Name(), name); err != nil {
		return err
	}
	return store.OS{}.SyncDir(in.BackupDir)
}
