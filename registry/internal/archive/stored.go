package archive

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
)

// storedGzip writes a gzip file that is not compressed. A lock pins the digest of these bytes, so they must
// never change, which compress/gzip does not promise at any level.
type storedGzip struct {
	w         io.Writer
	block     []byte
	started   bool
	crc, size uint32
}

func (s *storedGzip) Write(p []byte) (int, error) {
	s.crc = crc32.Update(s.crc, crc32.IEEETable, p)
	s.size += uint32(len(p))
	for rest := p; len(rest) > 0; {
		n := min(len(rest), math.MaxUint16-len(s.block))
		s.block, rest = append(s.block, rest[:n]...), rest[n:]
		if len(s.block) < math.MaxUint16 {
			break
		}
		if err := s.flush(0); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// flush writes one block. last is 1 for the last one, and otherwise 0.
func (s *storedGzip) flush(last byte) error {
	var head []byte
	if !s.started {
		head, s.started = []byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff}, true
	}
	head = binary.LittleEndian.AppendUint16(append(head, last), uint16(len(s.block)))
	head = binary.LittleEndian.AppendUint16(head, ^uint16(len(s.block)))
	if _, err := s.w.Write(head); err != nil {
		return err
	}
	_, err := s.w.Write(s.block)
	s.block = s.block[:0]
	return err
}

func (s *storedGzip) Close() error {
	if err := s.flush(1); err != nil {
		return err
	}
	return binary.Write(s.w, binary.LittleEndian, []uint32{s.crc, s.size})
}
