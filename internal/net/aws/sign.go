package aws

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// Signer returns a function that signs requests with Signature Version 4.
func (c *Credentials) Signer(service, region string) func(r *http.Request, body []byte) error {
	signer := v4.NewSigner()
	return func(r *http.Request, body []byte) error {
		keys, err := c.cache.Retrieve(r.Context())
		if err != nil {
			return err
		}
		sum := sha256.Sum256(body)
		payload := hex.EncodeToString(sum[:])
		r.Header.Set("X-Amz-Content-Sha256", payload)
		// OpenSearch Serverless refuses a signature that covers Content-Length.
		length := r.ContentLength
		r.ContentLength = 0
		defer func() { r.ContentLength = length }()
		return signer.SignHTTP(r.Context(), keys, r, payload, service, region, time.Now())
	}
}
