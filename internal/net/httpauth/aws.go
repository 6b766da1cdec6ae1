package httpauth

import (
	"net/http"

	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/plugin"
)

// Signing are the options for Amazon's signatures.
type Signing struct {
	AWSService string `opt:"aws_service,advanced" help:"Signs each request for this service of Amazon's, such as osis or execute-api."`
	AWSRegion  string `opt:"aws_region,advanced" default:"us-east-1" help:"The region to sign for."`
	AWSProfile string `opt:"aws_profile,advanced" help:"The profile whose credentials sign. Default: Amazon's usual chain."`
	aws.Identity
}

// signer returns nil if requests are not signed.
func (o Signing) signer(env *plugin.Env, client *httpclient.Client) func(*http.Request, []byte) error {
	if o.AWSService != "" {
		return o.Credentials(env, o.AWSProfile, o.AWSRegion, client.Transport()).Signer(o.AWSService, o.AWSRegion)
	}
	if o.AccessKeyID+o.RoleARN+o.AWSProfile != "" || o.CredentialsFile != "" || env.IsSet("aws_region") {
		env.Errorf(plugin.CodeMissingOption, env.At("aws_service"), "Amazon's credentials and region need aws_service")
	}
	return nil
}
