package aws

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// maxReply bounds a page of a listing, or ten messages with their escapes.
const maxReply = 64 << 20

// Refusal is an answer of a service other than success. Status is 0 for one entry of a batch.
type Refusal struct {
	Status        int
	Code, Message string
}

func (r *Refusal) Error() string {
	text := fmt.Sprintf("%.100s %.300s", r.Code, r.Message)
	if r.Status != 0 {
		text = fmt.Sprintf("HTTP %d %s", r.Status, text)
	}
	return strings.TrimSpace(text)
}

// RefusalOf returns the refusal in err, or the zero Refusal if there is none.
func RefusalOf(err error) Refusal {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return *r
	}
	return Refusal{}
}

// explain returns the cause of an error of the SDK, and drops keys that have expired.
func (c *Credentials) explain(err error) error {
	if unsent, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return unsent.Err
	}
	answered, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || answered.HTTPStatusCode() < http.StatusMultipleChoices {
		return err
	}
	refusal := &Refusal{Status: answered.HTTPStatusCode()}
	if cause, ok := errors.AsType[smithy.APIError](err); ok {
		refusal.Code, refusal.Message = cause.ErrorCode(), cause.ErrorMessage()
	}
	if strings.HasPrefix(refusal.Code, "ExpiredToken") {
		c.cache.Invalidate()
	}
	return refusal
}
