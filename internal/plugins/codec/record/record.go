// Package record is the codec that reads and writes Fluent Bit's records.
package record

import (
	_ "embed"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/text/parser"
	"github.com/sluice/sluice/plugin"
)

// Options are the codec's options.
type Options struct {
	Read      string      `opt:"read" default:"json" enum:"json,entries,items,lines,syslog,messages" help:"What is read. json is JSON values that follow each other, and puts an array in the key msg. entries also takes [time, record], and items each object of an array, in whole messages such as requests. lines makes a record of each line, syslog of each that ends in a newline or a NUL, and messages of each datagram."`
	Separator string      `opt:"separator" default:"\n" help:"The text that ends one of the lines, and a message in gelf, rfc5424 or rfc3164."`
	Parser    event.Value `opt:"parser" help:"The parser of each line or message, as in the parser filter."`
	Tag       string      `opt:"tag" help:"The tag of the records that are read."`
	TextKey   string      `opt:"text_key" default:"log" help:"The key of text that is not parsed."`
	RawKey    string      `opt:"raw_message_key" help:"A key for the whole text of a line or message that was parsed."`
	SourceKey string      `opt:"source_address_key" help:"A key for the sender, such as tcp://192.0.2.1:50263."`

	Format         string `opt:"format" default:"json_lines" enum:"json_lines,json_stream,json,plain,tagged,printed,csv,ltsv,template,value,raw,msgpack_map,msgpack,gelf,rfc5424,rfc3164,datadog,newrelic" help:"How a record is written."`
	Delimiter      string `opt:"delimiter" help:"What separates the values of csv and ltsv; by default a comma and a tab."`
	LabelDelimiter string `opt:"label_delimiter" default:":" help:"What follows a key in ltsv."`
	ColumnNames    bool   `opt:"csv_column_names" help:"Has the file output start each csv file with the keys of its first record."`
	Template       string `opt:"template" default:"{time} {message}" help:"The line of the format template, in which {time} and each {key} are filled in."`
	ValueKey       string `opt:"value_key" default:"$log" help:"The record accessor of what the format value writes."`
	record.Dated
	Parts
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineCodec("record", doc, newCodec).With(plugin.Pure) }

type codec struct {
	Options
	limits plugin.Limits
	parser *parser.Parser // may be nil
	value  record.Accessor
}

func newCodec(o Options, env *plugin.Env) (plugin.Codec, error) {
	c := &codec{Options: o, limits: env.Limits}
	if !o.Parser.IsNull() {
		var err error
		if c.parser, err = parser.New(o.Parser, env.Limits); err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("parser"), "%v", err)
		}
		if c.readsJSON() {
			env.Errorf(plugin.CodeInvalidOption, env.At("parser"), "a parser needs lines or messages").Hintf("set read to one of them")
		}
	}
	c.checkParts(env)
	if o.Separator == "" && o.Read == "lines" {
		env.Errorf(plugin.CodeInvalidOption, env.At("separator"), "lines cannot end at an empty separator")
	}
	var rest string
	c.value, rest = record.ParseAccessor(o.ValueKey)
	if rest != "" {
		env.Errorf(plugin.CodeInvalidOption, env.At("value_key"), "%q is not a record accessor", o.ValueKey).Hintf("write one such as $log or $a['b']")
	}
	return c, nil
}

func (c *codec) readsJSON() bool { return c.Read == "json" || c.Read == "entries" || c.Read == "items" }

// MakesRecords implements record.Codec.
func (*codec) MakesRecords() {}
