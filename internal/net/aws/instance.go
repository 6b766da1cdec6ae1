package aws

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
)

// Instance asks EC2's metadata service about the machine. AWS_EC2_METADATA_SERVICE_ENDPOINT moves it.
type Instance struct{ client *imds.Client }

// NewInstance opens no connection.
func NewInstance(transport *http.Transport) Instance {
	return Instance{imds.New(imds.Options{HTTPClient: issuerClient(transport)})}
}

// Metadata returns the text at a path below /latest/meta-data.
func (i Instance) Metadata(ctx context.Context, path string) (string, error) {
	const most = 64 << 10
	answer, err := i.client.GetMetadata(ctx, &imds.GetMetadataInput{Path: path})
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	defer answer.Content.Close()
	text, err := io.ReadAll(io.LimitReader(answer.Content, most))
	return string(text), err
}

// Account returns the id of the account that owns the machine.
func (i Instance) Account(ctx context.Context) (string, error) {
	document, err := i.client.GetInstanceIdentityDocument(ctx, nil)
	if err != nil {
		return "", err
	}
	return document.AccountID, nil
}
