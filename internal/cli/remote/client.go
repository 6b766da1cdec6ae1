// Package remote is the client of a running process's API.
package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/cli/screen"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/text/textfile"
)

// PasswordVariable names the environment variable that commands take the password from.
const PasswordVariable = "SLUICE_API_PASSWORD"

const timeout = 10 * time.Second

// Options say where the API is, and how to be let in.
type Options struct {
	URL, User, Password string
	// CA is a PEM file of certificates to trust in place of the system's.
	CA string
}

// Client calls one API. Its errors are safe to print.
type Client struct {
	// URL is where the API is.
	URL string

	user, password string
	http           *http.Client
}

// New checks the options, and connects to nothing yet.
func New(o Options) (*Client, error) {
	if !strings.Contains(o.URL, "://") {
		o.URL = "http://" + o.URL
	}
	base, err := url.Parse(o.URL)
	switch {
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || base.RawQuery != "" || base.Fragment != "":
		return nil, errors.New("--url takes the API's address, such as http://127.0.0.1:9600")
	case base.User != nil:
		return nil, errors.New("--url must hold no login, which other users could see; give --user, and the password in " + PasswordVariable)
	case o.User != "" && o.Password == "":
		return nil, errors.New("--user needs the password in the environment variable " + PasswordVariable)
	case o.CA != "" && base.Scheme != "https":
		return nil, errors.New("--ca needs a --url that starts with https://")
	}
	transport := httpclient.Transport{ConnectTimeout: timeout, SocketTimeout: timeout}.New()
	if o.CA != "" {
		pem, err := textfile.Read(o.CA)
		if err != nil {
			return nil, fmt.Errorf("--ca: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(pem)) {
			return nil, fmt.Errorf("--ca: %s holds no PEM certificate", o.CA)
		}
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		URL: strings.TrimSuffix(base.String(), "/"), user: o.User, password: o.Password,
		http: &http.Client{Transport: transport, CheckRedirect: stay},
	}, nil
}

// refusal is an answer other than 200.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func (c *Client) get(ctx context.Context, path string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+path, nil)
	if err != nil {
		return nil, err
	}
	if c.user != "" {
		request.SetBasicAuth(c.user, c.password)
	}
	response, err := c.http.Do(request)
	if err != nil {
		hint := "give the address that `sluice run` logs with --url"
		if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
			hint = "name its certificate authority with --ca"
		}
		return nil, fmt.Errorf("cannot reach the API at %s: %s; %s", c.URL, screen.Safe(cmp.Or(errors.Unwrap(err), err).Error()), hint)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	var body struct{ Error struct{ Message string } }
	_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&body) // or else the status must do
	message := screen.Safe(body.Error.Message)
	if response.StatusCode == http.StatusUnauthorized {
		message = "the API refuses the login; give --user, and the password in " + PasswordVariable
	} else if message == "" || message == "Not Found" {
		message = fmt.Sprintf("%s answers %s; check that it is Sluice's API, and whether it needs https://", c.URL, screen.Safe(response.Status))
	}
	return nil, &refusal{response.StatusCode, message}
}

// Overview returns the state of every pipeline. Its texts are not yet safe to print.
func (c *Client) Overview(ctx context.Context) (*api.Overview, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	body, err := c.get(ctx, "/_sluice/top")
	if err != nil {
		return nil, err
	}
	defer body.Close()
	o := new(api.Overview)
	if err := json.NewDecoder(io.LimitReader(body, 256<<20)).Decode(o); err != nil || o.Pipelines == nil {
		return nil, fmt.Errorf("the answer of %s is not that of Sluice's API", c.URL)
	}
	return o, nil
}

// Pick returns the pipeline with the given id, or with an empty id the only one.
func Pick(o *api.Overview, id string) (*api.PipelineOverview, error) {
	var ids []string
	for i, p := range o.Pipelines {
		ids = append(ids, screen.Safe(p.ID))
		if p.ID == id || id == "" && len(o.Pipelines) == 1 {
			return &o.Pipelines[i], nil
		}
	}
	if ids == nil {
		return nil, errors.New("no pipeline is running yet")
	}
	return nil, fmt.Errorf("--pipeline must name one of %s", strings.Join(ids, ", "))
}
