// Package file has the inputs that read and follow files: file, and Fluent Bit's tail.
//
// One goroutine, the watcher, finds files, reads them and follows their rotation. The book holds a
// record of each, whose offset only acknowledgements move, and saves the records on a goroutine of
// its own. A file is known by its device and inode together with checksums of what has been read
// of it, never by its name.
package file

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Path          []string     `opt:"path,required" help:"The files to read: absolute paths, which may hold *, **, ?, [a-z] and {a,b}."`
	Exclude       []string     `opt:"exclude" help:"Patterns of file names, without their folder, to leave out."`
	Mode          string       `opt:"mode" default:"tail" enum:"tail,read" help:"tail follows files as they grow. read reads each to its end, unpacking it if need be, and once it is no longer written carries out file_completed_action."`
	StartPosition string       `opt:"start_position" default:"end" enum:"beginning,end" help:"Where tail mode starts in the files that exist at the very first start."`
	Codec         plugin.Codec `opt:"codec" default:"plain" help:"How each line becomes events."`
	Delimiter     string       `opt:"delimiter" default:"\n" help:"The text that ends a line. With the default, a newline, a carriage return before it is dropped too."`
	JoinOptions

	SincedbPath  string        `opt:"sincedb_path" help:"A Logstash sincedb to take up from; checkpoints are kept beside it. The null device means no checkpoints. By default they are under path.data."`
	SincedbWrite time.Duration `opt:"sincedb_write_interval,advanced" default:"15" min:"0" help:"The longest wait before a checkpoint is synced to the disk; never more than a second. It is written at once."`
	CleanAfter   string        `opt:"sincedb_clean_after,advanced" type:"duration" default:"14 days" help:"How long the checkpoint of a file that has left the paths is kept. A bare number is days."`

	StatInterval     time.Duration `opt:"stat_interval" default:"1" min:"0" help:"How often files are checked for changes."`
	DiscoverInterval int           `opt:"discover_interval" default:"15" min:"0" help:"How often the paths are searched for new files, as a multiple of stat_interval."`
	IgnoreOlder      time.Duration `opt:"ignore_older" min:"0" help:"A file that was last changed longer ago than this when it is found is passed over, but for what is added later."`
	CloseOlder       time.Duration `opt:"close_older" default:"1 hour" min:"0" help:"A file that has not changed for this long is closed until it does."`
	MaxOpenFiles     int           `opt:"max_open_files" default:"4095" help:"The most files that are open at once, and at most half of the process's limit. Further files take turns."`

	CompletedAction string `opt:"file_completed_action" default:"delete" enum:"delete,log,log_and_delete" help:"What read mode does with a file once all its events are safe."`
	CompletedLog    string `opt:"file_completed_log_path" help:"The file to which the action log appends each path."`
	ExitAfterRead   bool   `opt:"exit_after_read" default:"false" help:"In read mode, end once the files that exist at the start are complete."`
	CheckArchive    bool   `opt:"check_archive_validity" default:"false" help:"In read mode, read nothing of a compressed file unless all of it is intact."`

	ChunkSize     int    `opt:"file_chunk_size,advanced" default:"65536" min:"1" help:"The bytes of one read; at most 4 MiB are used."`
	ChunkCount    int64  `opt:"file_chunk_count,advanced" default:"4611686018427387903" min:"1" help:"The reads of one file before the next has its turn."`
	SortBy        string `opt:"file_sort_by,advanced" default:"last_modified" enum:"last_modified,path" help:"The order in which files with something to read take their turns."`
	SortDirection string `opt:"file_sort_direction,advanced" default:"asc" enum:"asc,desc" help:"The direction of that order."`
}

func (o Options) tails() bool { return o.Mode == "tail" }

func (o Options) keepsCheckpoints() bool {
	return o.SincedbPath != os.DevNull && o.SincedbPath != "/dev/null" && !strings.EqualFold(o.SincedbPath, "nul")
}

const defaultOpenFiles = 4095

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("file", doc, newInput) }

