// Package secrets gives the values of ${NAME} that are kept outside the environment: in Logstash's
// keystore, and in files as containers mount them. It also takes those values out of any text that
// is to be shown.
package secrets

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/text/textfile"
)

// Store looks up variables. It is safe for concurrent use. Each secret is read once, so that all
// parts of a process see the same value.
type Store struct {
	environment graph.Variables
	folder      string
	keystore    *keystore

	mu    sync.Mutex
	known map[string]string
	// hidden has the spellings of the known secrets, the longest first. It is replaced, never changed.
	hidden []string
}

// Open returns the store of a keystore and a folder of files, neither of which need exist. After an
// error, which is about the keystore, the store works without that.
func Open(environment graph.Variables, keystorePath, folder string) (*Store, error) {
	s := &Store{environment: environment, folder: folder, known: map[string]string{}}
	file, err := os.ReadFile(keystorePath)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	password, _, err := s.Find(passwordVariable)
	if err == nil {
		s.keystore, err = openKeystore(file, password)
	}
	return s, err
}

// Lookup is a graph.Variables. A secret that cannot be read counts as not set; Check reports it.
func (s *Store) Lookup(name string) (string, bool) {
	value, found, err := s.Find(name)
	return value, found && err == nil
}

// Find looks in the keystore first, as Logstash does, and then in the environment. After those come
// the file that the variable NAME_FILE names, and the file NAME in the folder.
func (s *Store) Find(name string) (value string, found bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value, found = s.known[name]; found {
		return value, true, nil
	}
	value, found, err = s.keystore.lookup(name)
	if !found {
		if value, found = s.inEnvironment(name); found {
			return value, true, nil
		}
		value, found, err = s.inFile(name)
	}
	if found && err == nil {
		s.known[name] = value
		s.hidden = withSpellings(s.hidden, value)
	}
	return value, found, err
}

func (s *Store) inEnvironment(name string) (string, bool) {
	if s.environment == nil {
		return "", false
	}
	return s.environment(name)
}

func (s *Store) inFile(name string) (value string, found bool, err error) {
	if path, isFile := strings.CutPrefix(name, graph.FileVariable); isFile {
		value, err = readSecret(path)
		return value, true, err
	}
	if path, _ := s.inEnvironment(name + "_FILE"); path != "" {
		value, err = readSecret(path)
		if err != nil {
			err = fmt.Errorf("%s_FILE: %w", name, err)
		}
		return value, true, err
	}
	if s.folder == "" {
		return "", false, nil
	}
	for _, spelling := range []string{name, strings.ToLower(name)} {
		path := filepath.Join(s.folder, spelling)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			value, err = readSecret(path)
			return value, true, err
		}
	}
	return "", false, nil
}

// maxBytes is the most that Kubernetes and Docker allow for a secret.
const maxBytes = 1 << 20

// readSecret returns the text of a file without its last line ending.
func readSecret(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxBytes {
		return "", fmt.Errorf("%s has more than 1 MiB, so it is no secret", path)
	}
	text, err := textfile.Read(path)
	return strings.TrimRight(text, "\n"), err
}

// Check returns why secrets that the text names cannot be read.
func (s *Store) Check(text string) (errs []error) {
	seen := map[string]bool{}
	note := graph.Variables(func(name string) (string, bool) {
		if _, _, err := s.Find(name); err != nil && !seen[name] {
			errs = append(errs, fmt.Errorf("cannot read the secret %s: %w", name, err))
		}
		seen[name] = true
		return "", true
	})
	_, _ = note.Expand(text) // every variable counts as set
	return errs
}
