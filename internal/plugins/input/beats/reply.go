package beats

import (
	"encoding/binary"
	"time"
)

// reply answers the parts until there are no more. After a failure it closes the connection, and
// the sender repeats what it has no answer to.
func (s *session) reply() (err error) {
	alive := time.NewTimer(keepAliveEvery)
	defer alive.Stop()
	inWindow := false
	for p := range s.parts {
		if err != nil {
			continue
		}
		if !inWindow {
			alive.Reset(keepAliveEvery)
		}
		if err = s.answer(p, alive); err != nil {
			s.from.Abandon()
			_ = s.conn.Close() // err is the one to tell
		}
		inWindow = !p.last
		s.answered.Store(time.Now().UnixNano())
		s.waiting.Add(-1)
	}
	return err
}

func (s *session) answer(p part, alive *time.Timer) error {
	for {
		select {
		case err := <-p.safe:
			if err != nil || !p.last {
				return err
			}
			return s.ack(p.version, p.sequence)
		case <-alive.C:
			if err := s.ack(p.version, 0); err != nil {
				return err
			}
			alive.Reset(keepAliveEvery)
		}
	}
}

func (s *session) ack(version byte, sequence uint32) error {
	_ = s.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // the write reports a closed connection
	_, err := s.conn.Write(binary.BigEndian.AppendUint32([]byte{version, kindAck}, sequence))
	return err
}
