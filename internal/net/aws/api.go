package aws

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// API makes single requests to a service with Amazon's JSON protocol, for a caller that writes the
// JSON itself. It is safe for concurrent use.
type API struct {
	link            *Link
	address, target string
	sign            func(*http.Request, []byte) error
}

// API returns the client of a service, such as "logs", whose actions have the prefix target.
func (l *Link) API(service, target string) *API {
	return &API{link: l, address: l.address(service), target: target, sign: l.Credentials.Signer(service, l.Region)}
}

func (l *Link) address(service string) string {
	if l.Endpoint != nil {
		return l.Endpoint.String()
	}
	if l.settings.fips {
		service += "-fips"
	}
	domain := "amazonaws.com"
	switch china := strings.HasPrefix(l.Region, "cn-"); {
	case china && l.settings.dualstack:
		domain = "api.amazonwebservices.com.cn"
	case china:
		domain = "amazonaws.com.cn"
	case l.settings.dualstack:
		domain = "api.aws"
	}
	return "https://" + service + "." + l.Region + "." + domain
}

// Call returns the reply to an action. An answer other than success is a *Refusal. header may be nil.
func (a *API) Call(ctx context.Context, action string, header http.Header, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	for name, values := range header {
		request.Header[name] = values
	}
	request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	request.Header.Set("X-Amz-Target", a.target+"."+action)
	if err := a.sign(request, body); err != nil {
		return nil, err
	}
	response, err := a.link.Transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", request.URL.Host, err)
	}
	defer func() { _ = response.Body.Close() }() // it was only read
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: reading the reply: %w", request.URL.Host, err)
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("%s: %w", action, a.refusal(response, reply))
	}
	return reply, nil
}

func (a *API) refusal(response *http.Response, reply []byte) *Refusal {
	var fault struct {
		Type    string `json:"__type"`
		Message string `json:"message"`
	}
	_ = json.Unmarshal(reply, &fault) // a proxy may have answered, and then there is only the status
	// The code may stand as in "namespace#Code:detail".
	code, _, _ := strings.Cut(cmp.Or(fault.Type, response.Header.Get("X-Amzn-Errortype")), ":")
	code = code[strings.IndexByte(code, '#')+1:]
	if strings.HasPrefix(code, "ExpiredToken") {
		a.link.Credentials.cache.Invalidate()
	}
	return &Refusal{Status: response.StatusCode, Code: code, Message: fault.Message}
}
