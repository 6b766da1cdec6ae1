package s3

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// temporary is credentials as the services that issue them write them.
type temporary struct {
	AccessKeyID     string `xml:"AccessKeyId" json:"AccessKeyId"`
	SecretAccessKey string
	SessionToken    string `json:"Token"`
	Expiration      time.Time
}

func (t temporary) credentials() (aws.Credentials, error) {
	if t.AccessKeyID == "" || t.SecretAccessKey == "" {
		return aws.Credentials{}, errors.New("the reply holds no credentials")
	}
	return aws.Credentials{
		AccessKeyID: t.AccessKeyID, SecretAccessKey: t.SecretAccessKey, SessionToken: t.SessionToken,
		CanExpire: !t.Expiration.IsZero(), Expires: t.Expiration,
	}, nil
}

// sts is the way to the Security Token Service.
type sts struct {
	http   *http.Client
	signer *sigv4.Signer
	region string
}

type role struct{ arn, session, tokenFile, externalID string }

// assume returns the credentials of a role, which are got with its token file, or else by caller.
func (s *sts) assume(r role, caller source) source {
	return func(ctx context.Context) (aws.Credentials, error) {
		var reply struct {
			Signed temporary `xml:"AssumeRoleResult>Credentials"`
			Web    temporary `xml:"AssumeRoleWithWebIdentityResult>Credentials"`
		}
		text, err := s.request(ctx, r, caller)
		if err == nil {
			err = xml.Unmarshal(text, &reply)
		}
		if err != nil {
			return aws.Credentials{}, fmt.Errorf("assuming the role %s: %w", r.arn, err)
		}
		return cmp.Or(reply.Signed, reply.Web).credentials()
	}
}

func (s *sts) request(ctx context.Context, r role, caller source) ([]byte, error) {
	form := url.Values{"Version": {"2011-06-15"}, "Action": {"AssumeRole"}, "RoleArn": {r.arn}, "RoleSessionName": {cmp.Or(r.session, "sluice")}}
	if r.tokenFile != "" {
		token, err := os.ReadFile(r.tokenFile)
		if err != nil {
			return nil, err
		}
		form.Set("Action", "AssumeRoleWithWebIdentity")
		form.Set("WebIdentityToken", strings.TrimSpace(string(token)))
	} else if r.externalID != "" {
		form.Set("ExternalId", r.externalID)
	}
	endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_STS"), os.Getenv("AWS_ENDPOINT_URL"), "https://"+amazonHost("sts", s.region)+"/")
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	if request.Header.Set("Content-Type", "application/x-www-form-urlencoded"); r.tokenFile == "" {
		credentials, err := caller(ctx)
		if err != nil {
			return nil, err
		}
		digest := sha256.Sum256([]byte(form.Encode()))
		if err := s.signer.SignHTTP(ctx, credentials, request, hex.EncodeToString(digest[:]), "sts", s.region, time.Now()); err != nil {
			return nil, err
		}
	}
	text, _, err := exchange(s.http, request)
	return text, err
}

// fromMachine gets the credentials of the container's role, or else of the instance's.
func fromMachine(ctx context.Context) (aws.Credentials, error) {
	var (
		text []byte
		err  error
		t    temporary
	)
	if path := os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"); path != "" {
		text, err = fromContainer(ctx, "http://169.254.170.2"+path)
	} else if address := os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI"); address != "" {
		text, err = fromContainer(ctx, address)
	} else {
		text, err = fromInstance(ctx)
	}
	if err == nil {
		err = json.Unmarshal(text, &t)
	}
	if err != nil {
		return aws.Credentials{}, fmt.Errorf("no credentials are in the options, the environment or the shared files, and the machine gave none: %w", err)
	}
	return t.credentials()
}

func fromContainer(ctx context.Context, address string) ([]byte, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); u.Scheme != "https" && u.Hostname() != "localhost" && !ip.IsLoopback() && !ip.IsLinkLocalUnicast() && u.Hostname() != "fd00:ec2::23" {
		return nil, errors.New("AWS_CONTAINER_CREDENTIALS_FULL_URI has to be https, or on this machine")
	}
	token := []byte(os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN"))
	if path := os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"); path != "" {
		if token, err = os.ReadFile(path); err != nil {
			return nil, err
		}
	}
	return ask(ctx, http.MethodGet, address, "Authorization", strings.TrimSpace(string(token)))
}

// fromInstance speaks version 2 of the instance metadata service.
func fromInstance(ctx context.Context) ([]byte, error) {
	if strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		return nil, errors.New("AWS_EC2_METADATA_DISABLED is set")
	}
	base := strings.TrimSuffix(cmp.Or(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "http://169.254.169.254"), "/") + "/latest/"
	token, err := ask(ctx, http.MethodPut, base+"api/token", "X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
	if err != nil {
		return nil, err
	}
	base += "meta-data/iam/security-credentials/"
	name, err := ask(ctx, http.MethodGet, base, "X-Aws-Ec2-Metadata-Token", string(token))
	if err != nil {
		return nil, err
	}
	return ask(ctx, http.MethodGet, base+strings.TrimSpace(string(name)), "X-Aws-Ec2-Metadata-Token", string(token))
}

// ask makes one request of a local service, never by way of a proxy.
func ask(ctx context.Context, method, address, header, value string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	if value != "" {
		request.Header.Set(header, value)
	}
	text, _, err := exchange(&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 3 * time.Second, CheckRedirect: stayPut}, request)
	return text, err
}
