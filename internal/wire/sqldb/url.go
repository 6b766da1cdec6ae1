package sqldb

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/plugin"
)

// address is a JDBC URL in parts.
type address struct {
	scheme, hosts, database string
	// properties has its names in lower case. A driver takes out those that it reads.
	properties map[string]string
}

// parseURL reads jdbc:scheme:[//[user:password@]hosts/]database[?name=value&...]. No error quotes
// it, since it may hold a password.
func parseURL(text string) (a address, err error) {
	rest, isJDBC := strings.CutPrefix(text, "jdbc:")
	a.scheme, rest, _ = strings.Cut(rest, ":")
	if !isJDBC || rest == "" || len(a.scheme) > 20 {
		return a, errors.New("it is not of the form jdbc:postgresql://host:port followed by /database")
	}
	if a.scheme == "sqlserver" {
		return parseSQLServerURL(rest)
	}
	rest, query, _ := strings.Cut(rest, "?")
	unescape := func(text string) string {
		if plain, err := url.QueryUnescape(text); err == nil {
			return plain
		}
		return text
	}
	a.properties = map[string]string{}
	if authority, ok := strings.CutPrefix(rest, "//"); ok {
		if at := strings.LastIndexByte(authority, '@'); at >= 0 {
			user, password, _ := strings.Cut(authority[:at], ":")
			a.properties["user"], a.properties["password"], authority = unescape(user), unescape(password), authority[at+1:]
		}
		a.hosts, rest, _ = strings.Cut(authority, "/")
	}
	a.hosts, a.database = cmp.Or(a.hosts, "localhost"), unescape(strings.TrimPrefix(rest, "/"))
	for property := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(property, "="); name != "" {
			a.properties[strings.ToLower(name)] = unescape(value)
		}
	}
	return a, nil
}

// Database names the database and schema of the URL, without its password or tuning.
func (o Options) Database() string {
	a, _ := parseURL(string(o.URL)) // New reports the error
	parts := []string{a.scheme, a.hosts, a.database}
	for _, name := range []string{"servername", "instancename", "portnumber", "port", "currentschema", "user", "username"} {
		parts = append(parts, a.properties[name])
	}
	return strings.Join(parts, "\x00")
}

// take removes properties, and returns the first that has a value.
func (a address) take(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, a.properties[name])
		delete(a.properties, name)
	}
	return value
}

// tuning are the properties that cannot change what a query returns.
const tuning = ` autoreconnect autoreconnectforpools maxreconnects failoverreadonly connecttimeout sockettimeout logintimeout tcpkeepalive
	useunicode characterencoding charactersetresults allowpublickeyretrieval usecursorfetch defaultfetchsize defaultrowfetchsize
	useserverprepstmts cacheprepstmts prepstmtcachesize prepstmtcachesqllimit preparethreshold rewritebatchedstatements rewritebatchedinserts
	usecompression uselegacydatetimecode usejdbccomplianttimezoneshift loggerlevel loglevel readonly stringtype
	nettimeoutforstreamingresults selectmethod responsebuffering packetsize connectretrycount connectretryinterval workstationid
	statementpoolingcachesize disablestatementpooling transparentnetworkipresolution `

// connect sets the connector that the URL describes, and reports whether it could.
func (db *DB) connect(o Options, env *plugin.Env) bool {
	at := env.At("jdbc_connection_string")
	a, err := parseURL(string(o.URL))
	if err == nil {
		user, password := cmp.Or(a.take("user"), o.User), cmp.Or(a.take("password"), string(o.Password))
		switch a.scheme {
		case "postgresql":
			err = db.usePostgres(a, user, password)
		case "mysql", "mariadb":
			err = db.useMySQL(a, user, password)
		case "sqlserver":
			err = db.useSQLServer(a, user, password)
		case "jtds":
			env.Errorf(plugin.CodeUnsupported, at, "Sluice has no driver for jdbc:jtds").Hintf("write jdbc:sqlserver://host:port;databaseName=name")
			return false
		default:
			env.Errorf(plugin.CodeUnsupported, at, "Sluice has no driver for jdbc:%s", a.scheme).Hintf("it has postgresql, mysql, mariadb and sqlserver")
			return false
		}
	}
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, at, "jdbc_connection_string: %v", err)
		return false
	}
	for _, name := range slices.Sorted(maps.Keys(a.properties)) {
		if slices.Contains(strings.Fields(tuning), name) {
			env.Warnf(plugin.CodeIgnored, at, "the URL's property %s is ignored", name).Hintf("it tunes the Java driver")
		} else {
			env.Errorf(plugin.CodeUnsupported, at, "the URL's property %s is not supported", name)
		}
	}
	return true
}

