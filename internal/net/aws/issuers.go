package aws

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
)

// issuers is the way to the services that issue credentials.
type issuers struct {
	region string
	http   aws.HTTPClient
}

// isMetadata reports whether r is for the service of the instance or of the container.
func isMetadata(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, "/latest/") || awsmiddleware.GetServiceID(r.Context()) == "endpoint-credentials"
}

// issuerClient gives the settings of transport to a client of the SDK's own type, since its config
// refuses any other once AWS_CA_BUNDLE is set. It never asks a metadata service through a proxy.
func issuerClient(transport *http.Transport) aws.HTTPClient {
	return awshttp.NewBuildableClient().WithTimeout(patience).WithTransportOptions(func(t *http.Transport) {
		t.DialContext = transport.DialContext
		t.DisableKeepAlives = true
		t.TLSClientConfig = transport.TLSClientConfig.Clone()
		if t.TLSClientConfig != nil && t.TLSClientConfig.RootCAs != nil {
			t.TLSClientConfig.RootCAs = t.TLSClientConfig.RootCAs.Clone() // the SDK adds to them
		}
		t.Proxy = func(r *http.Request) (*url.URL, error) {
			if isMetadata(r) {
				return nil, nil
			}
			return transport.Proxy(r)
		}
	})
}

// defaultChain looks where Amazon's own tools do. It reads the shared files at each renewal, so one
// that is put right needs no restart.
func (i issuers) defaultChain(profile string) aws.CredentialsProvider {
	return aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		loaded, err := config.LoadDefaultConfig(ctx,
			config.WithSharedConfigProfile(profile),
			config.WithRegion(i.region),
			config.WithHTTPClient(i.http),
			config.WithLogger(logging.Nop{}),
			config.WithDefaultsMode(aws.DefaultsModeLegacy), // auto would ask the instance
			config.WithRetryer(func() aws.Retryer { return aws.NopRetryer{} }),
			config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 0 }),
			config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) { o.Duration = cmp.Or(o.Duration, time.Hour) }),
			config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) { o.TokenRetriever = trimmed{o.TokenRetriever} }),
		)
		if err != nil {
			return aws.Credentials{}, fmt.Errorf("reading the AWS configuration: %w", err)
		}
		keys, err := loaded.Credentials.Retrieve(ctx)
		if err != nil {
			return keys, fmt.Errorf("no credentials are in the options, and the default chain gave none: %w", err)
		}
		return keys, nil
	})
}

// role assumes the role of o, with its token file or else as caller.
func (i issuers) role(o Identity, caller aws.CredentialsProvider) aws.CredentialsProvider {
	options := sts.Options{Region: i.region, HTTPClient: i.http, Credentials: caller, Retryer: aws.NopRetryer{}}
	if endpoint := cmp.Or(o.STSEndpoint, os.Getenv("AWS_ENDPOINT_URL_STS"), os.Getenv("AWS_ENDPOINT_URL")); endpoint != "" {
		options.BaseEndpoint = &endpoint
	}
	client := sts.New(options)
	if o.WebIdentityTokenFile != "" {
		token := trimmed{stscreds.IdentityTokenFile(o.WebIdentityTokenFile)}
		return stscreds.NewWebIdentityRoleProvider(client, o.RoleARN, token, func(role *stscreds.WebIdentityRoleOptions) {
			role.RoleSessionName = o.RoleSessionName
		})
	}
	return stscreds.NewAssumeRoleProvider(client, o.RoleARN, func(role *stscreds.AssumeRoleOptions) {
		role.RoleSessionName = o.RoleSessionName
		role.Duration = time.Hour
		role.ExternalID = optional(o.RoleExternalID)
	})
}

// trimmed reads a token from a file that may end with a newline.
type trimmed struct {
	stscreds.IdentityTokenRetriever
}

func (t trimmed) GetIdentityToken() ([]byte, error) {
	token, err := t.IdentityTokenRetriever.GetIdentityToken()
	return bytes.TrimSpace(token), err
}
