// Package file is the output that writes events to files.
package file

import (
	"context"
	_ "embed"
	"errors"
	"io/fs"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Path            event.Template `opt:"path,required" help:"The file to write. It may be a template, except for its first folder."`
	Codec           plugin.Codec   `opt:"codec" default:"json_lines" help:"How each event is written."`
	Gzip            bool           `opt:"gzip" default:"false" help:"Compress what is written."`
	Sync            bool           `opt:"sync" default:"false" help:"Count events as delivered only once they are synced to the disk, so that they survive a power loss."`
	WriteBehavior   string         `opt:"write_behavior" default:"append" enum:"append,overwrite" help:"With overwrite, a file holds only its latest event."`
	CreateIfDeleted bool           `opt:"create_if_deleted" default:"true" help:"Create a file that does not exist. Otherwise its events go to filename_failure."`
	FilenameFailure string         `opt:"filename_failure" default:"_filepath_failures" help:"The file, in the fixed folder of path, for events whose own path cannot be used."`
	DirMode         string         `opt:"dir_mode" type:"integer" default:"-1" help:"The permissions of new folders, such as 0750; -1 leaves them to the umask."`
	FileMode        string         `opt:"file_mode" type:"integer" default:"-1" help:"The permissions of new files before the umask, such as 0640; -1 is 0666."`
	StaleInterval   time.Duration  `opt:"stale_cleanup_interval,advanced" default:"10" min:"0" help:"How often files that have not been written since the last time are closed."`
	MaxOpenFiles    int            `opt:"max_open_files,advanced" default:"256" min:"1" help:"How many files stay open. The one written longest ago is closed to make room."`
	FlushInterval   struct{}       `opt:"flush_interval" ignored:"every batch is written at once"`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("file", doc, newOutput).With(plugin.Forgets) }

type output struct {
	Options
	paths paths
	// name appends the path of an event's file.
	name     func(dst []byte, e *event.Event) ([]byte, error)
	heading  sync.Mutex
	files    *files
	log      *slog.Logger
	diverted notice.Limiter
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) { return build(o, env), nil }

func build(o Options, env *plugin.Env) *output {
	env.Sets()
	p, err := newPaths(o.Path, o.FilenameFailure)
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("path"), "%v", err).Hintf("write a path such as /var/log/out/%%{type}.log")
	}
	return &output{Options: o, paths: p, name: o.Path.Append, log: env.Log, files: newFiles(settings{
		gzip: o.Gzip, sync: o.Sync, overwrite: o.WriteBehavior == "overwrite", maxOpen: o.MaxOpenFiles,
		dirMode: readMode(env, "dir_mode", o.DirMode), fileMode: readMode(env, "file_mode", o.FileMode),
		stdout: env.Stdout, log: env.Log,
	})}
}

// readMode reads permissions as Ruby reads an integer: in octal if it starts with 0. It returns
// nil for -1.
func readMode(env *plugin.Env, option, text string) *fs.FileMode {
	if entry := graph.Find(load.SiteOf(env).Vertex.Options, option); entry != nil && entry.Value.Kind == graph.Number {
		text = entry.Value.Text // with its leading 0
	}
	n, err := strconv.ParseInt(text, 0, 32)
	if err != nil || n < -1 || n > 0o7777 {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s takes permissions, not %q", option, text).Hintf("write them in octal, such as 0640")
		return nil
	}
	if n == -1 {
		return nil
	}
	if n > 0o777 && len(text) == len("644") && !strings.ContainsAny(text, "89") {
		env.Warnf(plugin.CodeSuspicious, env.At(option), "%s is read as decimal, which is %#o", text, n).Hintf("write 0%s", text)
	}
	mode := fs.FileMode(n) & fs.ModePerm
	for i, special := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if n&(0o1000<<i) != 0 {
			mode |= special
		}
	}
	return &mode
}

// Policy sets no deadline: a FIFO's reader may be slow, and a retry would write twice.
func (*output) Policy() plugin.Policy {
	return plugin.Policy{Local: true, Timeout: -1, MaxBackoff: 2 * time.Second}
}

func (o *output) Start(ctx context.Context) error {
	if o.Gzip && o.paths.fixed != "" {
		o.files.repair(ctx, o.paths.fixed)
	}
	o.files.startSweeping(o.StaleInterval)
	return nil
}

func (o *output) Close() error { return o.files.close() }

// part is the events of one batch that go to one file.
type part struct {
	path  string
	first *event.Event
	*stream.Buffer
}

func (o *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	for _, p := range o.encode(events, r) {
		if err := o.writeHeading(ctx, p); err != nil {
			p.Fail(r, 0, err)
		} else if n, err := o.write(ctx, p); err != nil {
			p.Fail(r, n, err)
		}
		p.Release()
	}
	return nil
}

func (o *output) encode(events []*event.Event, r *plugin.Results) []part {
	if o.paths.fixed != "" && len(events) > 0 {
		return []part{{o.paths.fixed, events[0], stream.Encode(o.Codec, events, r)}}
	}
	var parts []part
	var text []byte
	byText, byPath := map[string]*stream.Buffer{}, map[string]*stream.Buffer{}
	for i, e := range events {
		var err error
		if text, err = o.name(text[:0], e); err != nil {
			r.Set(i, plugin.Rejected(err))
			continue
		}
		b := byText[string(text)]
		if b == nil {
			path, err := o.paths.resolve(string(text))
			if err != nil {
				path = o.divert(string(text), err)
			}
			b = byPath[path]
			if b == nil {
				b = stream.NewBuffer()
				byPath[path], parts = b, append(parts, part{path, e, b})
			}
			byText[string(text)] = b
		}
		b.Add(o.Codec, e, i, r)
	}
	return parts
}

// divert says why path cannot be used, and returns the path to use instead.
func (o *output) divert(path string, why error) string {
	o.diverted.Warn(o.log, "writing events to filename_failure, since their path cannot be used",
		"path", notice.Excerpt(path), "reason", why, "file", o.paths.failure)
	return o.paths.failure
}

func (o *output) write(ctx context.Context, p part) (int, error) {
	if len(p.Bytes) == 0 {
		return 0, nil
	}
	if o.files.overwrite {
		p.Replace(p.Last())
	}
	if o.Gzip {
		if err := compress(p.Buffer); err != nil {
			return 0, err
		}
	}
	n, err := o.files.write(ctx, p.path, p.Buffer, o.CreateIfDeleted || p.path == o.paths.failure)
	if errors.Is(err, errAbsent) || o.paths.fixed == "" && isBadName(err) {
		return o.files.write(ctx, o.divert(p.path, err), p.Buffer, true)
	}
	return n, err
}
