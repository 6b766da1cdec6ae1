package bulk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/wire/elastic"
)

// Lifecycle says how to write through a rollover alias under index lifecycle management.
type Lifecycle struct {
	Alias, Pattern, Policy string
	// Required makes a server without lifecycle management an error, not a reason to go without.
	Required bool
}

// DefaultPolicy is the one policy that the output creates if it is missing.
const DefaultPolicy = "logstash-policy"

// Server is what a cluster says of itself.
type Server struct {
	OpenSearch   bool
	Major, Minor int
	// Flavor is "default", "oss" or "serverless" for Elasticsearch.
	Flavor      string
	ClusterUUID string
}

// hasLogTypes reports whether the server has the field types wildcard, flattened and match_only_text.
func (s Server) hasLogTypes() bool {
	return !s.OpenSearch && !s.before(7, 14) && (s.Flavor == "default" || s.Flavor == "serverless")
}

func (s Server) before(major, minor int) bool {
	return !s.OpenSearch && (s.Major < major || s.Major == major && s.Minor < minor)
}

// ready returns the plan, and sets the cluster up if no host has yet. Every step can be repeated,
// so hosts do not wait for each other: one that is silent holds up only its own attempts.
func (h *host) ready(ctx context.Context) (*plan, error) {
	if p := h.plan.Load(); p != nil {
		return p, nil
	}
	select {
	case h.settingUp <- struct{}{}:
		defer func() { <-h.settingUp }()
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for the cluster to be set up: %w", ctx.Err())
	}
	if h.plan.Load() == nil {
		p, err := h.setUp(ctx)
		if err != nil {
			return nil, err
		}
		h.plan.Store(p)
	}
	return h.plan.Load(), nil
}

func (h *host) setUp(ctx context.Context) (*plan, error) {
	p := &plan{Config: h.Config, typed: h.DocumentType.String() != "", openPipeline: !h.env.IsSet("pipeline")}
	server, err := h.meet(ctx, p)
	if err != nil {
		return nil, err
	}
	if p.ManageTemplate {
		if err := h.installTemplate(ctx, server, p.Lifecycle); err != nil {
			if h.needsTemplate(ctx, p, elastic.Status(err)) {
				return nil, fmt.Errorf("installing the index template (set manage_template to false to go without it): %w", err)
			}
			h.env.Log.Error("the index template was refused, so the cluster's own templates apply", "reason", err)
		}
	}
	if p.Lifecycle != nil {
		if err := h.bootstrap(ctx, p.Lifecycle); err != nil {
			return nil, fmt.Errorf("setting up lifecycle management: %w", err)
		}
		p.Index = event.ParseTemplate(p.Lifecycle.Alias)
	}
	p.openIndex = p.Stream == nil && p.Index.String() == DefaultIndex(h.env)
	p.indexHasFields = len(p.Index.Fields()) > 0
	return p, nil
}

// meet asks the server what it is, and suits the plan to it. A server that does not say is an error
// only if the plan depends on it.
func (h *host) meet(ctx context.Context, p *plan) (Server, error) {
	needed := p.typed || p.Stream != nil || p.Lifecycle != nil || p.ManageTemplate && p.TemplateAPI == "auto"
	if !needed && !p.Monitored {
		return Server{}, nil
	}
	server, err := h.identify(ctx)
	if _, unreachable := errors.AsType[net.Error](err); unreachable || err != nil && needed {
		return Server{}, err
	}
	p.clusterUUID = server.ClusterUUID
	if !needed {
		return server, nil
	}
	return server, p.suit(server)
}

// needsTemplate reports whether events must wait after an installation failed with this status. An
// index keeps the mappings and the lifecycle that it was created with, so none is created without a
// template that was meant for it.
func (h *host) needsTemplate(ctx context.Context, p *plan, status int) bool {
	switch {
	case status/100 != 4, status == http.StatusUnauthorized, status == http.StatusTooManyRequests:
		return true
	case p.Lifecycle != nil:
		found, _ := h.exists(ctx, http.MethodHead, "/"+url.PathEscape(p.Lifecycle.Alias))
		return !found
	case status == http.StatusBadRequest:
		return !h.template.IsNull() || strings.HasPrefix(p.Index.String(), DefaultName(h.env)+"-")
	}
	return false // many users may write, and leave templates to an administrator
}

