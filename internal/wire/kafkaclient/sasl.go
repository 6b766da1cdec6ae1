package kafkaclient

import (
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

// sasl returns nil if it reported a problem.
func (o Options) sasl(env *plugin.Env) sasl.Mechanism {
	if m := o.SASLMechanism; m != "PLAIN" && m != "SCRAM-SHA-256" && m != "SCRAM-SHA-512" {
		env.Errorf(plugin.CodeUnsupported, env.At("sasl_mechanism"), "the sasl_mechanism %s is not supported", m).
			Hintf("set sasl_mechanism to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
		return nil
	}
	var login map[string]string
	var err error
	option := "sasl_jaas_config"
	switch {
	case o.SASLJAASConfig != "":
		login, err = parseModule(string(o.SASLJAASConfig))
	case o.JAASPath != "":
		var text string
		option = "jaas_path"
		if text, err = textfile.Read(string(o.JAASPath)); err == nil {
			login, err = parseFile(text)
		}
	default:
		env.Errorf(plugin.CodeMissingOption, env.At("security_protocol"), "%s needs sasl_jaas_config or jaas_path", o.SecurityProtocol)
		return nil
	}
	user, password := login["username"], login["password"]
	switch {
	case err != nil:
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s: %v", option, err)
	case user == "" || password == "":
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s: the login module needs a username and a password", option)
	case o.SASLMechanism == "PLAIN":
		return plain.Auth{User: user, Pass: password}.AsMechanism()
	default:
		auth := scram.Auth{User: user, Pass: password, IsToken: strings.EqualFold(login["tokenauth"], "true")}
		if o.SASLMechanism == "SCRAM-SHA-256" {
			return auth.AsSha256Mechanism()
		}
		return auth.AsSha512Mechanism()
	}
	return nil
}
