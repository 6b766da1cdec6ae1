package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/parallel"
	"github.com/sluice/sluice/plugin"
)

// lister finds objects by listing a bucket.
type lister struct {
	in      *input
	bucket  *aws.Bucket
	sincedb *sincedb
	keeper  dial.Keeper
	tidying plugin.LastTrouble
	state   *plugin.Account
	// most bounds the objects that one listing keeps. If there are more, another follows at once.
	most int
}

// listedBytes is about what an object of a listing takes in memory.
const listedBytes = 300

func (in *input) newLister(env *plugin.Env) *lister {
	return &lister{
		in: in, bucket: in.bucket(in.Bucket), sincedb: newSincedb(in.Options, env), state: env.Memory(plugin.State),
		keeper: dial.Keeper{Log: env.Log, MaxWait: 30 * time.Second}, most: 50_000,
	}
}

func (l *lister) Start(context.Context) error { return l.sincedb.open() }

func (l *lister) Close() error { return l.sincedb.close() }

func (l *lister) Trouble() error {
	return errors.Join(l.keeper.Trouble(), l.tidying.Trouble(), l.sincedb.Trouble())
}

func (l *lister) Run(ctx context.Context, sink plugin.Sink) error {
	var incomplete error
	refused := dial.Readers(ctx, sink, 1, func(ctx context.Context, push func([]*event.Event) error) {
		ctx, end := context.WithCancel(ctx)
		defer end()
		l.keeper.Repeat(ctx, func() error {
			for ctx.Err() == nil {
				failed, err := l.readAll(ctx, push)
				if err != nil {
					return err
				}
				if failed == 0 {
					l.in.failure.SetTrouble(nil)
				} else if !l.in.Watch {
					incomplete = fmt.Errorf("%d of the objects could not be read: %w", failed, l.in.failure.Trouble())
				}
				if !l.in.Watch {
					end()
				}
				select {
				case <-ctx.Done():
				case <-time.After(l.in.Interval):
				}
			}
			return nil
		})
	})
	return cmp.Or(refused, incomplete)
}

// readAll reads every object that is new, oldest first, and returns how many of them failed.
func (l *lister) readAll(ctx context.Context, push func([]*event.Event) error) (int, error) {
	var failed atomic.Int64
	var after aws.Stored
	for more := true; more && ctx.Err() == nil; {
		objects, err := l.list(ctx, after)
		if err != nil {
			return 0, fmt.Errorf("listing the bucket %s: %w", l.bucket.Name, err)
		}
		l.keeper.SetTrouble(nil)
		more = len(objects) == l.most
		if more {
			after = objects[len(objects)-1]
		}
		l.state.Charge(len(objects) * listedBytes)
		parallel.Each(objects, l.in.Threads, func(o aws.Stored) {
			if ctx.Err() == nil && !l.take(ctx, o, push) {
				failed.Add(1)
			}
		})
		l.state.Release(len(objects) * listedBytes)
	}
	return int(failed.Load()), nil
}

func byAge(a, b aws.Stored) int {
	return cmp.Or(a.Modified.Compare(b.Modified), cmp.Compare(a.Key, b.Key))
}

// list goes through all the pages, and returns the oldest objects that need work and follow after.
func (l *lister) list(ctx context.Context, after aws.Stored) (objects []aws.Stored, err error) {
	oldest := func() []aws.Stored {
		slices.SortFunc(objects, byAge)
		return objects[:min(len(objects), l.most)]
	}
	l.sincedb.beginListing()
	for token, more := "", true; more; more = token != "" {
		var page []aws.Stored
		request, cancel := context.WithTimeout(ctx, patience)
		page, token, err = l.bucket.List(request, l.in.Prefix, token)
		cancel()
		if err != nil {
			return nil, err
		}
		for _, o := range page {
			if l.sincedb.listed(o) && o.Size > 0 && l.in.wants(l.bucket.Name, o.Key) && byAge(after, o) < 0 {
				objects = append(objects, o)
			}
		}
		if len(objects) > 2*l.most {
			objects = oldest()
		}
	}
	l.sincedb.endListing()
	return oldest(), nil
}

// take reads one object, unless it has only to be tidied. It reports false if the object failed.
func (l *lister) take(ctx context.Context, listed aws.Stored, push func([]*event.Event) error) bool {
	receipt := l.in.sequels.begin(ctx, push)
	if receipt == nil {
		return true
	}
	id := identify(listed)
	o := object{Stored: listed, bucket: l.bucket}
	var err error
	if l.sincedb.claim(id) == unread {
		o, err = l.in.read(ctx, l.bucket, listed, receipt.push)
	}
	receipt.sequel = func(ctx context.Context, err error) bool {
		defer l.sincedb.release(id)
		if err == nil {
			l.conclude(ctx, id, o)
		}
		return true // the next listing finds what is left to do
	}
	defer receipt.Close(err)
	switch {
	case err == nil || ctx.Err() != nil:
	case isGone(err):
		l.in.lose(err)
	case aws.RefusalOf(err).Code == "InvalidObjectState":
		l.in.log.Debug("an object is archived, and will be read if it is restored", "key", o.Key)
	default:
		l.in.fail(err)
		return false
	}
	return true
}

// conclude notes that an object's events are safe, so that they are not repeated if tidying fails.
func (l *lister) conclude(ctx context.Context, id uint64, o object) {
	if l.in.tidies(o) {
		l.sincedb.advance(id, safe)
		err := l.in.tidy(ctx, o)
		l.tidying.SetTrouble(err)
		if err != nil {
			l.in.notices.Warn(l.in.log, "an object's events are safe, but it will have to be backed up or deleted later", "error", err)
			return
		}
	}
	l.sincedb.advance(id, done)
}
