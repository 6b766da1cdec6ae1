package api

import (
	"net/http"
	"strings"

	"github.com/sluice/sluice/internal/config/secrets"
)

// hidingSecrets takes the secrets of the keystore and of mounted files out of every answer, whatever
// put them there. Handlers write each document or line whole, so no secret is cut in two.
func hidingSecrets(store *secrets.Store, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The other posts work on the caller's own draft, which gets no variables and must come back whole.
		if r.Method != http.MethodPost || r.URL.Path == "/ui/api/trace" {
			w = hidingWriter{w, store}
		}
		next.ServeHTTP(w, r)
	})
}

type hidingWriter struct {
	http.ResponseWriter
	store *secrets.Store
}

// Unwrap serves http.ResponseController.
func (w hidingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Write leaves the files of the pages as they are.
func (w hidingWriter) Write(p []byte) (int, error) {
	if kind := w.Header().Get("Content-Type"); strings.Contains(kind, "json") || strings.HasPrefix(kind, "text/plain") {
		return w.store.Hiding(w.ResponseWriter).Write(p)
	}
	return w.ResponseWriter.Write(p)
}
