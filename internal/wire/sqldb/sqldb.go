// Package sqldb reaches PostgreSQL, MySQL, MariaDB and SQL Server as Logstash's JDBC options
// describe them: it reads JDBC URLs, binds parameters, and turns rows into event values.
package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Options is embedded by a plugin that connects to a database.
type Options struct {
	URL        plugin.Secret              `opt:"jdbc_connection_string,required" help:"A jdbc:postgresql:, jdbc:mysql:, jdbc:mariadb: or jdbc:sqlserver: URL."`
	User       string                     `opt:"jdbc_user" help:"The user, unless the URL names one."`
	Password   plugin.Secret              `opt:"jdbc_password" help:"The user's password."`
	SequelOpts plugin.Map[string, string] `opt:"sequel_opts,advanced" help:"Of these, max_connections applies: the most connections to the database, by default 16."`

	DriverLibrary      struct{} `opt:"jdbc_driver_library" ignored:"the drivers are built in, and the URL picks one"`
	DriverClass        struct{} `opt:"jdbc_driver_class" ignored:"the drivers are built in, and the URL picks one"`
	ValidateConnection struct{} `opt:"jdbc_validate_connection" ignored:"a connection that has been idle is always checked"`
	ValidationTimeout  struct{} `opt:"jdbc_validation_timeout" ignored:"a connection that has been idle is always checked"`
}

// DB is a pool of connections, safe for concurrent use. The plugins of a pipeline whose options
// agree share one.
type DB struct {
	// Connections is the most that it opens.
	Connections int

	dialect   dialect
	connector driver.Connector
	zone      *time.Location

	mu    sync.Mutex
	pool  *sql.DB
	users int
}

// dialect is the SQL that a database speaks.
type dialect int

const (
	mySQL dialect = iota
	postgres
	sqlServer
)

// HasLimit reports whether any query can be paged with LIMIT and OFFSET.
func (db *DB) HasLimit() bool { return db.dialect != sqlServer }

type poolKey struct {
	url, user, password string
	connections         int
	zone                *time.Location
}

// New returns the database, or nil if a problem went to env. It opens nothing. zone is that of
// dates and times that are stored without one, unless the URL says.
func (o Options) New(env *plugin.Env, zone *time.Location) *DB {
	db := &DB{Connections: 16, zone: zone}
	for _, option := range o.SequelOpts {
		at := env.Within("sequel_opts", option.Key)
		switch n, _ := strconv.Atoi(option.Value); option.Key {
		case "max_connections":
			db.Connections = n
			if n < 1 {
				env.Errorf(plugin.CodeInvalidOption, at, "max_connections takes a whole number of at least 1")
			}
		case "pool_timeout", "login_timeout", "test", "keep_reference", "preconnect", "single_threaded", "log_warn_duration", "sql_log_level":
			env.Warnf(plugin.CodeIgnored, at, "%s in sequel_opts is ignored", option.Key).Hintf("it tunes a connection pool that Sluice does not have")
		default:
			env.Errorf(plugin.CodeUnsupported, at, "%s in sequel_opts is not supported", option.Key).Hintf("put settings of the connection in its URL")
		}
	}
	if !db.connect(o, env) {
		return nil
	}
	return plugin.Share(env, poolKey{string(o.URL), o.User, string(o.Password), db.Connections, zone}, func() *DB { return db })
}

// Start readies the pool without waiting for the database. Each call is paired with a Close.
func (db *DB) Start(context.Context) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.users++
	if db.pool == nil {
		db.pool = sql.OpenDB(db.connector)
		db.pool.SetMaxOpenConns(db.Connections)
		db.pool.SetMaxIdleConns(db.Connections)
		db.pool.SetConnMaxIdleTime(time.Minute)
	}
	return nil
}

// Close closes the connections once the last plugin that uses them has closed.
func (db *DB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.users = max(db.users-1, 0); db.users > 0 || db.pool == nil {
		return nil
	}
	pool := db.pool
	db.pool = nil
	return pool.Close()
}

// Query runs the statement with a value for each of its parameters, and visits the rows. A row is
// the visitor's to keep. An error from visit ends the query, and is returned.
func (db *DB) Query(ctx context.Context, s *Statement, values []event.Value, visit func(row *event.Object) error) error {
	db.mu.Lock()
	pool := db.pool
	db.mu.Unlock()
	if pool == nil {
		return errors.New("the database is closed")
	}
	for {
		b, err := s.bind(values)
		if err != nil {
			return err
		}
		rows, err := pool.QueryContext(ctx, b.text.String(), b.arguments...)
		if err == nil {
			return db.read(rows, visit)
		}
		if !s.learnType(err, b) {
			return err
		}
	}
}
