package api

import (
	"net/http"
	"strings"
)

// servePage answers a request for the web UI, and reports false for any other. A link from another
// site may open the page; only the page itself may call its routes.
func (h *handler) servePage(w http.ResponseWriter, r *http.Request) bool {
	if h.UI == nil || r.URL.Path != "/ui" && !strings.HasPrefix(r.URL.Path, "/ui/") {
		return false
	}
	if strings.HasPrefix(r.URL.Path, "/ui/api/") && crossOrigin(r) {
		fail(w, r, &failure{http.StatusForbidden, "cross-origin requests are refused"})
		return true
	}
	locked := ""
	if h.guard.exposed() {
		locked = "The API is open to other machines without a password, so options, events and the editor are off. Set api.auth.type to basic to use them."
	}
	h.UI.Serve(w, r, locked)
	return true
}
