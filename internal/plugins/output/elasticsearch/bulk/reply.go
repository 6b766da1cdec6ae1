package bulk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/wire/elastic"
	"github.com/sluice/sluice/plugin"
)

// readReply records the outcome of each item that was not simply stored.
func (c *cluster) readReply(q *request, r *plugin.Results) error {
	body, sent := q.reply, q.sent
	if allStored(body) {
		return nil
	}
	var reply struct {
		Errors *bool                             `json:"errors"`
		Items  []map[string]*elastic.StatusError `json:"items"`
	}
	if err := json.Unmarshal(body, &reply); err != nil || reply.Errors == nil && len(reply.Items) == 0 {
		return fmt.Errorf("the reply is not that of a bulk request: %q", notice.Excerpt(string(body)))
	}
	if reply.Errors != nil && !*reply.Errors {
		return nil
	}
	if len(reply.Items) != len(sent) {
		return fmt.Errorf("the reply has %d results for %d events", len(reply.Items), len(sent))
	}
	for i, results := range reply.Items {
		outcome := errNoResult
		for action, result := range results {
			if result != nil {
				outcome = c.itemOutcome(q, sent[i], action, result)
			}
		}
		r.Set(sent[i].event, outcome)
	}
	return nil
}

var errNoResult = errors.New("the reply has no result for the event")

// allStored reports whether a reply says "errors":false before anything nested.
func allStored(body []byte) bool {
	head, ok := bytes.CutPrefix(body, []byte("{"))
	if end := bytes.IndexAny(head, "[{\\"); end >= 0 {
		head = head[:end]
	}
	return ok && bytes.Contains(head, []byte(`"errors":false`))
}

func (c *cluster) itemOutcome(q *request, sent item, action string, result *elastic.StatusError) error {
	status, kind := result.Status, result.Cause.Type
	switch {
	case status/100 == 2, status == http.StatusNotFound && action == "delete" && kind == "":
		return nil
	// The server has the document already, or a later version of it. An update, though, is lost.
	case status == http.StatusConflict && action != "update", slices.Contains(c.DropTypes, kind):
		if !slices.Contains(c.SilenceErrors, kind) {
			c.passed.Warn(c.env.Log, "the server passed over an event", "reason", result)
		}
		return nil
	case status == http.StatusBadRequest, status == http.StatusNotFound, status == http.StatusConflict, slices.Contains(c.DeadStatuses, status):
		return plugin.Rejected(result)
	// Rights are checked before names, so a name that no role could help is forbidden too.
	case status == http.StatusForbidden && kind == "security_exception" && q.choseBadIndex(sent, result.Cause):
		return plugin.Rejected(result)
	case status == http.StatusRequestEntityTooLarge:
		return plugin.Divisible(result)
	}
	return throttled(result)
}

// refused classifies the failure of a whole request, which one item may have caused.
func (q *request) refused(err error, r *plugin.Results) error {
	refusal, ok := errors.AsType[*elastic.StatusError](err)
	if !ok {
		return err
	}
	status, cause := refusal.Status, refusal.Cause
	if status == http.StatusRequestEntityTooLarge || status == http.StatusBadRequest && blamesAnItem(cause) {
		return plugin.Divisible(err)
	}
	mayBeAName := status == http.StatusBadRequest || status == http.StatusForbidden || status == http.StatusInternalServerError
	if !mayBeAName || cause.Type == "" {
		return throttled(err)
	}
	for _, sent := range q.sent {
		index, chosen := q.chosenIndex(sent)
		switch {
		case !chosen:
		case isDateMath(index) && blamesDateMath(cause):
			return plugin.Divisible(err)
		case isBadName(index):
			r.Set(sent.event, plugin.Rejected(fmt.Errorf("%.300q cannot be the name of an index: %w", index, err)))
		}
	}
	return err
}

// blamesAnItem reports whether a server refused a request because it could not read one item.
func blamesAnItem(c elastic.Cause) bool {
	switch c.Type {
	case "action_request_validation_exception", "x_content_parse_exception", "json_parse_exception", "parsing_exception":
		return true
	case "illegal_argument_exception":
		reason := strings.ToLower(c.Reason)
		if strings.HasPrefix(reason, "request [") { // a parameter of the config
			return false
		}
		return strings.Contains(reason, "action/metadata line") || strings.Contains(reason, "version") || strings.Contains(reason, "_id")
	}
	return false
}

func throttled(err error) error {
	if refusal, ok := errors.AsType[*elastic.StatusError](err); ok && refusal.Status == http.StatusTooManyRequests {
		return plugin.Throttled(err, refusal.Wait)
	}
	return err
}
