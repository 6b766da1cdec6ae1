package sqldb

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/golang-sql/civil"
	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/tlsconfig"
)

// parseSQLServerURL reads //[host[\instance][:port]][;name=value...], where a value may be in braces.
func parseSQLServerURL(text string) (address, error) {
	a := address{scheme: "sqlserver", properties: map[string]string{}}
	server, rest, _ := strings.Cut(strings.TrimPrefix(text, "//"), ";")
	if strings.ContainsAny(server, "/?@") {
		return a, errors.New("it is not of the form jdbc:sqlserver://host:port followed by ;databaseName=name")
	}
	for {
		rest = strings.TrimLeft(rest, "; \t\r\n")
		if rest == "" {
			break
		}
		name, after, found := strings.Cut(rest, "=")
		if !found || strings.Contains(name, ";") {
			return a, errors.New("a property is not of the form name=value; write a value that has a semicolon in braces")
		}
		var value string
		var err error
		if value, rest, err = cutValue(strings.TrimSpace(after)); err != nil {
			return a, err
		}
		a.properties[strings.ToLower(strings.TrimSpace(name))] = value
	}
	a.hosts, a.database = cmp.Or(server, "localhost"), a.take("databasename", "database")
	return a, nil
}

// cutValue returns the value that text starts with. Within braces, two closing ones stand for one.
func cutValue(text string) (value, rest string, err error) {
	rest, braced := strings.CutPrefix(text, "{")
	if !braced {
		value, rest, _ = strings.Cut(text, ";")
		return strings.TrimSpace(value), rest, nil
	}
	for {
		piece, after, closed := strings.Cut(rest, "}")
		if !closed {
			return "", "", errors.New("a value has no closing brace")
		}
		value += piece
		var doubled bool
		if rest, doubled = strings.CutPrefix(after, "}"); !doubled {
			return value, rest, nil
		}
		value += "}"
	}
}

func (db *DB) useSQLServer(a address, user, password string) error {
	config, err := sqlServerConfig(a, user, password)
	if err == nil {
		db.dialect, db.connector = sqlServer, mssql.NewConnectorConfig(config)
	}
	return err
}

func sqlServerConfig(a address, user, password string) (config msdsn.Config, err error) {
	server, port, err := net.SplitHostPort(a.hosts)
	if err != nil {
		server = strings.Trim(a.hosts, "[]")
	}
	host, instance, _ := strings.Cut(cmp.Or(a.take("servername"), server), `\`)
	u := url.URL{Scheme: "sqlserver", Host: host, Path: cmp.Or(a.take("instancename"), instance)}
	port = cmp.Or(a.take("portnumber", "port"), port)
	if port != "" || u.Path == "" { // as in Java, a port wins over the name of an instance
		port = cmp.Or(port, "1433")
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return config, errors.New("its port is not a number")
		}
		u.Host, u.Path = net.JoinHostPort(host, port), ""
	}
	settings := url.Values{"database": {a.database}, "app name": {cmp.Or(a.take("applicationname"), "sluice")}}
	for _, name := range []string{"applicationintent", "failoverpartner", "multisubnetfailover"} {
		if value := a.take(name); value != "" {
			settings.Set(name, value)
		}
	}
	user = cmp.Or(a.take("username"), user)
	if scheme := a.take("authenticationscheme"); strings.EqualFold(a.take("integratedsecurity"), "true") {
		if !strings.EqualFold(scheme, "NTLM") {
			return config, errors.New("integratedSecurity is supported only with authenticationScheme=NTLM, a domain, a user and a password")
		}
		user = a.take("domain") + `\` + user
	}
	if strings.EqualFold(a.properties["authentication"], "SqlPassword") {
		a.take("authentication")
	}
	encrypt := strings.ToLower(cmp.Or(a.take("encrypt"), "true"))
	settings.Set("encrypt", encrypt)
	u.RawQuery = settings.Encode()
	if config, err = msdsn.Parse(u.String()); err != nil { // which is given no secret to quote
		return config, err
	}
	config.User, config.Password = user, password
	return config, secureSQLServer(a, &config, encrypt)
}

// secureSQLServer sets how the server's certificate is checked. With encrypt=false only the login is
// encrypted, and as in Java nothing is checked.
func secureSQLServer(a address, config *msdsn.Config, encrypt string) (err error) {
	s := tlsconfig.Settings{Truststore: a.take("truststore"), TruststorePassword: a.take("truststorepassword")}
	a.take("truststoretype") // the store's content tells its format
	if trusting := strings.EqualFold(a.take("trustservercertificate"), "true"); trusting && encrypt != "strict" || config.Encryption == msdsn.EncryptionOff {
		s.Verification = "none"
	}
	if config.TLSConfig, err = s.Client(); err != nil {
		return err
	}
	named := a.take("hostnameincertificate")
	if strings.HasPrefix(named, "*.") { // as Azure's URLs have it
		label, _, _ := strings.Cut(config.Host, ".")
		named = label + named[1:]
	}
	config.TLSConfig.ServerName, config.HostInCertificateProvided = cmp.Or(named, config.Host), named != ""
	config.TLSConfig.DynamicRecordSizingDisabled = true // the server wants each packet in one record
	return nil
}

// sqlServerArgument gives a time in zone. Whole milliseconds go as text, which takes the type of the
// column: a datetime counts in 1/300 s, and so would not equal the datetime2 that it was read as.
func sqlServerArgument(v event.Value, zone *time.Location) any {
	t, isTime := v.Time()
	switch {
	case !isTime:
		return argument(v)
	case t.Nanosecond()%int(time.Millisecond) == 0:
		return mssql.VarChar(t.In(zone).Format("2006-01-02T15:04:05.000"))
	}
	return civil.DateTimeOf(t.In(zone))
}
