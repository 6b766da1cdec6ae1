package consumer

import (
	"errors"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/wire/kafkaclient"
)

const (
	// recordOverhead is about what the client keeps of a record besides its bytes.
	recordOverhead = 200
	// minAllowance and minFetch keep a consumer going under the smallest budget.
	minAllowance, minFetch = 1 << 20, 32 << 10
	// firstGrowth is how many times its size a fetch is taken to need, until one has been seen.
	firstGrowth = 8
)

// errNoRoom leaves a batch with the broker. The client fetches it again after the next poll.
var errNoRoom = errors.New("there is no memory for the batch just now")

// packedError is a batch that the client could not unpack in one piece. It does not wrap its cause,
// because at kgo.ErrMaxDecompress the client stops the partition, and says so in a fetch that a
// rebalance may discard.
type packedError struct {
	packed []byte
	cause  error
}

func (e *packedError) Error() string { return e.cause.Error() }

// memory charges the budget for the records that have been fetched and not yet handed on. It keeps
// them within an allowance by sizing each fetch from the last, and by unpacking no more of a fetch
// that turns out too large. The last batch to be unpacked may overdraw it.
type memory struct {
	account   *budget.Account
	allowance int
	// batchBytes is the most that is unpacked in one piece.
	batchBytes int
	unpacker   kgo.Decompressor

	mu   sync.Mutex
	held int
	// packed and unpacked are the sizes of the batches since the fetch was last sized.
	packed, unpacked int
}

func newMemory(c Config) (*memory, error) {
	// Half of the share is left to the other inputs.
	m := &memory{account: c.Memory, allowance: max(c.Memory.Share()/2/max(c.Members, 1), minAllowance), batchBytes: c.DecompressedBytes}
	if c.OnOversized == Read {
		m.batchBytes = min(m.batchBytes, m.allowance)
	}
	// Only a client can make a decompressor that has a limit. This one never connects.
	maker, err := kgo.NewClient(kgo.MaxDecompressBatchBytes(m.batchBytes), kgo.DisableClientMetrics())
	if err != nil {
		return nil, err
	}
	defer maker.Close()
	m.unpacker = maker.OptValue(kgo.WithDecompressor).(kgo.Decompressor)
	return m, nil
}

// Decompress implements kgo.Decompressor.
func (m *memory) Decompress(packed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if m.full() {
		return nil, errNoRoom
	}
	unpacked, err := m.unpack(packed, codec)
	if err != nil {
		return nil, &packedError{packed, err}
	}
	return unpacked, nil
}

func (m *memory) unpack(packed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if codec == kgo.CodecGzip {
		return kafkaclient.Gunzip(packed, m.batchBytes)
	}
	return m.unpacker.Decompress(packed, codec)
}

func (m *memory) full() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.held >= m.allowance || m.held > 0 && m.account.Spent()
}

// OnFetchBatchRead implements kgo.HookFetchBatchRead.
func (m *memory) OnFetchBatchRead(_ kgo.BrokerMetadata, _ string, _ int32, batch kgo.FetchBatchMetrics) {
	size := batch.UncompressedBytes + batch.NumRecords*recordOverhead
	m.mu.Lock()
	defer m.mu.Unlock()
	m.account.Charge(size)
	m.held += size
	m.packed += batch.CompressedBytes
	m.unpacked += size
}

// hold sets the charge to what is still there.
func (m *memory) hold(bytes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if bytes > m.held {
		m.account.Charge(bytes - m.held)
	} else if bytes < m.held {
		m.account.Release(m.held - bytes)
	}
	m.held = bytes
}

// growth returns how many times their size the latest batches took, or 0 if there were none.
func (m *memory) growth() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.packed == 0 {
		return 0
	}
	growth := 1 + m.unpacked/m.packed
	m.packed, m.unpacked = 0, 0
	return growth
}

// fetchSizes returns the most to ask of one broker, and of one partition. The allowance has to
// hold two fetches from each broker: the one that is being handed on, and the next.
func (c *Consumer) fetchSizes(brokers, growth int) (broker, partition int32) {
	size := max(c.memory.allowance/(2*max(brokers, 1)*growth), minFetch)
	if c.Memory.Spent() {
		size = minFetch
	}
	size = min(size, c.FetchBytes)
	return int32(size), int32(min(size, c.PartitionBytes))
}

// unpolledBytes returns the memory of the records that Poll has yet to give.
func (c *Consumer) unpolledBytes() int {
	bytes := int(c.client.BufferedFetchBytes() + c.client.BufferedFetchRecords()*recordOverhead)
	if c.large != nil {
		bytes += len(c.large.stored)
	}
	return bytes
}

// settleMemory releases the records of earlier polls, and sizes the next fetch.
func (c *Consumer) settleMemory() {
	c.memory.hold(c.unpolledBytes())
	if growth := c.memory.growth(); growth > 0 {
		c.client.UpdateFetchMaxBytes(c.fetchSizes(len(c.client.DiscoveredBrokers()), growth))
	}
}
