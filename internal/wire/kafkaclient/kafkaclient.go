// Package kafkaclient turns Logstash's options for reaching a Kafka cluster (brokers, TLS and
// SASL) into those of a franz-go client. The input, the output and the queue embed Options.
package kafkaclient

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/plugin"
)

// Options are those that every Kafka component has.
type Options struct {
	BootstrapServers    string        `opt:"bootstrap_servers" default:"localhost:9092" help:"Brokers to ask for the rest of the cluster, as host:port with commas between."`
	ClientID            string        `opt:"client_id" default:"logstash" help:"The name that the brokers know this client by, in logs and quotas."`
	RequestTimeout      time.Duration `opt:"request_timeout_ms,advanced" unit:"ms" default:"40000" min:"0" help:"How long to wait for a broker's answer."`
	RetryBackoff        time.Duration `opt:"retry_backoff_ms,advanced" unit:"ms" default:"100" min:"0" help:"The wait after a first failure. It doubles with each further one."`
	ReconnectBackoffMax time.Duration `opt:"reconnect_backoff_max_ms,advanced" unit:"ms" default:"1000" min:"0" help:"The longest that retry_backoff_ms grows to."`
	MetadataMaxAge      time.Duration `opt:"metadata_max_age_ms,advanced" unit:"ms" default:"300000" min:"0" help:"How often to look for new brokers and partitions."`
	ConnectionsMaxIdle  time.Duration `opt:"connections_max_idle_ms,advanced" unit:"ms" default:"540000" help:"How long an unused connection stays open, up to 15 minutes."`
	SecurityProtocol    string        `opt:"security_protocol" default:"PLAINTEXT" enum:"PLAINTEXT,SSL,SASL_PLAINTEXT,SASL_SSL" help:"Whether to use TLS, SASL or both."`

	SSLTruststoreLocation     plugin.File   `opt:"ssl_truststore_location" help:"A JKS, PKCS12 or PEM file with the authorities that vouch for the brokers; by default the system's."`
	SSLTruststorePassword     plugin.Secret `opt:"ssl_truststore_password" help:"The trust store's password."`
	SSLTruststoreType         string        `opt:"ssl_truststore_type,advanced" enum:"JKS,PKCS12,PEM,jks,pkcs12,pem" help:"Not needed: the store's content tells its format."`
	SSLKeystoreLocation       plugin.File   `opt:"ssl_keystore_location" help:"A JKS, PKCS12 or PEM file with this client's certificate and key."`
	SSLKeystorePassword       plugin.Secret `opt:"ssl_keystore_password" help:"The key store's password."`
	SSLKeystoreType           string        `opt:"ssl_keystore_type,advanced" enum:"JKS,PKCS12,PEM,jks,pkcs12,pem" help:"Not needed: the store's content tells its format."`
	SSLCertificate            plugin.File   `opt:"ssl_certificate,advanced" help:"In place of a key store: a PEM file with this client's certificate."`
	SSLKey                    plugin.File   `opt:"ssl_key,advanced" help:"The PEM file with its key."`
	SSLKeyPassword            plugin.Secret `opt:"ssl_key_password" help:"The password of the key, if it is not the store's."`
	SSLVerificationMode       string        `opt:"ssl_verification_mode,advanced" enum:"full,certificate,none" help:"none accepts any certificate. It wins over ssl_endpoint_identification_algorithm."`
	SSLEndpointIdentification string        `opt:"ssl_endpoint_identification_algorithm,advanced" default:"https" help:"Set it to the empty string to accept a trusted certificate for any host name."`

	SASLMechanism  string        `opt:"sasl_mechanism" default:"GSSAPI" help:"PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, GSSAPI (Kerberos), OAUTHBEARER or AWS_MSK_IAM."`
	JAASPath       plugin.File   `opt:"jaas_path" help:"A JAAS file whose KafkaClient section has the mechanism's login module."`
	SASLJAASConfig plugin.Secret `opt:"sasl_jaas_config" help:"One JAAS login module. It wins over jaas_path."`
	SASLUsername   string        `opt:"sasl_username" help:"In place of a login module: the user, the Kerberos principal or the OAuth client's id."`
	SASLPassword   plugin.Secret `opt:"sasl_password" help:"In place of a login module: the password or the OAuth client's secret."`

	KerberosService string      `opt:"sasl_kerberos_service_name,advanced" help:"The first part of the brokers' principals, usually kafka."`
	KerberosConfig  plugin.File `opt:"kerberos_config,advanced" help:"The krb5.conf file. By default it is the one that KRB5_CONFIG names, or /etc/krb5.conf."`
	KerberosKeytab  string      `opt:"sasl_kerberos_keytab,advanced" help:"In place of a login module: the keytab of sasl_username."`

	OAuthEndpoint       string        `opt:"sasl_oauthbearer_token_endpoint_url,advanced" help:"The URL that issues tokens for a client's id and secret, or a file: URL that holds one."`
	OAuthScope          string        `opt:"sasl_oauthbearer_scope,advanced" help:"In place of a login module: the scope to ask for."`
	LoginConnectTimeout time.Duration `opt:"sasl_login_connect_timeout_ms,advanced" unit:"ms" default:"10000" min:"0" help:"How long connecting to the issuer of tokens may take."`
	LoginReadTimeout    time.Duration `opt:"sasl_login_read_timeout_ms,advanced" unit:"ms" default:"10000" min:"0" help:"How long its answer may take."`
	LoginCallback       string        `opt:"sasl_login_callback_handler_class,advanced" help:"Not needed, except that Amazon's IAMOAuthBearerLoginCallbackHandler chooses IAM. Only Kafka's and Amazon's own classes are known."`
	ClientCallback      string        `opt:"sasl_client_callback_handler_class,advanced" help:"The same."`

	ClientDNSLookup    struct{} `opt:"client_dns_lookup" ignored:"every address of a broker's name is tried"`
	ReconnectBackoff   struct{} `opt:"reconnect_backoff_ms" ignored:"retry_backoff_ms is the wait before connecting again"`
	SendBufferBytes    struct{} `opt:"send_buffer_bytes" ignored:"the operating system sizes socket buffers"`
	ReceiveBufferBytes struct{} `opt:"receive_buffer_bytes" ignored:"the operating system sizes socket buffers"`
	IAMJarPaths        struct{} `opt:"sasl_iam_jar_paths" ignored:"IAM is built in"`
	OAuthScopeClaim    struct{} `opt:"sasl_oauthbearer_scope_claim_name" ignored:"only the brokers read a token's claims"`
	LoginBackoff       struct{} `opt:"sasl_login_retry_backoff_ms" ignored:"a login is tried again with its connection, after retry_backoff_ms"`
	LoginBackoffMax    struct{} `opt:"sasl_login_retry_backoff_max_ms" ignored:"a login is tried again with its connection, within reconnect_backoff_max_ms"`
}

