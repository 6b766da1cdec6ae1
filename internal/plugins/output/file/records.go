package file

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-strftime"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

// RecordOptions are the record_file output's options.
type RecordOptions struct {
	Path         string       `opt:"path" help:"The folder; by default the current one. After its fixed start it may hold record accessors."`
	File         string       `opt:"file" help:"The file, which may hold record accessors; by default the record's tag."`
	Strftime     bool         `opt:"enable_strftime" help:"Fills in the strftime directives of path and file from the record's time."`
	OnMissing    string       `opt:"on_missing_field" default:"reject" enum:"reject,fallback" help:"Whether a record that lacks a field of its path is dead-lettered, or goes to filename_failure."`
	FallbackPath string       `opt:"fallback_path,advanced" help:"The folder of filename_failure, in place of the fixed folder of path."`
	Codec        plugin.Codec `opt:"codec" default:"record" help:"How each record is written."`
	Options
}

//go:embed records.md
var recordDoc string

// RecordSpec describes the record_file output, which is the file output with Fluent Bit's file names.
func RecordSpec() plugin.Spec { return plugin.DefineOutput("record_file", recordDoc, newRecords) }

// recordNames names the file of a record.
type recordNames struct {
	RecordOptions
	// pattern is the path, but for the tag that ends it if there is no File.
	pattern  string
	template record.Template
	// folder is the length of the pattern's fixed folder.
	folder int
}

func newRecords(o RecordOptions, env *plugin.Env) (plugin.Output, error) {
	names := &recordNames{RecordOptions: o, pattern: o.File}
	if o.Path != "" {
		names.pattern = o.Path + "/" + o.File
	}
	names.template = record.ParseTemplate(names.pattern)
	marks := "$"
	if o.Strftime {
		marks = "$%"
	}
	path := names.pattern
	if end := strings.IndexAny(path+"$", marks); end < len(path) || o.File == "" {
		path = path[:end] + "%{" + record.TagField + "}" // only its fixed start counts
	}
	o.Options.Path, o.Options.Codec = event.ParseTemplate(path), o.Codec
	out := build(o.Options, env)
	out.name, names.folder = names.append, out.paths.skip
	if o.FallbackPath != "" {
		out.paths.failure = filepath.Join(o.FallbackPath, o.FilenameFailure)
	}
	return out, nil
}

func (n *recordNames) append(dst []byte, e *event.Event) ([]byte, error) {
	template := n.template
	if n.Strftime {
		at, _ := e.Timestamp()
		template = record.ParseTemplate(strftime.Format(n.pattern, at.UTC()))
	}
	path, whole := template.Append(dst, e, nil)
	switch {
	case !whole && n.OnMissing == "fallback":
		return append(dst, n.pattern[:n.folder]...), nil // which names no file
	case !whole:
		return dst, fmt.Errorf("the record lacks a field of the path %s", n.pattern)
	case n.File == "":
		return appendTag(path, record.Tag(e)), nil
	}
	return path, nil
}

// appendTag appends a tag as a path that cannot leave its folder.
func appendTag(dst []byte, tag string) []byte {
	start := len(dst)
	for name := range strings.FieldsFuncSeq(cmp.Or(strings.Trim(tag, `/\`), "_"), func(c rune) bool { return c == '/' || c == '\\' }) {
		if len(dst) > start {
			dst = append(dst, '/')
		}
		if name == "." || name == ".." {
			name = "_"
		}
		dst = append(dst, record.Scrub(name, "-_.")...)
	}
	return dst
}

// headed is a codec whose files start with a heading, which depends on their first event.
type headed interface {
	// Heading returns nil for none.
	Heading(first *event.Event) []byte
}

// heading is the stream.Encoder of a heading.
type heading []byte

func (h heading) Encode(dst []byte, _ *event.Event) ([]byte, error) { return append(dst, h...), nil }

// writeHeading writes the codec's heading, if it has one and the file is empty.
func (o *output) writeHeading(ctx context.Context, p part) error {
	codec, isHeaded := o.Codec.(headed)
	if !isHeaded {
		return nil
	}
	text := codec.Heading(p.first)
	if text == nil {
		return nil
	}
	o.heading.Lock()
	defer o.heading.Unlock()
	if info, err := os.Stat(p.path); err == nil && (info.Size() > 0 || !info.Mode().IsRegular()) {
		return nil
	}
	b := stream.Encode(heading(text), []*event.Event{p.first}, nil)
	defer b.Release()
	_, err := o.write(ctx, part{path: p.path, Buffer: b})
	return err
}
