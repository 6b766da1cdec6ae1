// Package jdbc is the input that makes events of the rows of a query.
package jdbc

import (
	_ "embed"
	"log/slog"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/mark"
	"github.com/sluice/sluice/internal/lang/joda"
	"github.com/sluice/sluice/internal/schedule"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/internal/wire/sqldb"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	sqldb.Options
	PasswordFile  plugin.File                     `opt:"jdbc_password_filepath" help:"A file that holds the password."`
	Statement     string                          `opt:"statement" help:"The query. In it, :sql_last_value and each :name of parameters stand for their values."`
	StatementFile plugin.File                     `opt:"statement_filepath" help:"A file that holds the query."`
	Parameters    plugin.Map[string, event.Value] `opt:"parameters" help:"Named values for the query."`
	Target        event.Path                      `opt:"target" help:"The field that takes each row. Without it, the columns become top-level fields."`

	Schedule string `opt:"schedule" help:"A cron line, with optional seconds and time zone. Without schedule, period or interval, the query runs once."`
	Period   string `opt:"period" help:"The time from the start of one run to the start of the next, such as 1m."`
	Interval string `opt:"interval" help:"The time from the end of one run to the start of the next."`

	UseColumnValue bool   `opt:"use_column_value" default:"false" help:"Take sql_last_value from the last row, rather than from the time at which the last run began."`
	TrackingColumn string `opt:"tracking_column" help:"The column that gives sql_last_value."`
	TrackingType   string `opt:"tracking_column_type" default:"numeric" enum:"numeric,timestamp" help:"The type of that column."`
	RecordLastRun  bool   `opt:"record_last_run" default:"true" help:"Keep sql_last_value across restarts."`
	LastRunPath    string `opt:"last_run_metadata_path" help:"The file that keeps it. By default, one for each database and query below path.data."`
	CleanRun       bool   `opt:"clean_run" default:"false" help:"Forget the stored value at each start."`

	Paging     bool   `opt:"jdbc_paging_enabled" default:"false" help:"Read the rows in several queries."`
	PagingMode string `opt:"jdbc_paging_mode" default:"auto" enum:"auto,explicit" help:"With explicit, the query itself uses :size and :offset."`
	PageSize   int64  `opt:"jdbc_page_size" default:"100000" min:"1" help:"The rows of one page."`

	Prepared   bool          `opt:"use_prepared_statements,advanced" default:"false" help:"The query has a ? for each of prepared_statement_bind_values."`
	BindValues []event.Value `opt:"prepared_statement_bind_values,advanced" help:"The values for those; :sql_last_value stands for that value."`

	Lowercase      bool                       `opt:"lowercase_column_names" default:"true" help:"Put the names of columns in lower case."`
	Timezone       string                     `opt:"jdbc_default_timezone" help:"The zone of times that are stored without one. By default the machine's."`
	Charset        string                     `opt:"charset,advanced" help:"The encoding in which to read the bytes of every text column."`
	ColumnsCharset plugin.Map[string, string] `opt:"columns_charset,advanced" help:"Columns and their encodings."`
	LogLevel       string                     `opt:"sql_log_level,advanced" default:"info" enum:"fatal,error,warn,info,debug" help:"The level at which each run is logged."`

	ConnectionAttempts int           `opt:"connection_retry_attempts,advanced" default:"1" help:"How often a run tries to connect."`
	ConnectionWait     time.Duration `opt:"connection_retry_attempts_wait_time,advanced" default:"0.5" help:"The time between those attempts."`
	StatementAttempts  int           `opt:"statement_retry_attempts,advanced" default:"1" help:"How often a run tries the query."`
	StatementWait      time.Duration `opt:"statement_retry_attempts_wait_time,advanced" default:"0.5" help:"The time between those attempts."`

	PreparedName   struct{} `opt:"prepared_statement_name" ignored:"values are always bound, and statements need no name"`
	FetchSize      struct{} `opt:"jdbc_fetch_size" ignored:"rows are always streamed"`
	PoolTimeout    struct{} `opt:"jdbc_pool_timeout" ignored:"a run waits for a free connection"`
	PluginTimezone struct{} `opt:"plugin_timezone" ignored:"times are instants, and are given to the database in jdbc_default_timezone"`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("jdbc", doc, newInput) }

