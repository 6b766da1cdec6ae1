package kubernetes

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/plugin"
)

// APIOptions say how the API is reached. Inside a pod, the defaults are right.
type APIOptions struct {
	URL          string        `opt:"url" help:"The API server; by default that of the cluster in which Sluice runs."`
	TokenFile    string        `opt:"token_file,advanced" default:"/var/run/secrets/kubernetes.io/serviceaccount/token" help:"The file with the bearer token. It is read for each request, so the token may rotate."`
	TokenCommand string        `opt:"token_command,advanced" help:"A shell command that prints the token, in place of token_file."`
	TokenTTL     time.Duration `opt:"token_ttl,advanced" default:"10 minutes" min:"0" help:"How long the token of token_command is used."`
	ClusterCA    []string      `opt:"cluster_ca,advanced" default:"/var/run/secrets/kubernetes.io/serviceaccount/ca.crt" help:"Globs of PEM files with the cluster's authorities, which count if the ssl options name none."`
	ServerName   string        `opt:"ssl_server_name,advanced" help:"The name that the server's certificate has, if it is not the URL's host."`
	KubeletURL   string        `opt:"kubelet_url,advanced" help:"Fetches pods from this kubelet, such as https://127.0.0.1:10250, and not from the API server. There is then no watch."`
	PreloadDir   string        `opt:"preload_dir,advanced" help:"A folder with pods in NAMESPACE_POD.meta and namespaces in NAMESPACE.namespace_meta, as JSON. They are not fetched."`
	tlsconfig.Client
}

const (
	requestTimeout = 30 * time.Second
	// connections is one for the watch, and a few for single objects.
	connections = 5
)

var (
	errNotFound = errors.New("not found")
	// errExpired says that the server cannot go on from a version, so the pods must be listed again.
	errExpired = errors.New("the resource version has expired")
)

// api reads from the API server. It is safe for concurrent use once it is open.
type api struct {
	APIOptions
	tls       *tls.Config
	maxBytes  int64
	transport *http.Transport

	mu           sync.Mutex // guards the token of the command
	token        string
	tokenExpires time.Time
}

func newAPI(o APIOptions, env *plugin.Env) *api {
	inCluster := net.JoinHostPort(cmp.Or(os.Getenv("KUBERNETES_SERVICE_HOST"), "kubernetes.default.svc"), cmp.Or(os.Getenv("KUBERNETES_SERVICE_PORT"), "443"))
	o.URL = strings.TrimRight(cmp.Or(o.URL, "https://"+inCluster), "/")
	for option, text := range map[string]string{"url": o.URL, "kubelet_url": o.KubeletURL} {
		u, err := url.Parse(text)
		if text != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
			env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s takes a URL that starts with https:// or http://", option)
		}
	}
	return &api{APIOptions: o, tls: o.Config(env, true), maxBytes: int64(env.Limits.DecompressedBytes)}
}

// open reads the cluster's authorities, which are not there where a config is only checked.
func (a *api) open() error {
	var files []string
	for _, pattern := range a.ClusterCA {
		found, _ := filepath.Glob(pattern) // a bad pattern finds nothing
		files = append(files, found...)
	}
	if a.tls != nil && a.tls.RootCAs == nil && len(files) > 0 {
		cluster, err := tlsconfig.Settings{Authorities: files, Verification: a.SSLVerificationMode}.Client()
		if err != nil {
			return fmt.Errorf("cluster_ca: %w", err)
		}
		a.tls.RootCAs, a.tls.VerifyConnection = cluster.RootCAs, cluster.VerifyConnection
	}
	if a.tls != nil {
		a.tls.ServerName = a.ServerName
	}
	a.transport = httpclient.Transport{TLS: a.tls, ConnectTimeout: 10 * time.Second, SocketTimeout: requestTimeout, PoolMaxPerRoute: connections}.New()
	return nil
}

func (a *api) close() {
	if a.transport != nil {
		a.transport.CloseIdleConnections()
	}
}

// bearer returns the token, or "" if there is no such file, as behind kubectl proxy.
func (a *api) bearer(ctx context.Context) (string, error) {
	if a.TokenCommand == "" {
		data, err := os.ReadFile(a.TokenFile)
		if errors.Is(err, fs.ErrNotExist) {
			return "", nil
		}
		return strings.TrimSpace(string(data)), err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Now().Before(a.tokenExpires) {
		return a.token, nil
	}
	command := exec.CommandContext(ctx, "/bin/sh", "-c", a.TokenCommand)
	command.WaitDelay = time.Second
	data, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("token_command: %w", err)
	}
	a.token, a.tokenExpires = strings.TrimSpace(string(data)), time.Now().Add(a.TokenTTL)
	return a.token, nil
}

// status is how the API says what went wrong.
type status struct {
	Message string `json:"message"`
}

// stream makes a request, and returns the body of a success. It follows no redirect.
func (a *api) stream(ctx context.Context, address string) (io.ReadCloser, error) {
	token, err := a.bearer(ctx)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "sluice")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := a.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	var s status
	_ = json.NewDecoder(io.LimitReader(response.Body, 4096)).Decode(&s) // a proxy's answer has no message
	switch response.StatusCode {
	case http.StatusNotFound:
		return nil, errNotFound
	case http.StatusGone:
		return nil, errExpired
	}
	return nil, fmt.Errorf("the server answered %s: %s", response.Status, s.Message)
}

// get reads one JSON answer.
func (a *api) get(ctx context.Context, address string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := a.stream(ctx, address)
	if err != nil {
		return err
	}
	defer body.Close()
	data, err := io.ReadAll(http.MaxBytesReader(nil, body, a.maxBytes))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// podList is one page of pods.
type podList struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
		Continue        string `json:"continue"`
	} `json:"metadata"`
	Items []object `json:"items"`
}

// fetch returns the pod or the namespace that has a valid name now.
func (a *api) fetch(ctx context.Context, n name) (*object, error) {
	file, path := n.namespace+".namespace_meta", "/api/v1/namespaces/"+n.namespace
	if n.pod != "" {
		file, path = n.namespace+"_"+n.pod+".meta", path+"/pods/"+n.pod
	}
	o := new(object)
	err := a.preloaded(file, o)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
	case n.pod != "" && a.KubeletURL != "":
		return a.fromKubelet(ctx, n)
	default:
		err = a.get(ctx, a.URL+path, o)
	}
	o.Metadata.Namespace, o.Metadata.Name = n.namespace, n.pod
	if n.pod == "" {
		o.Metadata.Namespace, o.Metadata.Name = "", n.namespace
	}
	return o, err
}

func (a *api) preloaded(file string, into *object) error {
	if a.PreloadDir == "" {
		return fs.ErrNotExist
	}
	data, err := os.ReadFile(filepath.Join(a.PreloadDir, file))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func (a *api) fromKubelet(ctx context.Context, n name) (*object, error) {
	var list podList
	if err := a.get(ctx, strings.TrimRight(a.KubeletURL, "/")+"/pods", &list); err != nil {
		return nil, err
	}
	for _, o := range list.Items {
		if o.name() == n {
			return &o, nil
		}
	}
	return nil, errNotFound
}
