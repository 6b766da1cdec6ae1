//go:build unix

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

// writeInput writes exactly that many lines to path: those of the source again and again, or
// generated ones if there is no source.
func writeInput(path, source string, lines int) error {
	return create(path, func(w io.Writer) error {
		if source == "" {
			generate(w, lines)
			return nil
		}
		for lines > 0 {
			before := lines
			err := eachLine(source, func(line []byte) bool {
				if len(bytes.TrimSpace(line)) > 0 {
					fmt.Fprintf(w, "%s\n", line)
					lines--
				}
				return lines > 0
			})
			if err != nil || lines == before {
				return cmp.Or(err, fmt.Errorf("%s has no lines", source))
			}
		}
		return nil
	})
}

// create writes a file through a buffer. It reports a write that failed, so fill need not.
func create(path string, fill func(w io.Writer) error) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	return errors.Join(fill(w), w.Flush(), f.Close())
}

// eachLine visits the lines of a plain or gzip file until visit returns false.
func eachLine(path string, visit func(line []byte) bool) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	var r io.Reader = f
	if strings.HasSuffix(path, ".gz") {
		if r, err = gzip.NewReader(f); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 256<<10), 32<<20)
	for scanner.Scan() && visit(scanner.Bytes()) {
	}
	return scanner.Err()
}

// generate writes a seeded Apache combined log, with a few busy clients and many rare ones.
func generate(w io.Writer, lines int) {
	r := rand.New(rand.NewPCG(1, 2))
	popular := rand.NewZipf(r, 1.2, 8, 50_000)
	pick := func(items ...string) string { return items[r.IntN(len(items))] }
	at := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	for range lines {
		at = at.Add(time.Duration(r.IntN(200)) * time.Millisecond)
		client := uint32(popular.Uint64()) * 2654435761
		path := fmt.Sprintf("/%s/%d/%s", pick("articles", "static/images", "api/v2/orders", "catalogue"), r.IntN(5000),
			pick("index.html", "cover.png", "site.css", "items?page=2&sort=price"))
		status, size := pick("200", "200", "200", "200", "200", "200", "304", "301", "404", "500"), fmt.Sprint(r.IntN(90_000))
		if status == "304" {
			size = "-"
		}
		fmt.Fprintf(w, "%d.%d.%d.%d - - [%s] \"%s %s HTTP/1.1\" %s %s \"%s\" \"%s\"\n",
			11+client>>24%110, client>>16&255, client>>8&255, client&255, at.Format("02/Jan/2006:15:04:05 -0700"),
			pick("GET", "GET", "GET", "POST", "HEAD"), path, status, size,
			pick("-", "https://www.example.com/", "https://search.example.org/results?q=river+gates"), agent(client))
	}
}

func agent(client uint32) string {
	formats := []string{
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.%d.0 Safari/537.36",
		"Mozilla/5.0 (X11; Linux x86_64; rv:%[1]d.%[2]d) Gecko/20100101 Firefox/%[1]d.%[2]d",
		"Mozilla/5.0 (iPhone; CPU iPhone OS 17_%[2]d like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) CriOS/%[1]d.0.1.2 Mobile/15E148 Safari/604.1",
		"curl/7.%d.%d",
	}
	return fmt.Sprintf(formats[client>>4%4], 90+client>>8%30, client>>16%8)
}
