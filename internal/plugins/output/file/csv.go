package file

import (
	_ "embed"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/csvrow"
	"github.com/sluice/sluice/plugin"
)

// CSVOptions are the csv output's options.
type CSVOptions struct {
	Fields          []event.Path                    `opt:"fields,required" help:"The fields to write, in order."`
	Dialect         plugin.Map[string, event.Value] `opt:"csv_options" help:"Any of col_sep, row_sep, quote_char, force_quotes, quote_empty, headers and write_headers, as in Ruby's CSV."`
	SpreadsheetSafe bool                            `opt:"spreadsheet_safe" default:"true" help:"Puts an apostrophe before text that starts with =, +, - or @, so that a spreadsheet does not run it."`
	Options
	Codec struct{} `opt:"codec" ignored:"as in Logstash, this output always writes CSV"`
}

//go:embed csv.md
var csvDoc string

// CSVSpec describes the csv output, which is the file output with rows for a codec.
func CSVSpec() plugin.Spec { return plugin.DefineOutput("csv", csvDoc, newCSV) }

// rows is the codec of the csv output.
type rows struct {
	csvrow.Writer
	fields []event.Path
	safe   bool
	header []byte
}

func newCSV(o CSVOptions, env *plugin.Env) (plugin.Output, error) {
	r := &rows{Writer: csvrow.Writer{Separator: ",", Quote: `"`, End: "\n"}, fields: o.Fields, safe: o.SpreadsheetSafe}
	r.readDialect(o.Dialect, env)
	o.Options.Codec = r
	return newOutput(o.Options, env)
}

func (r *rows) readDialect(dialect plugin.Map[string, event.Value], env *plugin.Env) {
	var headers event.Value
	writeHeaders := false
	for _, entry := range dialect {
		at, text := env.Within("csv_options", entry.Key), entry.Value.Text()
		flag := func() bool {
			on, err := strconv.ParseBool(text)
			if err != nil {
				env.Errorf(plugin.CodeInvalidOption, at, "%s in csv_options takes true or false", entry.Key)
			}
			return on
		}
		switch entry.Key {
		case "col_sep":
			r.Separator = text
		case "row_sep":
			r.End = text
		case "quote_char":
			r.Quote = text
		case "force_quotes":
			r.ForceQuotes = flag()
		case "quote_empty":
			r.BareEmpty = !flag()
		case "headers":
			headers = entry.Value
		case "write_headers":
			writeHeaders = flag()
		default:
			env.Errorf(plugin.CodeUnsupported, at, "%s in csv_options is not supported", entry.Key).
				Hintf("it takes col_sep, row_sep, quote_char, force_quotes, quote_empty, headers and write_headers")
		}
		if text == `\t` || text == `\n` || text == `\r\n` {
			env.Warnf(plugin.CodeSuspicious, at, "%s holds a backslash and a letter, which are written as they are", entry.Key).
				Hintf("write the character itself, or turn on config.support_escapes")
		}
	}
	if r.Separator == "" || utf8.RuneCountInString(r.Quote) != 1 {
		env.Errorf(plugin.CodeInvalidOption, env.At("csv_options"), "col_sep must not be empty, and quote_char must be one character")
	} else if writeHeaders && !headers.IsNull() {
		names := headers.Items()
		if names == nil {
			names = event.Strings(strings.Split(headers.Text(), r.Separator)...).Items()
		}
		r.header = r.AppendRow(nil, len(names), func(i int) event.Value { return names[i] })
		env.Warnf(plugin.CodeSuspicious, env.Within("csv_options", "write_headers"), "as in Logstash, the headers are written before every row").
			Hintf("for one header, use the file output with codec => csv { include_headers => true }")
	}
}

func (*rows) NewDecoder() plugin.Decoder { return nil }

func (r *rows) Encode(dst []byte, e *event.Event) ([]byte, error) {
	return r.AppendRow(append(dst, r.header...), len(r.fields), func(i int) event.Value {
		v, _ := e.Get(r.fields[i])
		if v.Kind() == event.KindObject {
			return event.String(string(v.AppendJSON(nil)))
		}
		if text, _ := v.Str(); r.safe && text != "" && strings.Contains("=+-@", text[:1]) {
			return event.String("'" + text)
		}
		return v
	}), nil
}
