package tlsconfig

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
)

// renewing is a value that is made from files, and made again once they have changed. It looks at
// each use, which is a handshake and costs far more than that. It is safe for concurrent use.
type renewing[T any] struct {
	paths []string
	load  func() (T, error)
	log   *slog.Logger

	mu    sync.Mutex
	value T
	tried [sha256.Size]byte // the content that load last saw
}

func newRenewing[T any](log *slog.Logger, load func() (T, error), paths ...string) (*renewing[T], error) {
	log = cmp.Or(log, slog.New(slog.DiscardHandler))
	r := &renewing[T]{paths: slices.DeleteFunc(paths, func(path string) bool { return path == "" }), load: load, log: log}
	r.tried, _ = r.look() // load decides what will do at the start
	var err error
	r.value, err = load()
	return r, err
}

// look returns a digest of the files, and an error if one is not whole.
func (r *renewing[T]) look() (digest [sha256.Size]byte, err error) {
	sum := sha256.New()
	for _, path := range r.paths {
		if info, failure := os.Stat(path); failure == nil && !info.Mode().IsRegular() {
			continue // a pipe can be read only once
		}
		data, failure := os.ReadFile(path)
		if failure != nil {
			err = failure
		} else if bytes.Count(data, []byte("-----BEGIN ")) != bytes.Count(data, []byte("-----END ")) {
			err = fmt.Errorf("%s ends in the middle of a PEM block", path)
		}
		fmt.Fprintf(sum, "%d %s", len(data), data)
	}
	sum.Sum(digest[:0])
	return digest, err
}

// current returns the latest value that the files gave without an error.
func (r *renewing[T]) current() T {
	digest, err := r.look()
	r.mu.Lock()
	defer r.mu.Unlock()
	if digest == r.tried {
		return r.value
	}
	r.tried = digest
	var value T
	if err == nil {
		value, err = r.load()
	}
	if err != nil {
		r.log.Warn("the TLS files have changed and cannot be used, so the old ones stay in use", "error", err)
		return r.value
	}
	r.value = value
	r.log.Info("using the renewed TLS files", "files", r.paths)
	return r.value
}

func (s Settings) renewingIdentity() (*renewing[[]tls.Certificate], error) {
	return newRenewing(s.Log, s.identity, append([]string{s.Certificate, s.Key, s.Keystore}, s.ExtraChain...)...)
}

func (s Settings) renewingPool() (*renewing[*x509.CertPool], error) {
	return newRenewing(s.Log, s.pool, append([]string{s.Truststore}, s.Authorities...)...)
}
