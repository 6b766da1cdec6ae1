package ruby

import (
	secure "crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"

	"github.com/google/uuid"
)

// random is rand.
func random(c call) Value {
	switch limit := c.arg(0).(type) {
	case *Range:
		first, bothInts := limit.first.(Int)
		if _, ok := limit.last.(Int); !ok || !bothInts {
			return Float(toFloat(limit.first) + rand.Float64()*(toFloat(limit.last)-toFloat(limit.first)))
		}
		if size := toInt(c.send(limit, "size")); size > 0 {
			return first + Int(rand.IntN(size))
		}
		return nil
	case Int, Float:
		if n := toInt(c.send(limit, "abs")); n > 0 {
			return Int(rand.IntN(n))
		}
	case *BigInt:
		n, err := secure.Int(secure.Reader, toBig(c.send(limit, "abs")))
		check(err)
		return bigValue(n)
	}
	return Float(rand.Float64())
}

func defineRandom() {
	scaled := func(c call) Value {
		if limit, ok := c.arg(0).(Float); ok {
			return limit * Float(rand.Float64())
		}
		return random(c)
	}
	module("Random").static("rand", 0, 1, scaled)
	d := module("SecureRandom")
	bytes := func(c call) []byte {
		n := toSize(Int(c.levels(16)))
		c.charge(n, 2)
		b := make([]byte, n)
		_, _ = secure.Read(b) // it never fails
		return b
	}
	d.static("random_number rand", 0, 1, scaled)
	d.static("uuid", 0, 0, func(c call) Value { return c.made(uuid.NewString()) })
	d.static("random_bytes bytes", 0, 1, func(c call) Value { return c.bytes(bytes(c)) })
	d.static("hex", 0, 1, func(c call) Value { return c.str(hex.EncodeToString(bytes(c))) })
	d.static("base64", 0, 1, func(c call) Value { return c.str(base64.StdEncoding.EncodeToString(bytes(c))) })
	d.static("urlsafe_base64", 0, 1, func(c call) Value { return c.str(base64.RawURLEncoding.EncodeToString(bytes(c))) })
	d.static("alphanumeric", 0, 1, func(c call) Value {
		const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
		b := bytes(c)
		for i := range b {
			b[i] = letters[rand.IntN(len(letters))]
		}
		return c.str(string(b))
	})
}
