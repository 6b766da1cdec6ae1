package sqlselect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
)

type parser struct {
	scanner
	*Query
	table      Table
	tableAlias string
	names      []string
}

// Compile reads a query on one of the tables. In it, :name stands for the parameter at that name's
// index, and each ? for the next parameter.
func Compile(text string, tables []Table, names []string) (*Query, error) {
	p := &parser{scanner: newScanner(text), Query: &Query{where: constant(event.Bool(true)), limit: -1}, names: names}
	p.expect("SELECT")
	p.distinct = p.take("DISTINCT")
	// The table comes first, since the columns are its.
	list := p.tokens
	for p.peek() != "" && !strings.EqualFold(p.peek(), "FROM") {
		p.next()
	}
	p.from(tables)
	if p.err != nil {
		return nil, p.err
	}
	rest := p.tokens
	p.tokens = list
	p.selectList()
	p.expect("FROM")
	if p.err == nil {
		p.tokens = rest
		p.clauses()
	}
	return p.Query, p.err
}

func (p *parser) from(tables []Table) {
	p.expect("FROM")
	name := p.name()
	p.Table = slices.IndexFunc(tables, func(t Table) bool { return strings.EqualFold(t.Name, name) })
	if p.Table < 0 {
		p.failf("there is no table %s", name)
		return
	}
	p.table, p.tableAlias = tables[p.Table], cmp.Or(p.alias(), name)
	if p.take(",", "JOIN", "INNER", "LEFT", "RIGHT", "CROSS") {
		p.failf("joins are not supported")
	}
}

func (p *parser) selectList() {
	for more := true; more; more = p.take(",") {
		if len(p.tokens) > 2 && p.tokens[1] == "." && p.tokens[2] == "*" {
			p.checkTable(p.name())
			p.expect(".")
		}
		if p.take("*") {
			for i, c := range p.table.Columns {
				p.results = append(p.results, result{strings.ToLower(c.Name), p.columnAt(i)})
			}
			continue
		}
		r := result{name: strconv.Itoa(len(p.results) + 1), expr: p.or()}
		if r.column != nil {
			r.name = strings.ToLower(r.column.Name)
		}
		r.name = cmp.Or(p.alias(), r.name)
		p.results = append(p.results, r)
	}
}

func (p *parser) clauses() {
	if p.take("WHERE") {
		p.where = p.or()
	}
	if p.take("ORDER") {
		p.expect("BY")
		for more := true; more; more = p.take(",") {
			key := sortKey{expr: p.sortExpr(), descending: p.take("DESC")}
			p.take("ASC")
			p.order = append(p.order, key)
		}
	}
	if p.take("FETCH") {
		p.expect("FIRST", "NEXT")
		p.limit = 1
		if n, err := strconv.Atoi(p.peek()); err == nil {
			p.limit = n
			p.next()
		}
		p.expect("ROWS", "ROW")
		p.expect("ONLY")
	}
	p.take(";")
	if p.peek() != "" {
		p.unexpected("the end")
	}
}

// sortExpr reads an expression, or the name or number of a result.
func (p *parser) sortExpr() expr {
	for i, r := range p.results {
		if p.take(r.name, strconv.Itoa(i+1)) {
			return r.expr
		}
	}
	return p.or()
}

func (p *parser) or() expr {
	e := p.and()
	for p.take("OR") {
		e = or(e, p.and())
	}
	return e
}

func (p *parser) and() expr {
	e := p.not()
	for p.take("AND") {
		e = and(e, p.not())
	}
	return e
}

func (p *parser) not() expr {
	if p.take("NOT") {
		return not(p.not())
	}
	left := p.concatenation()
	switch operator := p.peek(); {
	case p.take("=", "<>", "!=", "<", "<=", ">", ">="):
		return comparison(operator, left, p.concatenation())
	case p.take("IS"):
		negated := p.take("NOT")
		p.expect("NULL")
		return derive(func(s *scope) event.Value { return event.Bool(left.eval(s).IsNull() != negated) }, left)
	case p.take("NOT"):
		return not(p.test(left))
	case slices.Contains([]string{"IN", "BETWEEN", "LIKE"}, strings.ToUpper(operator)):
		return p.test(left)
	}
	return left
}

// test reads what follows left in IN, BETWEEN and LIKE.
func (p *parser) test(left expr) expr {
	switch {
	case p.take("BETWEEN"):
		low := p.concatenation()
		p.expect("AND")
		return and(comparison(">=", left, low), comparison("<=", left, p.concatenation()))
	case p.take("LIKE"):
		return onText(left, p.concatenation(), func(text, pattern string) event.Value { return event.Bool(like(text, pattern)) })
	}
	p.expect("IN")
	e := constant(event.Bool(false))
	for _, item := range p.arguments() {
		e = or(e, comparison("=", left, item))
	}
	return e
}

func (p *parser) arguments() (list []expr) {
	p.expect("(")
	for more := true; more; more = p.take(",") {
		list = append(list, p.or())
	}
	p.expect(")")
	return list
}

func (p *parser) concatenation() expr {
	e := p.operand()
	for p.take("||") {
		e = onText(e, p.operand(), func(a, b string) event.Value { return event.String(a + b) })
	}
	return e
}

func (p *parser) operand() expr {
	token := p.peek()
	if p.take("-") {
		token += p.peek()
	}
	if n, ok := number(token); ok {
		p.next()
		return constant(n)
	}
	switch {
	case strings.HasPrefix(token, "-"):
	case p.take("("):
		defer p.expect(")")
		return p.or()
	case p.take("NULL"):
		return constant(event.Null())
	case p.take("TRUE", "FALSE"):
		return constant(event.Bool(strings.EqualFold(token, "TRUE")))
	case strings.HasPrefix(token, "'"):
		return constant(event.String(unquote(p.next())))
	case p.take("?"):
		p.Placeholders++
		return parameter(p.Placeholders - 1)
	case strings.HasPrefix(token, ":"):
		i := slices.Index(p.names, p.next()[1:])
		if i < 0 {
			p.failf("there is no parameter for %s", token)
		}
		return parameter(i)
	case p.atName():
		return p.reference(p.name())
	}
	p.unexpected("a value")
	return constant(event.Null())
}

// reference reads the rest of a column or of a call, which starts with name.
func (p *parser) reference(name string) expr {
	if p.peek() == "(" {
		return p.call(name)
	}
	if p.take(".") {
		p.checkTable(name)
		name = p.name()
	}
	i := slices.IndexFunc(p.table.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 {
		p.failf("the table %s has no column %s", p.table.Name, name)
		return constant(event.Null())
	}
	return p.columnAt(i)
}

func (p *parser) checkTable(name string) {
	if name != p.tableAlias {
		p.failf("the query does not read a table %s", name)
	}
}

func (p *parser) columnAt(i int) expr {
	return expr{eval: func(s *scope) event.Value { return s.row[i] }, column: &p.table.Columns[i], index: i, readsRow: true}
}

func (p *parser) call(name string) expr {
	var change func(string) string
	switch name {
	case "coalesce":
		return coalesce(p.arguments())
	case "upper", "ucase":
		change = strings.ToUpper
	case "lower", "lcase":
		change = strings.ToLower
	case "trim":
		change = func(text string) string { return strings.Trim(text, " ") }
	default:
		p.failf("the function %s is not supported", strings.ToUpper(name))
	}
	p.expect("(")
	defer p.expect(")")
	return onText(p.or(), constant(event.String("")), func(text, _ string) event.Value { return event.String(change(text)) })
}
