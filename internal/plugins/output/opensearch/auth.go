package opensearch

import (
	"cmp"
	"os"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/sluice/sluice/internal/plugins/output/elasticsearch/bulk"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/wire/elastic"
	"github.com/sluice/sluice/plugin"
)

const credentialsHint = "set aws_access_key_id and aws_secret_access_key, or the variables AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; profiles and instance roles are not read"

// authenticate applies the option auth_type to the nodes.
func authenticate(c *bulk.Config, written plugin.Map[string, string], env *plugin.Env) {
	known := []string{"type", "user", "password", "region", "service_name", "aws_access_key_id", "aws_secret_access_key", "session_token"}
	auth := map[string]string{}
	for _, entry := range written {
		auth[entry.Key] = entry.Value
		switch at := env.Within("auth_type", entry.Key); {
		case entry.Key == "profile":
			env.Errorf(plugin.CodeUnsupported, at, "profile in auth_type is not supported").Hintf(credentialsHint)
		case entry.Key == "instance_profile_credentials_retries" || entry.Key == "instance_profile_credentials_timeout":
			env.Warnf(plugin.CodeIgnored, at, "%s is ignored", entry.Key).Hintf("instance roles are not read")
		case !slices.Contains(known, entry.Key):
			env.Warnf(plugin.CodeIgnored, at, "auth_type has no key %q", entry.Key).Hintf("%s", spelling.Hint(entry.Key, known, "as in Logstash, it is ignored"))
		}
	}
	switch auth["type"] {
	case "basic":
		for _, n := range c.Nodes {
			if n.Header.Get("Authorization") == "" {
				n.Header.Set("Authorization", elastic.Basic(auth["user"], auth["password"]))
			}
		}
	case "aws_iam":
		keys := aws.Credentials{AccessKeyID: auth["aws_access_key_id"], SecretAccessKey: auth["aws_secret_access_key"], SessionToken: auth["session_token"]}
		if keys.AccessKeyID == "" && keys.SecretAccessKey == "" {
			keys = aws.Credentials{AccessKeyID: os.Getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY"), SessionToken: os.Getenv("AWS_SESSION_TOKEN")}
		}
		if !keys.HasKeys() {
			env.Errorf(plugin.CodeMissingOption, env.At("auth_type"), "auth_type aws_iam has no credentials").Hintf(credentialsHint)
		}
		c.FullReplies = auth["service_name"] == "aoss"
		for _, n := range c.Nodes {
			n.Sign = signer(keys, cmp.Or(auth["service_name"], "es"), cmp.Or(auth["region"], "us-east-1"))
		}
	default:
		env.Errorf(plugin.CodeInvalidOption, env.At("auth_type"), "auth_type needs a type of basic or aws_iam")
	}
}
