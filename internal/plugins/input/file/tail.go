package file

import (
	"cmp"
	_ "embed"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
)

// TailOptions are the options of the tail input.
type TailOptions struct {
	Path        []string `opt:"path,required" help:"The files to read, which may hold *, ? and [a-z]. A relative path starts from the working folder."`
	ExcludePath []string `opt:"exclude_path" help:"Patterns of whole paths to leave out, in which * also matches a slash."`
	DB          string   `opt:"db" help:"Fluent Bit's database to take up from; checkpoints are kept beside it. Without it there are none."`

	FromHead        bool          `opt:"read_from_head" default:"false" help:"Read the files that exist at the very first start from their beginning."`
	NewFromHead     bool          `opt:"read_newly_discovered_files_from_head" default:"true" help:"Read the files that appear later from their beginning."`
	IgnoreOlder     time.Duration `opt:"ignore_older" min:"0" help:"A file that was last changed longer ago than this when it is found is passed over, but for what is added later."`
	CloseOlder      time.Duration `opt:"close_older,advanced" default:"1 hour" min:"0" help:"A file that has not changed for this long is closed until it does."`
	RefreshInterval time.Duration `opt:"refresh_interval" default:"60" min:"0" help:"How often the paths are searched for new files."`
	RotateWait      time.Duration `opt:"rotate_wait" default:"5" min:"0" help:"How long a rotated or deleted file must be quiet to count as finished."`
	ExitOnEOF       bool          `opt:"exit_on_eof" default:"false" help:"End once all files have been read to their ends."`

	Tag       string `opt:"tag" default:"tail" help:"The records' tag. A * stands for the file's path, with dots for slashes."`
	TagRegex  string `opt:"tag_regex" help:"A pattern for the path, whose named groups fill each <name> in the tag. A file that does not match is left out."`
	Key       string `opt:"key" default:"log" help:"The field for a line that is not parsed."`
	PathKey   string `opt:"path_key" help:"The field for the file's path."`
	OffsetKey string `opt:"offset_key" help:"The field for the line's offset."`

	Charset   string      `opt:"charset" default:"UTF-8" help:"The encoding of the files. A byte order mark overrides it."`
	SkipEmpty bool        `opt:"skip_empty_lines" default:"false" help:"Leave empty lines out."`
	LongLines string      `opt:"long_lines" default:"keep" enum:"keep,skip,cut" help:"What becomes of a line of more than max_line_bytes."`
	MaxLine   plugin.Size `opt:"max_line_bytes" default:"32 KiB" help:"The longest line that long_lines leaves alone."`

	Parser           event.Value   `opt:"parser" help:"The parser that makes fields of a line."`
	MultilineParsers []event.Value `opt:"multiline_parsers" help:"The parsers that join lines, as in the filter join_lines. They take the place of the other parsers."`
	MultilineLimit   plugin.Size   `opt:"multiline_max_bytes,advanced" default:"2 MiB" help:"The most that rules join. The lines beyond it make a further record."`
	DockerMode       bool          `opt:"docker_mode" default:"false" help:"Join the pieces of Docker's lines before they go to parser."`
	FirstLine        event.Value   `opt:"first_line_parser" help:"The parser that fits the first line of each record. The lines after it are added to its last field or, with docker_mode, to log."`
	LineParsers      []event.Value `opt:"line_parsers" help:"Parsers that make further fields of the lines after the first."`
	FlushTimeout     time.Duration `opt:"flush_timeout" default:"4" min:"0" help:"How long docker_mode and first_line_parser wait for the next line."`
}

// tailLook is the time between the tail input's looks.
const tailLook = 250 * time.Millisecond

//go:embed tail.md
var tailDoc string

// TailSpec describes the input that reads files as Fluent Bit does.
func TailSpec() plugin.Spec { return plugin.DefineInput("tail", tailDoc, newTail) }

func newTail(t TailOptions, env *plugin.Env) (plugin.Input, error) {
	o := Options{
		Path: t.Path, Mode: "tail", StartPosition: "end", SincedbPath: cmp.Or(t.DB, os.DevNull), SincedbWrite: time.Second,
		StatInterval: tailLook, DiscoverInterval: int(t.RefreshInterval / tailLook), IgnoreOlder: t.IgnoreOlder, CloseOlder: t.CloseOlder,
		MaxOpenFiles: defaultOpenFiles, ChunkSize: 128 << 10, ChunkCount: math.MaxInt64,
	}
	if t.FromHead {
		o.StartPosition = "beginning"
	}
	in := &input{
		Options: o, env: env, globs: tailGlobs(t, env), place: newPlace(o, env), cleanAfter: 14 * 24 * time.Hour,
		finishTime: t.RotateWait, newAtEnd: !t.FromHead && !t.NewFromHead, unpacks: true, endsAtEOF: t.ExitOnEOF,
	}
	found, ok := charset.Find(t.Charset)
	if !ok {
		env.Errorf(plugin.CodeInvalidOption, env.At("charset"), "Sluice has no charset named %q", t.Charset).Hintf("use Ruby's name, such as Shift_JIS")
	}
	in.records = newRecords(t, found, env)
	in.format = &format{charset: found, delimiter: "\n", limit: env.Limits.EventBytes, frames: framing.Raw(env, found, "\n"), gather: in.records.gather}
	in.globs.rejects = in.records.rejects
	in.place.foreign = func() ([]*record, bool, error) { return readTailDB(t.DB, in.globs, env.Log) }
	in.prepare()
	return in, nil
}

// tailGlobs reads the paths as a shell does, where braces are text and ** is the same as *.
func tailGlobs(t TailOptions, env *plugin.Env) (g globs) {
	plain := strings.NewReplacer("**", "*", "{", "[{]", "}", "[}]")
	for _, path := range t.Path {
		pattern := plain.Replace(path)
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
			pattern = home + pattern[1:]
		}
		if !doublestar.ValidatePathPattern(pattern) {
			env.Errorf(plugin.CodeInvalidOption, env.Within("path", path), "the path %q has a [ that is not closed", path).
				Hintf("put a backslash before one that is part of the name")
		}
		g.paths = append(g.paths, filepath.Clean(pattern))
	}
	return g
}
