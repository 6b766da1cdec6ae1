package relp

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

var errMalformed = errors.New("this is not a RELP frame; plain syslog belongs on a syslog or tcp input")

// frame is "NUMBER COMMAND LENGTH DATA\n", or "NUMBER COMMAND 0\n".
type frame struct {
	number        int
	command, data string
}

// readFrame returns the next frame, with at most limit bytes of its data. It calls hold before the
// data takes more memory than r's buffer. The error is io.EOF only between frames.
func readFrame(r *bufio.Reader, limit int, hold func(size int) error) (frame, error) {
	if _, err := r.Peek(1); err != nil {
		return frame{}, err
	}
	f, length, err := readHeader(r)
	if err == nil && length > 0 {
		f.data, err = readData(r, length, limit, hold)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return f, err
}

func readHeader(r *bufio.Reader) (f frame, length int, err error) {
	if f.number, _, err = readNumber(r); err != nil {
		return f, 0, err
	}
	const longestCommand = 32
	command := make([]byte, 0, longestCommand)
	for {
		c, err := r.ReadByte()
		if err != nil {
			return f, 0, err
		}
		if c == ' ' {
			break
		}
		if len(command) == longestCommand {
			return f, 0, errMalformed
		}
		command = append(command, c)
	}
	f.command = string(command)
	length, end, err := readNumber(r)
	if err == nil && length == 0 && end == ' ' {
		err = readTrailer(r)
	}
	return f, length, err
}

// readNumber reads one to nine digits, and the space or newline that ends them.
func readNumber(r *bufio.Reader) (n int, end byte, err error) {
	for digits := 0; ; digits++ {
		c, err := r.ReadByte()
		switch {
		case err != nil:
			return 0, 0, err
		case digits > 0 && (c == ' ' || c == '\n'):
			return n, c, nil
		case digits == 9 || c < '0' || c > '9':
			return 0, 0, errMalformed
		}
		n = n*10 + int(c-'0')
	}
}

func readData(r *bufio.Reader, length, limit int, hold func(int) error) (string, error) {
	var data strings.Builder
	kept := min(length, limit)
	for data.Len() < kept {
		piece, err := r.Peek(min(kept-data.Len(), r.Size()))
		if err != nil {
			return "", err
		}
		if data.Len() > 0 {
			if err := hold(2 * (data.Len() + len(piece))); err != nil {
				return "", err
			}
		}
		data.Grow(len(piece))
		data.Write(piece)
		_, _ = r.Discard(len(piece)) // it is in the buffer
	}
	if _, err := r.Discard(length - kept); err != nil {
		return "", err
	}
	return data.String(), readTrailer(r)
}

func readTrailer(r *bufio.Reader) error {
	c, err := r.ReadByte()
	if err == nil && c != '\n' {
		return fmt.Errorf("a RELP frame is longer than it says: %q follows its data", c)
	}
	return err
}

// appendResponse appends the answer to the frame of that number.
func appendResponse(dst []byte, number int, text string) []byte {
	dst = append(strconv.AppendInt(dst, int64(number), 10), " rsp "...)
	dst = strconv.AppendInt(dst, int64(len(text)), 10)
	if text != "" {
		dst = append(append(dst, ' '), text...)
	}
	return append(dst, '\n')
}