func (db *DB) usePostgres(a address, user, password string) error {
	settings := url.Values{"application_name": {"sluice"}, "sslmode": {"prefer"}}
	if ssl, written := a.properties["ssl"]; a.take("ssl") == "true" || written && ssl == "" {
		settings.Set("sslmode", "verify-full")
		if strings.HasSuffix(a.properties["sslfactory"], ".NonValidatingFactory") {
			settings.Set("sslmode", "require")
			a.take("sslfactory")
		}
	}
	for property, setting := range map[string]string{
		"sslmode": "sslmode", "sslrootcert": "sslrootcert", "sslcert": "sslcert", "sslkey": "sslkey", "sslpassword": "sslpassword",
		"currentschema": "search_path", "applicationname": "application_name", "options": "options", "targetservertype": "target_session_attrs",
	} {
		if value := a.take(property); value != "" {
			settings.Set(setting, value)
		}
	}
	if kind := settings.Get("target_session_attrs"); kind != "" {
		kinds := strings.NewReplacer("preferSecondary", "prefer-standby", "preferSlave", "prefer-standby", "secondary", "standby", "slave", "standby", "master", "primary")
		settings.Set("target_session_attrs", kinds.Replace(kind))
	}
	u := url.URL{Scheme: "postgres", Host: a.hosts, Path: "/" + a.database, RawQuery: strings.ReplaceAll(settings.Encode(), "+", "%20")}
	config, err := pgx.ParseConfig(u.String())
	if err != nil {
		_, reason, _ := strings.Cut(err.Error(), "`: ") // what comes before it quotes the URL
		return errors.New(cmp.Or(reason, "the PostgreSQL driver cannot read it"))
	}
	config.User, config.Password = cmp.Or(user, config.User), cmp.Or(password, config.Password)
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // one round trip, and nothing that a pooler could lose
	db.dialect, db.connector = postgres, stdlib.GetConnector(*config)
	return nil
}

func (db *DB) useMySQL(a address, user, password string) (err error) {
	if strings.Contains(a.hosts, ",") {
		return errors.New("for MySQL and MariaDB it may name only one host")
	}
	host, port, err := net.SplitHostPort(a.hosts)
	if err != nil {
		host = strings.Trim(a.hosts, "[]")
	}
	if zone := a.take("connectiontimezone", "servertimezone"); zone != "" && zone != "LOCAL" {
		if db.zone, err = loadZone(zone); err != nil {
			return err
		}
	}
	// This is accepted where it asks for what always happens.
	if strings.EqualFold(strings.ReplaceAll(a.properties["zerodatetimebehavior"], "_", ""), "convertToNull") {
		a.take("zerodatetimebehavior")
	}
	c := mysql.NewConfig()
	c.User, c.Passwd, c.Net, c.Addr, c.DBName = user, password, "tcp", net.JoinHostPort(host, cmp.Or(port, "3306")), a.database
	c.ParseTime, c.Loc, c.Logger = true, db.zone, &mysql.NopLogger{}
	booleans := strings.ToLower(a.take("tinyint1isbit"))
	if !slices.Contains([]string{"", "true", "yes", "false", "no"}, booleans) {
		return errors.New("tinyInt1isBit takes true or false")
	}
	a.take("transformedbitisboolean") // it changes only the name of the column's type
	if err := c.Apply(mysql.TinyInt1IsBool(booleans != "false" && booleans != "no")); err != nil {
		return err
	}
	if c.TLS, c.AllowFallbackToPlaintext, err = mySQLSecurity(a, host); err != nil {
		return err
	}
	connector, err := mysql.NewConnector(c)
	db.connector = patientConnector{connector}
	return err
}

// patientConnector makes MySQL sessions that wait for their reader. Rows are read only as fast as
// the outputs go, and by default a server drops a client that reads nothing for a minute.
type patientConnector struct{ driver.Connector }

func (p patientConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := p.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	_, err = conn.(driver.ExecerContext).ExecContext(ctx, "SET net_write_timeout = 31536000", nil) // a year is the most
	// A proxy, or another database that speaks the protocol, may not have the variable.
	if _, refused := errors.AsType[*mysql.MySQLError](err); err != nil && !refused {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func loadZone(name string) (*time.Location, error) {
	// The plus of GMT+8 is often written unescaped, and so arrives as a space.
	offset := strings.TrimLeft(strings.ReplaceAll(name, " ", "+"), "GMTUC")
	var hours, minutes int
	if n, _ := fmt.Sscanf(offset, "%d:%d", &hours, &minutes); n > 0 {
		if strings.HasPrefix(offset, "-") {
			minutes = -minutes
		}
		return time.FixedZone(name, hours*3600+minutes*60), nil
	}
	return time.LoadLocation(name)
}

// mySQLSecurity returns the TLS that the properties of either Java driver ask for.
func mySQLSecurity(a address, host string) (config *tls.Config, optional bool, err error) {
	useSSL, required, verify := a.take("usessl"), a.take("requiressl"), a.take("verifyservercertificate")
	trusting, mode := a.take("trustservercertificate") == "true", strings.ReplaceAll(strings.ToLower(a.take("sslmode")), "_", "-")
	s := tlsconfig.Settings{Verification: "none", TruststorePassword: a.take("trustcertificatekeystorepassword")}
	s.Truststore = strings.TrimPrefix(a.take("trustcertificatekeystoreurl"), "file:")
	if file := a.take("serversslcert"); file != "" {
		s.Authorities = []string{file}
	}
	switch {
	case mode == "disabled", mode == "disable", mode == "" && useSSL == "false":
		return nil, false, nil
	case mode == "verify-identity", mode == "verify-full", mode == "" && useSSL == "true" && a.scheme == "mariadb" && !trusting:
		s.Verification = "full"
	case mode == "verify-ca", mode == "" && verify == "true":
		s.Verification = "certificate"
	case mode == "required", mode == "trust", mode == "" && (required == "true" || trusting):
	case mode == "preferred", mode == "":
		optional = true
	default:
		return nil, false, fmt.Errorf("there is no sslMode %q", mode)
	}
	if config, err = s.Client(); err == nil {
		config.ServerName = host
	}
	return config, optional, err
}
