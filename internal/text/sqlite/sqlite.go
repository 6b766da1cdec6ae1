// Package sqlite reads the rows of one table from the bytes of a small SQLite database. It serves
// to take over another program's state, for which a whole SQL engine would be too heavy.
package sqlite

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	magic      = "SQLite format 3\x00"
	headerSize = 100
	// The types of the pages of a table.
	interiorPage, leafPage = 5, 13
)

var errDamaged = errors.New("the database is damaged")

// Row is the columns of a row: each nil, int64, float64 or string. An INTEGER PRIMARY KEY is nil,
// and columns that were added after the row was written are missing.
type Row []any

// Int returns a column that is an integer, or else 0.
func (r Row) Int(column int) int64 { return columnOf[int64](r, column) }

// Text returns a column that is text, or else "".
func (r Row) Text(column int) string { return columnOf[string](r, column) }

func columnOf[T any](r Row, column int) (value T) {
	if column < len(r) {
		value, _ = r[column].(T)
	}
	return value
}

type database struct {
	file []byte
	// logged are the pages that the write-ahead log replaces.
	logged           map[uint32][]byte
	pageSize, usable int
	// visited guards against pages that form a loop.
	visited map[uint32]bool
}

// Rows returns the rows of a table in the order of their ids. wal is the write-ahead log, or empty.
func Rows(file, wal []byte, table string) ([]Row, error) {
	if len(file) < headerSize || !bytes.HasPrefix(file, []byte(magic)) {
		return nil, errors.New("it is not an SQLite database")
	}
	db := &database{file: file, pageSize: int(binary.BigEndian.Uint16(file[16:])), visited: map[uint32]bool{}}
	if db.pageSize == 1 {
		db.pageSize = 1 << 16
	}
	db.usable = db.pageSize - int(file[20])
	if db.usable < 480 {
		return nil, errDamaged
	}
	db.logged = committedPages(wal, db.pageSize)
	schema, err := db.table(1)
	if err != nil {
		return nil, err
	}
	for _, row := range schema {
		if row.Text(0) == "table" && row.Text(1) == table {
			return db.table(uint32(row.Int(3)))
		}
	}
	return nil, fmt.Errorf("it has no table %s", table)
}

func (db *database) page(number uint32) ([]byte, error) {
	if db.visited[number] {
		return nil, errDamaged
	}
	db.visited[number] = true
	if page := db.logged[number]; page != nil {
		return page[:db.usable], nil
	}
	if number == 0 || int64(number) > int64(len(db.file)/db.pageSize) {
		return nil, errDamaged
	}
	return db.file[int(number-1)*db.pageSize:][:db.usable], nil
}

// table returns the rows in the tree below a page.
func (db *database) table(root uint32) (rows []Row, err error) {
	for waiting := []uint32{root}; len(waiting) > 0; {
		number := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		header, cells, err := db.cells(number)
		if err != nil {
			return nil, err
		}
		if header[0] == interiorPage {
			waiting = append(waiting, binary.BigEndian.Uint32(header[8:]))
			for _, cell := range slices.Backward(cells) {
				waiting = append(waiting, binary.BigEndian.Uint32(cell))
			}
			continue
		}
		for _, cell := range cells {
			row, err := db.row(cell)
			if err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// cells returns the header of a table's page, and each of its cells up to the end of the page.
func (db *database) cells(number uint32) (header []byte, cells [][]byte, err error) {
	page, err := db.page(number)
	if err != nil {
		return nil, nil, err
	}
	header = page
	if number == 1 {
		header = page[headerSize:]
	}
	pointers := header[8:]
	if header[0] == interiorPage {
		pointers = header[12:]
	}
	count := int(binary.BigEndian.Uint16(header[3:]))
	if header[0] != interiorPage && header[0] != leafPage || 2*count > len(pointers) {
		return nil, nil, errDamaged
	}
	for i := range count {
		at := int(binary.BigEndian.Uint16(pointers[2*i:]))
		if at+4 > len(page) {
			return nil, nil, errDamaged
		}
		cells = append(cells, page[at:])
	}
	return header, cells, nil
}

// row reads a leaf's cell, whose end may be in a chain of further pages.
func (db *database) row(cell []byte) (Row, error) {
	length, cell := varint(cell)
	_, cell = varint(cell) // the id
	if length > math.MaxInt32 {
		return nil, errDamaged
	}
	size := int(length)
	most, least := db.usable-35, (db.usable-12)*32/255-23
	if size <= most && size <= len(cell) {
		return parseRow(cell[:size])
	}
	local := least + (size-least)%(db.usable-4)
	if local > most {
		local = least
	}
	if size <= most || local+4 > len(cell) {
		return nil, errDamaged
	}
	payload, next := slices.Clone(cell[:local]), binary.BigEndian.Uint32(cell[local:])
	for len(payload) < size {
		page, err := db.page(next)
		if err != nil {
			return nil, err
		}
		payload, next = append(payload, page[4:]...), binary.BigEndian.Uint32(page)
	}
	return parseRow(payload[:size])
}

func parseRow(payload []byte) (row Row, err error) {
	end, rest := varint(payload)
	begin := len(payload) - len(rest)
	if end > uint64(len(payload)) || end < uint64(begin) {
		return nil, errDamaged
	}
	for types, body := payload[begin:end], payload[end:]; len(types) > 0; {
		var serial uint64
		serial, types = varint(types)
		size := sizeOf(serial)
		if size > uint64(len(body)) {
			return nil, errDamaged
		}
		row, body = append(row, valueOf(serial, body[:size])), body[size:]
	}
	return row, nil
}

func sizeOf(serial uint64) uint64 {
	if serial >= 12 {
		return (serial - 12) / 2
	}
	return [12]uint64{0, 1, 2, 3, 4, 6, 8, 8}[serial]
}

func valueOf(serial uint64, data []byte) any {
	switch {
	case serial >= 12:
		return string(data)
	case serial == 8 || serial == 9:
		return int64(serial - 8)
	case serial == 7:
		return math.Float64frombits(binary.BigEndian.Uint64(data))
	case len(data) == 0:
		return nil
	}
	n := int64(int8(data[0]))
	for _, b := range data[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

// varint reads up to nine bytes, the high bits first.
func varint(data []byte) (n uint64, rest []byte) {
	for i, b := range data {
		if i == 8 {
			return n<<8 | uint64(b), data[i+1:]
		}
		n = n<<7 | uint64(b&0x7f)
		if b < 0x80 {
			return n, data[i+1:]
		}
	}
	return n, nil
}
