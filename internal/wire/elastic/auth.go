package elastic

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// Auth is the option that chooses how requests are authenticated, above all for Amazon's service.
type Auth struct {
	AuthType plugin.Map[string, string] `opt:"auth_type" help:"type basic, with user and password; or type aws_iam, with any of region, service_name, aws_access_key_id, aws_secret_access_key, session_token, profile, role_arn, role_session_name, role_external_id, sts_endpoint and web_identity_token_file."`
}

var authKeys = []string{
	"type", "user", "password", "region", "service_name", "aws_access_key_id", "aws_secret_access_key", "session_token",
	"profile", "role_arn", "role_session_name", "role_external_id", "sts_endpoint", "web_identity_token_file",
}

// Authenticate applies auth_type to the nodes. It reports whether they are OpenSearch Serverless.
func (o Auth) Authenticate(env *plugin.Env, nodes []*Node) (serverless bool) {
	if !env.IsSet("auth_type") {
		return false
	}
	auth := map[string]string{}
	for _, entry := range o.AuthType {
		auth[entry.Key] = entry.Value
		at := env.Within("auth_type", entry.Key)
		switch {
		case entry.Key == "instance_profile_credentials_retries" || entry.Key == "instance_profile_credentials_timeout":
			env.Warnf(plugin.CodeIgnored, at, "%s is ignored", entry.Key).Hintf("events wait until the instance has answered")
		case !slices.Contains(authKeys, entry.Key):
			env.Warnf(plugin.CodeIgnored, at, "auth_type has no key %q", entry.Key).Hintf("%s", spelling.Hint(entry.Key, authKeys, "as in Logstash, it is ignored"))
		}
	}
	switch auth["type"] {
	case "basic":
		for _, n := range nodes {
			if n.Header.Get("Authorization") == "" {
				n.Header.Set("Authorization", Basic(auth["user"], auth["password"]))
			}
		}
	case "aws_iam":
		sign(env, nodes, auth)
		return auth["service_name"] == "aoss"
	default:
		env.Errorf(plugin.CodeInvalidOption, env.At("auth_type"), "auth_type needs a type of basic or aws_iam")
	}
	return false
}

// sign has the nodes sign their requests with the credentials that auth leads to.
func sign(env *plugin.Env, nodes []*Node, auth map[string]string) {
	identity := aws.Identity{
		AccessKeyID: auth["aws_access_key_id"], SecretAccessKey: plugin.Secret(auth["aws_secret_access_key"]), SessionToken: plugin.Secret(auth["session_token"]),
		RoleARN: auth["role_arn"], RoleSessionName: cmp.Or(auth["role_session_name"], "logstash"), WebIdentityTokenFile: auth["web_identity_token_file"],
		RoleExternalID: auth["role_external_id"], STSEndpoint: auth["sts_endpoint"],
	}
	region := cmp.Or(auth["region"], "us-east-1")
	transport := httpclient.Transport{ConnectTimeout: 10 * time.Second}.New()
	signer := identity.Credentials(env, auth["profile"], region, transport).Signer(cmp.Or(auth["service_name"], "es"), region)
	for _, n := range nodes {
		if n.Header.Get("Authorization") != "" {
			env.Warnf(plugin.CodeIgnored, env.At("auth_type"), "the signature of aws_iam takes the place of the password or API key")
		}
		n.Sign = signer
	}
}