// suit leaves out of the plan what the server does not have, or says why it cannot.
func (p *plan) suit(s Server) error {
	switch {
	case s.before(7, 0):
		return fmt.Errorf("the server is Elasticsearch %d, and the oldest that is supported is 7", s.Major)
	case p.Stream != nil && s.before(7, 9):
		return errors.New("data streams need Elasticsearch 7.9 or later; set data_stream to false")
	case p.Lifecycle != nil && (s.OpenSearch || s.Flavor == "oss" || s.Flavor == "serverless"):
		if p.Lifecycle.Required {
			return errors.New("the server has no index lifecycle management; set ilm_enabled to false")
		}
		p.Lifecycle = nil
	}
	p.typed = p.typed && (s.before(8, 0) || s.OpenSearch && s.Major == 1)
	return nil
}

func (h *host) call(ctx context.Context, method, target string, body []byte) ([]byte, error) {
	return h.node.Do(ctx, elastic.Request{Method: method, Target: h.prefix() + target, Body: body}, nil)
}

func (h *host) exists(ctx context.Context, method, target string) (bool, error) {
	_, err := h.call(ctx, method, target, nil)
	if elastic.Status(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil, err
}

func (h *host) identify(ctx context.Context) (Server, error) {
	body, err := h.call(ctx, http.MethodGet, "/", nil)
	if h.Assumed != nil && elastic.Status(err)/100 == 4 {
		return *h.Assumed, nil
	} else if err != nil {
		return Server{}, err
	}
	var root struct {
		Tagline     string
		ClusterUUID string `json:"cluster_uuid"`
		Version     struct {
			Number string
			Flavor string `json:"build_flavor"`
		}
	}
	if json.Unmarshal(body, &root) != nil {
		return Server{}, fmt.Errorf("%s is neither Elasticsearch nor OpenSearch: it answers %q", h.node.URL.Host, notice.Excerpt(string(body)))
	}
	// OpenSearch may give the number of Elasticsearch 7.10, but keeps its own tagline.
	s := Server{OpenSearch: strings.Contains(root.Tagline, "OpenSearch"), Flavor: root.Version.Flavor, ClusterUUID: root.ClusterUUID}
	parts := strings.Split(root.Version.Number+".", ".")
	s.Major, _ = strconv.Atoi(parts[0])
	s.Minor, _ = strconv.Atoi(parts[1])
	if s.Major == 0 { // a service that only speaks the protocol
		return *cmp.Or(h.Assumed, &Server{Major: 8}), nil
	}
	return s, nil
}

// bootstrap makes sure of the policy, and of a first index behind the alias. Without them, writing
// to the alias would create a plain index of its name.
func (h *host) bootstrap(ctx context.Context, l *Lifecycle) error {
	policy := "/_ilm/policy/" + url.PathEscape(l.Policy)
	found, err := h.exists(ctx, http.MethodGet, policy)
	switch {
	case err != nil, found:
	case l.Policy == DefaultPolicy:
		_, err = h.call(ctx, http.MethodPut, policy, []byte(`{"policy":{"phases":{"hot":{"actions":{"rollover":{"max_age":"30d","max_size":"50gb"}}}}}}`))
	default:
		err = fmt.Errorf("the policy %q does not exist; create it", l.Policy)
	}
	if err != nil {
		return err
	}
	if found, err = h.exists(ctx, http.MethodHead, "/"+url.PathEscape(l.Alias)); found || err != nil {
		return err
	}
	body, err := json.Marshal(object{"aliases": object{l.Alias: object{"is_write_index": true}}})
	if err != nil {
		return err
	}
	if _, err = h.call(ctx, http.MethodPut, "/"+url.QueryEscape("<"+l.Alias+"-"+l.Pattern+">"), body); err != nil {
		if found, _ = h.exists(ctx, http.MethodHead, "/"+url.PathEscape(l.Alias)); found { // another sender was first
			return nil
		}
	}
	return err
}
