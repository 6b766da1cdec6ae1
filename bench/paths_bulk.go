//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
)

// bulkReceiver answers gzipped bulk requests as Elasticsearch 8 does when it stores every document.
type bulkReceiver struct {
	documents atomic.Int64
}

func (b *bulkReceiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Elastic-Product", "Elasticsearch")
	w.Header().Set("Content-Type", "application/json")
	if r.Method != http.MethodPost {
		_, _ = io.WriteString(w, `{"cluster_uuid":"bench","version":{"number":"8.15.0"}}`)
		return
	}
	var lines newlineCounter
	body, err := gzip.NewReader(bufio.NewReaderSize(r.Body, 64<<10))
	if err == nil {
		_, err = io.Copy(&lines, body)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	documents := int(lines) / 2
	b.documents.Add(int64(documents))
	_, _ = io.WriteString(w, bulkReply(r.URL.Query().Get("filter_path"), documents))
}

// bulkReply leaves out what the filter does, as far as Sluice's filters go.
func bulkReply(filter string, documents int) string {
	item := `{"create":{"status":201}}`
	if filter == "" {
		item = `{"create":{"_index":".ds-filebeat-8.15.0-2024.03.01-000001","_id":"q3Zb-40BhT1xWcKd9Rk2","_version":1,"result":"created",` +
			`"_shards":{"total":2,"successful":2,"failed":0},"_seq_no":48211,"_primary_term":1,"status":201}}`
	}
	return fmt.Sprintf(`{"errors":false,"items":[%s]}`, strings.TrimSuffix(strings.Repeat(item+",", documents), ","))
}

type newlineCounter int

func (c *newlineCounter) Write(p []byte) (int, error) {
	*c += newlineCounter(bytes.Count(p, []byte{'\n'}))
	return len(p), nil
}

// await returns when the last of the wanted documents came.
func (b *bulkReceiver) await(want int) (time.Time, error) {
	got, grew := 0, time.Now()
	for got < want && time.Since(grew) < 20*time.Second {
		time.Sleep(5 * time.Millisecond)
		if now := int(b.documents.Load()); now > got {
			got, grew = now, time.Now()
		}
	}
	if got != want {
		return grew, fmt.Errorf("sluice sent %d documents, not %d", got, want)
	}
	return grew, nil
}
