package sqlselect

import (
	"cmp"
	"fmt"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
)

// Table describes a table. Its rows are slices that have a value for each column.
type Table struct {
	Name    string
	Columns []Column
}

// Column is a column's name and type.
type Column struct {
	Name string
	kind event.Kind
	// padded is the length of a char, and scale the decimal places of a decimal.
	padded, scale int
}

// NewColumn returns the column of an SQL type, such as varchar(15).
func NewColumn(name, sqlType string) (Column, error) {
	c := Column{Name: name}
	base, sizes, _ := strings.Cut(strings.ToLower(sqlType), "(")
	var length, scale int
	_, _ = fmt.Sscanf(strings.ReplaceAll(sizes, " ", ""), "%d,%d", &length, &scale) // both are optional
	switch strings.TrimSpace(base) {
	case "varchar", "long varchar", "character varying", "char varying", "clob", "text", "time":
		c.kind = event.KindString
	case "char", "character":
		c.kind, c.padded = event.KindString, min(max(length, 1), 254)
	case "smallint", "int", "integer", "bigint":
		c.kind = event.KindInt
	case "decimal", "dec", "numeric":
		c.kind, c.scale = event.KindDecimal, min(max(scale, 0), 31)
	case "real", "float", "double", "double precision":
		c.kind = event.KindFloat
	case "boolean":
		c.kind = event.KindBool
	case "date", "timestamp":
		c.kind = event.KindTime
	default:
		return c, fmt.Errorf("the type %q is not supported; use varchar, char, int, bigint, decimal, double, boolean, date or timestamp", sqlType)
	}
	return c, nil
}

// Store returns v as the column holds it.
func (c Column) Store(v event.Value) (event.Value, error) {
	v, err := c.comparable(v)
	if err != nil || v.IsNull() {
		return v, err
	}
	switch c.kind {
	case event.KindString:
		if missing := c.padded - utf8.RuneCountInString(v.Text()); missing > 0 {
			return event.String(v.Text() + strings.Repeat(" ", missing)), nil
		}
	case event.KindFloat:
		return event.Float(v.Float()), nil
	case event.KindInt, event.KindDecimal:
		if v.Kind() != event.KindInt || c.kind != event.KindInt {
			return c.truncate(v)
		}
	}
	return v, nil
}

// truncate drops the decimal places that the column does not have.
func (c Column) truncate(v event.Value) (event.Value, error) {
	exact, ok := new(big.Rat).SetString(string(v.AppendJSON(nil)))
	if !ok {
		return v, c.misfit(v)
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(c.scale)), nil)
	units := new(big.Int).Mul(exact.Num(), unit)
	units.Quo(units, exact.Denom())
	if c.kind == event.KindInt {
		return event.BigInt(units), nil
	}
	v, _ = event.Decimal(new(big.Rat).SetFrac(units, unit).FloatString(c.scale))
	return v, nil
}

// comparable returns v as a value that can be compared with those of the column.
func (c Column) comparable(v event.Value) (event.Value, error) {
	text, isText := v.Str()
	switch {
	case v.IsNull() || v.Kind() == c.kind:
		return v, nil
	case c.kind == event.KindString:
		return event.String(v.Text()), nil
	case c.kind == event.KindBool:
		if word := strings.ToLower(v.Text()); word == "true" || word == "false" || word == "1" || word == "0" {
			return event.Bool(word == "true" || word == "1"), nil
		}
	case c.kind == event.KindTime:
		if t, ok := event.ParseTime(strings.Replace(text, " ", "T", 1)); ok {
			return event.Time(t), nil
		}
	case v.IsNumber():
		return v, nil
	case v.Kind() == event.KindBool:
		if v.Bool() {
			return event.Int(1), nil
		}
		return event.Int(0), nil
	case isText:
		if n, ok := number(strings.TrimSpace(text)); ok {
			return n, nil
		}
	}
	return event.Null(), c.misfit(v)
}

func (c Column) misfit(v event.Value) error {
	return fmt.Errorf("%.60s does not fit the type of the column %s", v, c.Name)
}

// number reads digits with an optional sign and fraction.
func number(text string) (event.Value, bool) {
	if strings.Trim(text, "+-.0123456789") != "" || strings.ContainsAny(text, "eE") {
		return event.Null(), false
	}
	v, ok := event.Decimal(text)
	if ok && !strings.Contains(text, ".") {
		v = event.ToInt(text)
	}
	return v, ok
}

// compare orders two values, with null last. As in SQL, spaces at the end of text do not count.
// It reports false if they are of different types.
func compare(a, b event.Value) (order int, ok bool) {
	switch {
	case a.IsNull() || b.IsNull():
		return rank(a.IsNull()) - rank(b.IsNull()), true
	case a.IsNumber() && b.IsNumber():
		return eventops.CompareNumbers(a, b), true
	case a.Kind() != b.Kind():
		return 0, false
	case a.Kind() == event.KindTime:
		return instant(a).Compare(instant(b)), true
	}
	return cmp.Compare(strings.TrimRight(a.Text(), " "), strings.TrimRight(b.Text(), " ")), true
}

func rank(last bool) int {
	if last {
		return 1
	}
	return 0
}

func instant(v event.Value) time.Time {
	t, _ := v.Time()
	return t
}
