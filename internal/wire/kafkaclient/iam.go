package kafkaclient

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	msk "github.com/twmb/franz-go/pkg/sasl/aws"

	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/plugin"
)

// iam logs in to Amazon MSK, with the options of Amazon's IAMLoginModule.
func (Options) iam(env *plugin.Env, l login) (sasl.Mechanism, error) {
	identity := aws.Identity{
		AccessKeyID: l["awsRoleAccessKeyId"], SecretAccessKey: plugin.Secret(l["awsRoleSecretAccessKey"]), SessionToken: plugin.Secret(l["awsRoleSessionToken"]),
		RoleARN: l["awsRoleArn"], RoleSessionName: cmp.Or(l["awsRoleSessionName"], "aws-msk-iam-auth"), RoleExternalID: l["awsRoleExternalId"],
	}
	region := cmp.Or(l["awsStsRegion"], os.Getenv("AWS_REGION"), "us-east-1")
	credentials := identity.Credentials(env, l["awsProfileName"], region, httpclient.Transport{ConnectTimeout: 15 * time.Second}.New())
	return msk.ManagedStreamingIAM(func(ctx context.Context) (msk.Auth, error) {
		keys, err := credentials.Keys(ctx)
		return msk.Auth{AccessKey: keys.AccessKeyID, SecretKey: keys.SecretAccessKey, SessionToken: keys.SessionToken}, err
	}), nil
}