type input struct {
	Options
	db    *sqldb.DB
	query *sqldb.Statement
	// values are those of the query's parameters, and then the size and offset of a page.
	// lastValueAt has the places of sql_last_value among them.
	values      []event.Value
	lastValueAt []int
	when        *schedule.Schedule // nil to run once
	zone        *time.Location
	charsets    map[string]charset.Charset // by column; the empty name stands for the others
	checkpoint  *checkpoint
	mark        *mark.Mark
	log         *slog.Logger

	plugin.LastTrouble // of the latest run
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	in := &input{Options: o, zone: time.Local, log: env.Log}
	if (o.Statement == "") == (o.StatementFile == "") {
		env.Errorf(plugin.CodeMissingOption, env.At("statement"), "jdbc needs exactly one of statement and statement_filepath")
	} else if o.StatementFile != "" {
		in.Statement = readFile(env, "statement_filepath", o.StatementFile)
	}
	if o.PasswordFile != "" {
		in.Password = plugin.Secret(readFile(env, "jdbc_password_filepath", o.PasswordFile))
		if o.Password != "" {
			invalid(env, "jdbc_password", "jdbc_password and jdbc_password_filepath exclude each other")
		}
	}
	if o.UseColumnValue && o.TrackingColumn == "" {
		env.Errorf(plugin.CodeMissingOption, env.At("use_column_value"), "use_column_value needs the option tracking_column")
	}
	if strings.Contains(o.Timezone, "[") {
		env.Errorf(plugin.CodeUnsupported, env.At("jdbc_default_timezone"), "[dst_enabled_on_overlap] is not supported").
			Hintf("give the zone alone; a repeated hour is then read without an error")
	} else if zone, err := joda.LoadZone(o.Timezone); err == nil {
		in.zone = zone.Location()
	} else if o.Timezone != "" {
		invalid(env, "jdbc_default_timezone", "%v", err)
	}
	in.readSchedule(env)
	in.readCharsets(env)
	if in.db = in.New(env, in.zone); in.db != nil {
		in.compile(env)
	}
	in.checkpoint = newCheckpoint(&in.Options, env)
	in.mark = mark.New(in.checkpoint, env.Log)
	env.Sets(o.Target)
	return in, nil
}

func invalid(env *plugin.Env, option, format string, args ...any) {
	env.Errorf(plugin.CodeInvalidOption, env.At(option), format, args...)
}

func readFile(env *plugin.Env, option string, path plugin.File) string {
	text, err := textfile.Read(string(path))
	if err != nil {
		invalid(env, option, "cannot read %s: %v", path, err)
	}
	return strings.TrimSpace(text)
}

func (in *input) readSchedule(env *plugin.Env) {
	for _, s := range []struct{ option, kind, text string }{
		{"schedule", "cron", in.Schedule}, {"period", "every", in.Period}, {"interval", "interval", in.Interval},
	} {
		if s.text == "" {
			continue
		}
		when, err := schedule.Parse(s.kind, s.text)
		if err != nil {
			invalid(env, s.option, "%s: %v", s.option, err)
		} else if in.when != nil {
			invalid(env, s.option, "schedule, period and interval exclude each other")
		}
		in.when = &when
	}
}

func (in *input) readCharsets(env *plugin.Env) {
	in.charsets = map[string]charset.Charset{}
	add := func(option, column, name string) {
		var known bool
		if in.charsets[column], known = charset.Find(name); !known {
			env.Errorf(plugin.CodeInvalidOption, env.Within(option, name), "there is no charset %q", name).
				Hintf("%s", spelling.Hint(name, charset.Names(), "use Ruby's name, such as ISO-8859-1"))
		}
	}
	if in.Charset != "" {
		add("charset", "", in.Charset)
	}
	for _, entry := range in.ColumnsCharset {
		add("columns_charset", entry.Key, entry.Value)
	}
}

func (in *input) compile(env *plugin.Env) {
	if in.Prepared {
		in.query, in.values = in.db.Positional(in.Statement), in.BindValues
		for i, v := range in.values {
			if v.Text() == ":sql_last_value" {
				in.lastValueAt = append(in.lastValueAt, i)
			}
		}
		if n := in.query.Placeholders(); n != len(in.values) {
			invalid(env, "prepared_statement_bind_values", "the query has %d placeholders, and there are %d values", n, len(in.values))
		}
		if in.Paging {
			invalid(env, "jdbc_paging_enabled", "jdbc_paging_enabled and use_prepared_statements exclude each other")
		}
		return
	}
	names, text := []string{"sql_last_value"}, in.Statement
	in.values, in.lastValueAt = make([]event.Value, 1), []int{0}
	for _, entry := range in.Parameters {
		names, in.values = append(names, entry.Key), append(in.values, entry.Value)
	}
	switch {
	case in.Paging && in.PagingMode == "auto" && !in.db.HasLimit():
		in.Paging = false
		env.Warnf(plugin.CodeIgnored, env.At("jdbc_paging_enabled"), "on SQL Server, the rows are streamed from one query").
			Hintf("for pages, set jdbc_paging_mode to explicit, and write OFFSET :offset ROWS FETCH NEXT :size ROWS ONLY")
	case in.Paging && in.PagingMode == "auto":
		text = "SELECT * FROM (" + strings.TrimRight(text, "; \t\r\n") + "\n) AS t1 LIMIT :sluice_size OFFSET :sluice_offset"
		names = append(names, "sluice_size", "sluice_offset")
	case in.Paging:
		names = append(names, "size", "offset")
		if in.db.Named(text, []string{"offset"}).Placeholders() == 0 {
			invalid(env, "jdbc_paging_mode", "explicit paging needs :size and :offset in the query")
		}
	}
	in.query = in.db.Named(text, names)
}