type input struct {
	Options
	env        *plugin.Env
	globs      globs
	format     *format
	place      place
	cleanAfter time.Duration
	troubles   troubles
	account    *budget.Account
	// vanished counts the files that were lost with unread bytes.
	vanished atomic.Int64
	watcher  *watcher // from Start on

	// finishTime is how long a rotated file must be quiet to count as finished.
	finishTime time.Duration
	// The rest is for the tail input. newAtEnd passes over what a file holds when it is found later,
	// unpacks reads the packed files that the paths match, and endsAtEOF ends when nothing is left to read.
	records                      *records
	newAtEnd, unpacks, endsAtEOF bool
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	o.StatInterval, o.ChunkSize = max(o.StatInterval, time.Millisecond), min(o.ChunkSize, 4<<20)
	if o.MaxOpenFiles <= 0 {
		o.MaxOpenFiles = defaultOpenFiles
	}
	in := &input{Options: o, env: env, globs: newGlobs(o, env), format: newFormat(o, env), place: newPlace(o, env)}
	in.finishTime = finishLooks * o.StatInterval
	in.prepare()
	var err error
	if in.cleanAfter, err = load.ParseDuration(o.CleanAfter, 24*time.Hour); err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("sincedb_clean_after"), "sincedb_clean_after takes %v", err)
	}
	if info, err := os.Stat(o.SincedbPath); err == nil && info.IsDir() {
		env.Errorf(plugin.CodeInvalidOption, env.At("sincedb_path"), "sincedb_path names a folder").
			Hintf("name a file, such as %s", filepath.Join(o.SincedbPath, "sincedb"))
	}
	if o.Delimiter == "" {
		env.Errorf(plugin.CodeInvalidOption, env.At("delimiter"), "an input cannot split at an empty delimiter").Hintf("leave the option out to split at newlines")
	}
	if o.ExitAfterRead && o.tails() {
		env.Errorf(plugin.CodeInvalidOption, env.At("exit_after_read"), "exit_after_read works only in read mode").
			Hintf(`set mode to "read", which deletes each file unless file_completed_action says otherwise`)
	}
	if o.CompletedAction != "delete" && o.CompletedLog == "" {
		env.Errorf(plugin.CodeMissingOption, env.At("file_completed_action"), "this action needs file_completed_log_path")
	}
	return in, nil
}

func (in *input) prepare() {
	in.troubles.log, in.account = in.env.Log, in.env.Memory(plugin.Reading)
	load.SiteOf(in.env).Hooks.Decoder = in.sampleDecoder
}

// Start opens the checkpoints and takes a first look, so that what is written from then on is read.
func (in *input) Start(context.Context) error {
	if !in.tails() && in.CompletedAction != "delete" {
		if err := appendTo(in.CompletedLog, ""); err != nil {
			return fmt.Errorf("file_completed_log_path: %w", err)
		}
	}
	b := newBook(&in.troubles, min(in.SincedbWrite, time.Second))
	if in.keepsCheckpoints() {
		if err := in.place.open(store.OS{}, b, in.env.Log); err != nil {
			return fmt.Errorf("the file input's checkpoints: %w", err)
		}
	}
	in.watcher = newWatcher(in, b)
	in.watcher.look(time.Now())
	b.start()
	return nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error { return in.watcher.run(ctx, sink) }

func (in *input) Trouble() error { return in.troubles.first() }

// Drops implements plugin.Dropping.
func (in *input) Drops() map[string]int64 {
	drops := map[string]int64{"vanished": in.vanished.Load()}
	if in.records != nil {
		drops["long_line"], drops["too_old"] = in.records.longLines.Load(), in.records.oldRecords.Load()
	}
	return drops
}

// Close completes the files whose last events ended after Run, and saves the last checkpoint.
func (in *input) Close() error {
	w := in.watcher
	if w == nil {
		return nil
	}
	in.watcher = nil
	w.completeSettled(time.Now())
	for f := range w.files {
		w.close(f)
	}
	w.alarms.close()
	w.account.Release(w.held)
	return w.book.close()
}
