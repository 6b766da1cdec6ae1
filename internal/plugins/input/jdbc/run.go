package jdbc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/mark"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/plugin"
)

const (
	batchEvents    = 125
	batchBytes     = 1 << 20
	connectTimeout = 30 * time.Second
)

// refusedError is the pipeline's refusal of events, as opposed to the database's failure.
type refusedError struct{ error }

// Start reads the checkpoint. It does not wait for the database.
func (in *input) Start(ctx context.Context) error {
	if err := in.mark.Open(); err != nil {
		return err
	}
	return in.db.Start(ctx)
}

// Close stores the last value that was acknowledged. It is also where the failure of a query that
// runs only once is returned: from Run, that would cut the pipeline's other inputs short.
func (in *input) Close() error {
	err := errors.Join(in.mark.Close(), in.db.Close())
	failure := in.Trouble()
	in.SetTrouble(nil)
	if in.when == nil && failure != nil {
		err = errors.Join(fmt.Errorf("the query did not run to its end: %w", failure), err)
	}
	return err
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	job := func() error {
		err := in.attempt(ctx, in.ConnectionAttempts, in.ConnectionWait, func() error { return in.connect(ctx) })
		if err == nil {
			err = in.attempt(ctx, in.StatementAttempts, in.StatementWait, func() error { return in.runQuery(ctx, sink) })
		}
		if refused, ok := errors.AsType[refusedError](err); ok {
			return refused.error
		}
		if ctx.Err() == nil {
			in.SetTrouble(err)
			if err != nil {
				in.log.Error("the run failed, and sql_last_value stays as it was", "error", err)
			}
		}
		return nil
	}
	if in.when == nil {
		return job()
	}
	return in.when.Run(ctx, job)
}

func (in *input) attempt(ctx context.Context, attempts int, wait time.Duration, try func() error) error {
	for {
		err := try()
		attempts--
		if err == nil || attempts <= 0 || ctx.Err() != nil || errors.As(err, new(refusedError)) {
			return err
		}
		in.log.Warn("trying again", "error", err)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return err
		}
	}
}

func (in *input) connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if err := in.db.Query(ctx, in.db.Positional("SELECT 1"), nil, func(*event.Object) error { return nil }); err != nil {
		return fmt.Errorf("cannot connect to the database: %w", err)
	}
	return nil
}

// runQuery pushes every row. It does not wait for their acknowledgement, which a filter or an
// output may hold back until the input has ended.
func (in *input) runQuery(ctx context.Context, sink plugin.Sink) error {
	run, last := in.mark.Begin()
	values := slices.Clone(in.values)
	for _, i := range in.lastValueAt {
		values[i] = last
	}
	r := &reading{input: in, sink: sink, run: run, last: last}
	if !in.UseColumnValue {
		r.last = event.Now()
	}
	var err error
	for more := true; more; {
		before := r.rows
		err = in.db.Query(ctx, in.query, append(values, event.Int(in.PageSize), event.Int(before)), r.add)
		more = err == nil && in.Paging && r.rows-before == in.PageSize
	}
	if err = cmp.Or(r.push(), err); err != nil {
		r.last = event.Null()
	} else {
		level := map[string]slog.Level{"debug": slog.LevelDebug, "warn": slog.LevelWarn, "error": slog.LevelError, "fatal": slog.LevelError}[in.LogLevel]
		in.log.Log(ctx, level, "ran the query", "sql_last_value", last.Text(), "rows", r.rows)
	}
	in.mark.End(r.run, r.last.Detach())
	return err
}

// reading turns the rows of one run into events.
type reading struct {
	*input
	sink   plugin.Sink
	run    *mark.Run
	batch  event.Batch
	bytes  int
	rows   int64
	last   event.Value
	warned bool
}

func (r *reading) add(row *event.Object) error {
	a := &r.batch.Arena
	columns := a.Object(row.Len() + 2)
	for _, f := range row.Fields() {
		if r.Lowercase {
			f.Key = rubystr.Downcase(a, f.Key)
		}
		columns.Set(a, f.Key, r.recode(f))
	}
	r.rows++
	if r.UseColumnValue {
		r.track(columns)
	}
	var e *event.Event
	if r.Target.IsZero() {
		e = r.batch.FromObject(columns)
	} else {
		e = r.batch.New()
		if err := e.Set(r.Target, columns.Value()); err != nil {
			r.batch.Events = r.batch.Events[:len(r.batch.Events)-1]
			return err
		}
	}
	r.bytes += e.Size()
	if len(r.batch.Events) < batchEvents && r.bytes < batchBytes {
		return nil
	}
	return r.push()
}

func (r *reading) recode(f event.Field) event.Value {
	text, isText := f.Value.Str()
	c, ok := r.charsets[f.Key]
	if !ok {
		c, ok = r.charsets[""]
	}
	if !isText || !ok {
		return f.Value
	}
	text, _ = c.Decode(&r.batch.Arena, text) // what it cannot read is escaped or replaced
	return event.String(text)
}

func (r *reading) track(columns *event.Object) {
	v, found := columns.Get(r.TrackingColumn)
	if text, ok := v.Str(); ok && r.TrackingType == "timestamp" {
		if t, ok := parseTime(text, r.zone); ok {
			v = event.Time(t)
		}
	}
	switch {
	case r.checkpoint.accepts(v):
		r.last = v
	case !r.warned && (!found || !v.IsNull()):
		r.warned = true
		r.log.Warn("the tracking column is missing or of another type, so sql_last_value does not advance; see also lowercase_column_names",
			"tracking_column", r.TrackingColumn, "tracking_column_type", r.TrackingType)
	}
}

func (r *reading) push() error {
	r.bytes = 0
	if len(r.batch.Events) == 0 {
		return nil
	}
	events := r.batch.Take()
	event.Bind(events, r.checkpoint.path != "" && !r.CleanRun, r.mark.Expect(r.run))
	if err := r.sink.Push(events); err != nil {
		return refusedError{err}
	}
	return nil
}
