package fluent

import (
	"bufio"
	"crypto/rand"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sluice/sluice/event"
)

// Peer is one end of the handshake, by which each end proves that it has the shared key.
type Peer struct {
	Hostname, SharedKey string
}

func digest(parts ...string) string {
	sum := sha512.Sum512([]byte(strings.Join(parts, "")))
	return hex.EncodeToString(sum[:])
}

func proves(got event.Value, parts ...string) bool {
	return subtle.ConstantTimeCompare([]byte(got.Text()), []byte(digest(parts...))) == 1
}

func expect(r *bufio.Reader, verb string, n int) ([]event.Value, error) {
	v, err := ReadValue(r)
	if err != nil {
		return nil, fmt.Errorf("waiting for %s, since shared_key is set: %w", verb, err)
	}
	items := v.Items()
	if len(items) < n || items[0].Text() != verb {
		return nil, fmt.Errorf("the other end sent no %s; it may have no shared key", verb)
	}
	return items, nil
}

func write(w io.Writer, v event.Value) error {
	_, err := w.Write(AppendValue(nil, v))
	return err
}

// Greet is the client's side. username and password are for servers that ask for them.
func (p Peer) Greet(r *bufio.Reader, w io.Writer, username, password string) error {
	helo, err := expect(r, "HELO", 2)
	if err != nil {
		return err
	}
	nonce, _ := helo[1].Object().Get("nonce")
	auth, _ := helo[1].Object().Get("auth")
	salt, proof := rand.Text()[:16], ""
	if auth.Text() != "" {
		proof = digest(auth.Text(), username, password)
	}
	if err := write(w, event.Strings("PING", p.Hostname, salt, digest(salt, p.Hostname, nonce.Text(), p.SharedKey), username, proof)); err != nil {
		return err
	}
	pong, err := expect(r, "PONG", 5)
	switch {
	case err != nil:
		return err
	case !pong[1].Bool():
		return fmt.Errorf("the server refused us: %.200q", pong[2].Text())
	case !proves(pong[4], salt, pong[3].Text(), nonce.Text(), p.SharedKey):
		return errors.New("the server has another shared_key")
	}
	return nil
}

// Challenge is the server's side. If there are users, the client has to be one of them.
func (p Peer) Challenge(r *bufio.Reader, w io.Writer, users map[string]string) error {
	nonce, auth := rand.Text()[:16], ""
	if len(users) > 0 {
		auth = rand.Text()[:16]
	}
	options := new(event.Object)
	options.Set(nil, "nonce", event.String(nonce))
	options.Set(nil, "auth", event.String(auth))
	options.Set(nil, "keepalive", event.Bool(true))
	if err := write(w, event.Array(event.String("HELO"), options.Value())); err != nil {
		return err
	}
	ping, err := expect(r, "PING", 6)
	if err != nil {
		return err
	}
	salt, username := ping[2].Text(), ping[4].Text()
	refusal, proof := "", ""
	password, known := users[username]
	if !proves(ping[3], salt, ping[1].Text(), nonce, p.SharedKey) {
		refusal = "shared_key mismatch"
	} else if len(users) > 0 && (!proves(ping[5], auth, username, password) || !known) {
		refusal = "username/password mismatch"
	} else {
		proof = digest(salt, p.Hostname, nonce, p.SharedKey)
	}
	err = write(w, event.Array(event.String("PONG"), event.Bool(refusal == ""), event.String(refusal), event.String(p.Hostname), event.String(proof)))
	if refusal != "" {
		return errors.New(refusal)
	}
	return err
}
