package ruby

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"strings"
)

// Digest is a Digest::SHA256 or its like, or an OpenSSL::HMAC. It keeps its input, so that it can be
// copied, and read by several workers.
type Digest struct {
	header
	algorithm func() hash.Hash
	input     []byte
}

func (*Digest) kind() kind { return kindDigest }

func algorithms() map[string]func() hash.Hash {
	return map[string]func() hash.Hash{"MD5": md5.New, "SHA1": sha1.New, "SHA256": sha256.New, "SHA384": sha512.New384, "SHA512": sha512.New,
		"SHA224": sha256.New224}
}

// toAlgorithm takes a digest or its name.
func toAlgorithm(v Value) func() hash.Hash {
	if d, ok := v.(*Digest); ok {
		return d.algorithm
	}
	algorithm := algorithms()[strings.ReplaceAll(strings.ToUpper(toString(v)), "-", "")]
	if algorithm == nil {
		raise("RuntimeError", "Unsupported digest algorithm (%s)", toString(v))
	}
	return algorithm
}

func keyed(algorithm func() hash.Hash, key string) func() hash.Hash {
	return func() hash.Hash { return hmac.New(algorithm, []byte(key)) }
}

// digestForms are the methods that give a digest, each with how it writes one.
func digestForms() map[string]func(m *Machine, algorithm func() hash.Hash, input []byte) Value {
	form := func(write func(m *Machine, sum []byte) Value) func(*Machine, func() hash.Hash, []byte) Value {
		return func(m *Machine, algorithm func() hash.Hash, input []byte) Value {
			m.step(10 + len(input)>>5)
			h := algorithm()
			h.Write(input)
			return write(m, h.Sum(nil))
		}
	}
	return map[string]func(*Machine, func() hash.Hash, []byte) Value{
		"digest":       form(func(m *Machine, sum []byte) Value { return m.bytes(sum) }),
		"hexdigest":    form(func(m *Machine, sum []byte) Value { return m.str(m.text(hex.AppendEncode(m.buffer(), sum))) }),
		"base64digest": form(func(m *Machine, sum []byte) Value { return m.made(base64.StdEncoding.EncodeToString(sum)) }),
	}
}

func defineDigest() {
	d := classFor[*Digest](kindDigest, "Digest::Base")
	for name, algorithm := range algorithms() {
		for _, prefix := range []string{"Digest::", "OpenSSL::Digest::"} {
			defineAlgorithm(class[Value](prefix+name, lib.object), algorithm)
		}
	}
	defineAlgorithm(class[Value]("Digest::SHA2", lib.object), sha256.New)
	openssl := class[Value]("OpenSSL::Digest", lib.object)
	openssl.constants["Digest"] = openssl.Class
	openssl.static("new", 1, 2, func(c call) Value { return &Digest{algorithm: toAlgorithm(c.args[0]), input: []byte(c.textArg(1, ""))} })
	mac := class[Value]("OpenSSL::HMAC", lib.object)
	mac.static("new", 2, 2, func(c call) Value { return &Digest{algorithm: keyed(toAlgorithm(c.args[1]), toString(c.args[0]))} })
	for name, form := range digestForms() {
		openssl.static(name, 2, 2, func(c call) Value { return form(c.Machine, toAlgorithm(c.args[0]), []byte(toString(c.args[1]))) })
		mac.static(name, 3, 3, func(c call) Value {
			return form(c.Machine, keyed(toAlgorithm(c.args[0]), toString(c.args[1])), []byte(toString(c.args[2])))
		})
		d.def(name, 0, 1, func(c call, self *Digest) Value {
			if len(c.args) == 0 {
				return form(c.Machine, self.algorithm, self.input)
			}
			if len(self.input) > 0 {
				c.send(self, "reset")
			}
			return form(c.Machine, self.algorithm, []byte(toString(c.args[0])))
		})
	}
	d.get("to_s", func(c call, self *Digest) Value { return c.send(self, "hexdigest") })
	d.get("new", func(_ call, self *Digest) Value { return &Digest{algorithm: self.algorithm} })
	d.get("size length", func(_ call, self *Digest) Value { return Int(self.algorithm().Size()) })
	change := changer(d)
	change("update <<", 1, 1, func(c call, self *Digest) Value {
		c.charge(len(toString(c.args[0])), 1)
		self.input = append(self.input, toString(c.args[0])...)
		c.fits(self.input)
		return self
	})
	change("reset", 0, 0, func(_ call, self *Digest) Value {
		self.input = nil
		return self
	})
}

func defineAlgorithm(d definer[Value], algorithm func() hash.Hash) {
	d.static("new", 0, 0, func(call) Value { return &Digest{algorithm: algorithm} })
	for name, form := range digestForms() {
		d.static(name, 1, 1, func(c call) Value { return form(c.Machine, algorithm, []byte(toString(c.args[0]))) })
	}
}
