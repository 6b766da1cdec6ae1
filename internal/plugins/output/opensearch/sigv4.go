package opensearch

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// signer returns a function that signs requests with AWS Signature Version 4.
func signer(credentials aws.Credentials, service, region string) func(*http.Request, []byte) error {
	s := v4.NewSigner()
	return func(r *http.Request, body []byte) error {
		sum := sha256.Sum256(body)
		payload := hex.EncodeToString(sum[:])
		r.Header.Set("X-Amz-Content-Sha256", payload)
		// OpenSearch Serverless refuses a signature that covers Content-Length.
		length := r.ContentLength
		r.ContentLength = 0
		defer func() { r.ContentLength = length }()
		return s.SignHTTP(r.Context(), credentials, r, payload, service, region, time.Now())
	}
}