// Load checks the options and reads the files that they name, from a constructor; problems go to
// env. Append your own options to the result, and call kgo.NewClient in Start.
func (o Options) Load(env *plugin.Env) []kgo.Opt {
	idle := 15 * time.Minute // the client's limit; a negative value means "never" in Java
	if o.ConnectionsMaxIdle >= 0 {
		idle = min(max(o.ConnectionsMaxIdle, time.Second), idle)
	}
	maxAge := min(max(o.MetadataMaxAge, 10*time.Millisecond), time.Hour)
	opts := []kgo.Opt{
		kgo.SeedBrokers(o.seeds(env)...), kgo.ClientID(o.ClientID), kgo.DisableClientMetrics(),
		kgo.ConnIdleTimeout(idle), kgo.MetadataMaxAge(maxAge), kgo.MetadataMinAge(min(maxAge, time.Second)),
		kgo.RequestTimeoutOverhead(min(max(o.RequestTimeout/4, time.Second), 15*time.Minute)),
		kgo.RetryBackoffFn(func(failures int) time.Duration {
			return backoff.Delay(o.RetryBackoff, max(o.RetryBackoff, o.ReconnectBackoffMax), failures)
		}),
	}
	if !strings.HasSuffix(o.SecurityProtocol, "SSL") {
		o.unused(env, "SSL or SASL_SSL", "ssl_truststore_location", "ssl_keystore_location", "ssl_certificate")
	} else if config := o.tls(env); config != nil {
		opts = append(opts, kgo.DialTLSConfig(config))
	}
	if !strings.HasPrefix(o.SecurityProtocol, "SASL") {
		o.unused(env, "SASL_SSL or SASL_PLAINTEXT", "jaas_path", "sasl_jaas_config", "sasl_username")
	} else if mechanism := o.sasl(env); mechanism != nil {
		opts = append(opts, kgo.SASL(mechanism))
	}
	return opts
}

// Seeds returns the entries of bootstrap_servers.
func (o Options) Seeds() []string {
	return strings.FieldsFunc(o.BootstrapServers, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func (o Options) seeds(env *plugin.Env) []string {
	seeds := o.Seeds()
	if len(seeds) == 0 {
		env.Errorf(plugin.CodeInvalidOption, env.At("bootstrap_servers"), "bootstrap_servers names no broker")
	}
	for i, seed := range seeds {
		if _, address, found := strings.Cut(seed, "://"); found { // the Java client skips a listener's name
			seeds[i] = address
		}
		host, port, _ := net.SplitHostPort(seeds[i])
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || host == "" {
			env.Errorf(plugin.CodeInvalidOption, env.At("bootstrap_servers"), "the broker %q in bootstrap_servers is not host:port", seed).
				Hintf(`write, for example, "one:9092,two:9092"`)
		}
	}
	return seeds
}

func (o Options) unused(env *plugin.Env, protocols string, options ...string) {
	for _, option := range options {
		if env.IsSet(option) {
			env.Warnf(plugin.CodeIgnored, env.At(option), "%s has no effect, since security_protocol is %s", option, o.SecurityProtocol).
				Hintf("set security_protocol to %s", protocols)
		}
	}
}

func (o Options) tls(env *plugin.Env) *tls.Config {
	s := tlsconfig.Settings{
		Certificate: string(o.SSLCertificate), Key: string(o.SSLKey),
		Keystore: string(o.SSLKeystoreLocation), KeystorePassword: string(o.SSLKeystorePassword), KeyPassphrase: string(o.SSLKeyPassword),
		Truststore: string(o.SSLTruststoreLocation), TruststorePassword: string(o.SSLTruststorePassword),
	}
	switch option := "ssl_endpoint_identification_algorithm"; strings.ToLower(strings.TrimSpace(o.SSLEndpointIdentification)) {
	case "":
		s.Verification = "certificate"
	case "https":
	default:
		env.Errorf(plugin.CodeInvalidOption, env.At(option), `%s is "https" or "", not %q`, option, o.SSLEndpointIdentification)
	}
	s.Verification = cmp.Or(o.SSLVerificationMode, s.Verification)
	config, err := s.Client()
	if bad, ok := errors.AsType[*tlsconfig.Error](err); ok {
		option := strings.NewReplacer("_path", "_location", "_passphrase", "_password").Replace(bad.Option)
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s: %v", option, bad.Err)
	}
	return config
}
