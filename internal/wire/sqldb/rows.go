package sqldb

import (
	"database/sql"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	mssql "github.com/microsoft/go-mssqldb"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/textview"
)

func (db *DB) read(rows *sql.Rows, visit func(*event.Object) error) error {
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	cells, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		row := new(event.Object)
		for i, column := range columns {
			row.Set(nil, column.Name(), db.value(cells[i], column.DatabaseTypeName()))
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

// value converts a cell of a column of the named type.
func (db *DB) value(cell any, kind string) event.Value {
	switch c := cell.(type) {
	case nil:
		return event.Null()
	case bool:
		return event.Bool(c)
	case int64:
		return event.Int(c)
	case uint64:
		return event.BigInt(new(big.Int).SetUint64(c))
	case float32:
		return db.textValue(strconv.FormatFloat(float64(c), 'g', -1, 32), "FLOAT8")
	case float64:
		if kind == "FLOAT4" || kind == "REAL" {
			return db.value(float32(c), kind)
		}
		return event.Float(c)
	case time.Time:
		return db.timeValue(c, kind)
	case []byte:
		return db.textValue(textview.Of(c), kind) // Scan made a copy
	case string:
		return db.textValue(c, kind)
	}
	return event.String(fmt.Sprint(cell))
}

func (db *DB) timeValue(t time.Time, kind string) event.Value {
	switch {
	case db.dialect == mySQL && t.IsZero(): // 0000-00-00
		return event.Null()
	case db.dialect == mySQL || kind == "TIMESTAMPTZ" || kind == "DATETIMEOFFSET":
		return event.Time(t)
	case kind == "TIME":
		return event.String(t.Format("15:04:05.9999999"))
	}
	return event.Time(time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), db.zone))
}

func (db *DB) textValue(text, kind string) event.Value {
	switch kind {
	case "UNIQUEIDENTIFIER":
		var id mssql.UniqueIdentifier
		if id.Scan([]byte(text)) == nil {
			return event.String(id.String())
		}
	case "NUMERIC", "DECIMAL", "MONEY", "SMALLMONEY":
		if v, ok := event.Decimal(text); ok {
			return v
		}
	case "INT2", "INT4", "INT8", "UNSIGNED BIGINT":
		return event.ToInt(text)
	case "FLOAT4", "FLOAT8":
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return event.Float(f)
		}
	case "BOOL":
		return event.Bool(text == "t")
	case "BIT":
		if len(text) == 1 && strings.Contains("\x00\x0101", text) && (db.dialect == postgres) == (text[0] >= '0') {
			return event.Bool(text[0]&1 == 1)
		}
	}
	if element, isArray := strings.CutPrefix(kind, "_"); isArray && db.dialect == postgres {
		var texts []*string
		if pgtype.NewMap().Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(text), &texts) == nil {
			items := make([]event.Value, len(texts))
			for i, item := range texts {
				if item != nil {
					items[i] = db.textValue(*item, element)
				}
			}
			return event.Array(items...)
		}
	}
	return event.String(text)
}
