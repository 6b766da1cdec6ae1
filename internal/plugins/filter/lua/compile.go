package lua

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// concatName is the global function that stands for the operator "..". The library's own neither
// counts what it allocates nor writes numbers as LuaJIT does. No script can spell the name.
const concatName = "(concat)"

func compile(source, name string) (*glua.FunctionProto, []ast.Stmt, error) {
	statements, err := parse.Parse(strings.NewReader(respellEscapes(source)), name)
	if err != nil {
		return nil, nil, fmt.Errorf("the Lua code cannot be read: %s", strings.Join(strings.Fields(err.Error()), " "))
	}
	walk(reflect.ValueOf(statements), func(node reflect.Value) bool {
		if concat, found := node.Interface().(*ast.StringConcatOpExpr); found {
			node.Set(reflect.ValueOf(callOf(concat)))
		}
		return true
	})
	program, err := glua.Compile(statements, name)
	return program, statements, err
}

// respellEscapes rewrites LuaJIT's \xNN and \u{NNNN} in quoted strings as the decimal escapes that
// the interpreter knows, and takes out each \z with the space after it.
func respellEscapes(source string) string {
	const long, quoted = `\[\[(?s:.*?)\]\]|\[=+\[(?s:.*?)\]=+\]`, `"(?:\\z\s*|\\(?s:.)|[^"\\\n])*"|'(?:\\z\s*|\\(?s:.)|[^'\\\n])*'`
	tokens := regexp.MustCompile(`(?:--)?(?:` + long + `)|--.*|` + quoted)
	escapes := regexp.MustCompile(`\\(?:x[[:xdigit:]]{2}|u\{[[:xdigit:]]{1,6}\}|z\s*|.)`)
	return tokens.ReplaceAllStringFunc(source, func(token string) string {
		if token[0] != '"' && token[0] != '\'' {
			return token
		}
		respelt := escapes.ReplaceAllStringFunc(token, inDecimal)
		return respelt + strings.Repeat("\n", strings.Count(token, "\n")-strings.Count(respelt, "\n")) // so that lines keep their numbers
	})
}

func inDecimal(escape string) string {
	if escape[1] == 'z' {
		return ""
	}
	n, err := strconv.ParseUint(strings.Trim(escape[2:], "{}"), 16, 32)
	if err != nil {
		return escape
	}
	bytes := []byte{byte(n)}
	if escape[1] == 'u' {
		bytes = []byte(string(rune(n)))
	}
	var out []byte
	for _, c := range bytes {
		out = fmt.Appendf(out, `\%03d`, c)
	}
	return string(out)
}

// walk calls visit with each statement and expression. It goes into those for which visit reports true.
func walk(node reflect.Value, visit func(node reflect.Value) bool) {
	switch node.Kind() {
	case reflect.Slice:
		for i := range node.Len() {
			walk(node.Index(i), visit)
		}
	case reflect.Struct:
		for i := range node.NumField() {
			if node.Field(i).CanSet() {
				walk(node.Field(i), visit)
			}
		}
	case reflect.Interface:
		if visit(node) {
			walk(node.Elem(), visit)
		}
	case reflect.Pointer:
		walk(node.Elem(), visit)
	}
}

// callOf returns one call for a whole chain, a .. b .. c.
func callOf(concat *ast.StringConcatOpExpr) *ast.FuncCallExpr {
	call := &ast.FuncCallExpr{ExprBase: concat.ExprBase, Func: &ast.IdentExpr{ExprBase: concat.ExprBase, Value: concatName}, AdjustRet: true}
	var last ast.Expr
	for more := true; more; concat, more = last.(*ast.StringConcatOpExpr) {
		call.Args, last = append(call.Args, concat.Lhs), concat.Rhs
	}
	switch last := last.(type) { // which as the last argument would give all its values
	case *ast.FuncCallExpr:
		last.AdjustRet = true
	case *ast.Comma3Expr:
		last.AdjustRet = true
	}
	call.Args = append(call.Args, last)
	return call
}
