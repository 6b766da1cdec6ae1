// Package journald is the input that reads systemd's journal files. It reads their documented format
// itself, since systemd's library needs cgo and the image has no journalctl.
package journald

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cache"
	"github.com/sluice/sluice/internal/delivery/mark"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Path             []string   `opt:"path" default:"/var/log/journal,/run/log/journal" help:"The folders with the journal files, which may be in a folder named for the machine."`
	Matches          []string   `opt:"matches" help:"Takes only the entries with these fields, each written as NAME=value."`
	MatchMode        string     `opt:"match_mode" default:"fields" enum:"fields,any,all" help:"Whether an entry needs one of the values of each field that is named, as in journalctl, any one match, or all."`
	StartPosition    string     `opt:"start_position" default:"beginning" enum:"beginning,end" help:"Where to start when there is no cursor yet."`
	Target           event.Path `opt:"target" default:"journald" help:"The field that gets the entry's fields, apart from MESSAGE."`
	Lowercase        bool       `opt:"lowercase" help:"Whether the names of fields are put in lower case."`
	StripUnderscores bool       `opt:"strip_underscores" help:"Whether a name loses its first underscore. A field that systemd vouches for then looks like one that any program may set."`
	MaxFields        int        `opt:"max_fields,advanced" default:"8000" min:"1" help:"The most fields that are taken of one entry."`
	SaveCursor       bool       `opt:"save_cursor,advanced" default:"true" help:"Whether to remember what was acknowledged, and go on from there after a restart."`
	CursorPath       string     `opt:"cursor_path,advanced" help:"The file that remembers it; by default one below path.data."`
	FluentBitDB      string     `opt:"fluent_bit_db,advanced" help:"The database of Fluent Bit's systemd input, whose place is taken when there is no cursor yet."`
	RecordTag        string     `opt:"record_tag,advanced" help:"Makes Fluent Bit records with this tag, in which * stands for the unit. All the fields are then at the top level."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("journald", doc, newInput) }

const (
	pollEvery = 250 * time.Millisecond
	// A push ends at whichever of these comes first.
	pushEntries = 1000
	pushBytes   = 1 << 20
	// sharedFields is enough for the units, commands and processes that are active at one time.
	sharedFields = 4096
)

type input struct {
	Options
	plugin.LastTrouble
	matches   []field
	journal   *journal
	mark      *mark.Mark
	unpacker  unpacker
	allowance *cache.Allowance
	shared    *cache.Cache[fieldPlace, field]
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	if o.Target.IsZero() {
		return nil, errors.New("target must name a field")
	}
	if o.CursorPath == "" {
		// Generated ids can change with the config, so the cursor is named for what is read.
		what := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", o.Path, o.Matches, o.MatchMode))
		name := fmt.Sprintf("%x", what[:8])
		if env.IsSet("id") {
			name = store.Name(env.ID)
		}
		o.CursorPath = filepath.Join(env.DataDir, "plugins", "inputs", "journald", store.Name(env.PipelineID), name)
	}
	limit := uint64(env.Limits.EventBytes)
	in := &input{Options: o, unpacker: unpacker{limit: limit}, allowance: cache.NewAllowance(env)}
	for _, match := range o.Matches {
		name, value, found := strings.Cut(match, "=")
		if !found || name == "" || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
			env.Errorf(plugin.CodeInvalidOption, env.Within("matches", match), "%q is not a match", match).
				Hintf("write the journal's own name of a field and its value, as in _SYSTEMD_UNIT=ssh.service")
		}
		in.matches = append(in.matches, field{name: name, value: value})
	}
	in.journal = &journal{folders: o.Path, limit: limit, log: env.Log, files: map[string]*source{}}
	in.mark = mark.New(&cursorFile{Options: &in.Options, journal: in.journal}, env.Log)
	in.shared = cache.New[fieldPlace, field](sharedFields, in.allowance)
	if o.RecordTag == "" {
		env.Sets(event.PathOf("message"), o.Target)
	}
	return in, nil
}

// Start locks and reads the cursor.
func (in *input) Start(context.Context) error {
	err := in.mark.Open()
	if err != nil {
		in.journal.close()
	}
	return err
}

// Close saves the cursor.
func (in *input) Close() error {
	in.journal.close()
	return errors.Join(in.mark.Close(), in.allowance.Close())
}

// Run implements plugin.Input.
func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	in.journal.scan(time.Now())
	if len(in.journal.files) == 0 && in.journal.trouble == nil {
		in.journal.log.Warn("there is no journal file yet", "path", in.Path)
	}
	for ctx.Err() == nil {
		run, cursor := in.mark.Begin()
		in.journal.seek(cursor)
		events, more := in.read()
		in.SetTrouble(in.journal.trouble)
		if len(events) > 0 {
			event.Bind(events, true, in.mark.Expect(run))
		}
		in.mark.End(run, in.journal.cursor())
		if len(events) > 0 {
			if err := sink.Push(events); err != nil {
				return err
			}
		}
		if !more {
			select {
			case <-time.After(pollEvery):
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// read returns the events of one push, and whether more entries may be waiting.
func (in *input) read() (events []*event.Event, more bool) {
	sources := in.journal.unread(time.Now())
	var buffer []field
	arena := new(event.Arena)
	for entries, bytes := 0, 0; entries < pushEntries && bytes < pushBytes; entries++ {
		s, e := in.journal.take(sources)
		if e == nil {
			return events, false
		}
		fields, size, whole := in.readFields(buffer[:0], s, e)
		buffer, bytes = fields, bytes+size
		if in.wanted(fields) {
			when := event.Unix(int64(e.micros/1e6), int64(e.micros%1e6*1e3))
			events = append(events, in.newEvent(arena, when, fields, whole))
		}
	}
	return events, true
}
