// Package aws gives plugins Amazon's credentials, request signatures, S3 and SQS, all from its SDK. Nothing
// here uses the network before the first request, and nothing is retried: that is up to the caller.
package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/internal/text/yamltext"
	"github.com/sluice/sluice/plugin"
)

// Identity are the options that say whose credentials sign the requests.
type Identity struct {
	AccessKeyID          string        `opt:"access_key_id" help:"The access key."`
	SecretAccessKey      plugin.Secret `opt:"secret_access_key" help:"Its secret."`
	SessionToken         plugin.Secret `opt:"session_token" help:"The token of a temporary key."`
	CredentialsFile      plugin.File   `opt:"aws_credentials_file" help:"A YAML file with access_key_id and secret_access_key."`
	RoleARN              string        `opt:"role_arn" help:"A role to assume."`
	RoleSessionName      string        `opt:"role_session_name" default:"logstash" help:"The name of the role's session."`
	WebIdentityTokenFile string        `opt:"web_identity_token_file" help:"A file with the token that role_arn is assumed with."`
	RoleExternalID       string        `opt:"role_external_id,advanced" help:"The external id that role_arn asks for."`
	STSEndpoint          string        `opt:"sts_endpoint,advanced" help:"The URL at which role_arn is assumed, if it is not Amazon's own."`
}

const (
	// renewAhead is how long before they expire credentials are renewed.
	renewAhead = 4 * time.Minute
	// rereadEvery is how often a token of unknown lifetime is read again, as from a file that is rewritten.
	rereadEvery = time.Minute
	// patience bounds getting credentials.
	patience = 15 * time.Second
)

// Credentials gets keys when they are first needed, and renews them. It is safe for concurrent use.
type Credentials struct {
	cache *aws.CredentialsCache
}

// Credentials returns the credentials that the options lead to. Without keys in the options they come
// from the SDK's default chain, or from a profile. STS is asked in region, by way of transport.
func (o Identity) Credentials(env *plugin.Env, profile, region string, transport *http.Transport) *Credentials {
	from := issuers{region: region, http: issuerClient(transport)}
	source := from.defaultChain(profile)
	switch {
	case (o.AccessKeyID == "") != (o.SecretAccessKey == ""):
		env.Errorf(plugin.CodeMissingOption, env.At("access_key_id"), "access_key_id and secret_access_key need each other")
	case o.AccessKeyID != "":
		source = credentials.NewStaticCredentialsProvider(o.AccessKeyID, string(o.SecretAccessKey), string(o.SessionToken))
	case o.CredentialsFile != "":
		var err error
		if source, err = fromYAML(string(o.CredentialsFile)); err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("aws_credentials_file"), "aws_credentials_file: %v", err)
		}
	}
	switch {
	case o.WebIdentityTokenFile != "" && o.RoleARN == "":
		env.Errorf(plugin.CodeMissingOption, env.At("web_identity_token_file"), "web_identity_token_file needs role_arn")
	case o.RoleARN != "":
		parseURL(env, "sts_endpoint", o.STSEndpoint)
		source = from.role(o, source)
	}
	renew := func(context.Context) (aws.Credentials, error) {
		ctx, cancel := context.WithTimeout(context.Background(), patience) // several callers wait for it
		defer cancel()
		keys, err := source.Retrieve(ctx)
		if keys.SessionToken != "" && !keys.CanExpire {
			keys.CanExpire = true
			keys.Expires = time.Now().Add(renewAhead + rereadEvery)
		}
		return keys, err
	}
	early := func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewAhead }
	return &Credentials{aws.NewCredentialsCache(aws.CredentialsProviderFunc(renew), early)}
}

// Keys returns the keys that hold now.
func (c *Credentials) Keys(ctx context.Context) (aws.Credentials, error) {
	return c.cache.Retrieve(ctx)
}

// fixed gets the keys ahead of a request, so that a refusal of STS is not taken for one of the service.
func (c *Credentials) fixed(ctx context.Context) (aws.CredentialsProvider, error) {
	keys, err := c.Keys(ctx)
	return credentials.StaticCredentialsProvider{Value: keys}, err
}

func fromYAML(path string) (aws.CredentialsProvider, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	var keys map[string]string
	err = yamltext.Unmarshal(text, &keys)
	if wrong, ok := errors.AsType[*yamltext.Error](err); ok {
		return nil, fmt.Errorf("the file has to be YAML with access_key_id and secret_access_key: %w", wrong)
	}
	get := func(name string) string { return cmp.Or(keys[":"+name], keys[name]) }
	if err != nil || get("access_key_id") == "" || get("secret_access_key") == "" {
		return nil, errors.New("the file has to be YAML with access_key_id and secret_access_key") // the parser's error may quote a secret
	}
	return credentials.NewStaticCredentialsProvider(get("access_key_id"), get("secret_access_key"), get("session_token")), nil
}
