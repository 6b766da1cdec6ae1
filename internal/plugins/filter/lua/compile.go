package lua

import (
	"fmt"
	"reflect"
	"strings"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// concatName is the global function that stands for the operator "..". The library's own neither
// counts what it allocates nor writes numbers as LuaJIT does. No script can spell the name.
const concatName = "(concat)"

func compile(source, name string) (*glua.FunctionProto, error) {
	statements, err := parse.Parse(strings.NewReader(source), name)
	if err != nil {
		return nil, fmt.Errorf("the Lua code cannot be read: %s", strings.Join(strings.Fields(err.Error()), " "))
	}
	replaceConcats(reflect.ValueOf(statements))
	return glua.Compile(statements, name)
}

func replaceConcats(node reflect.Value) {
	switch node.Kind() {
	case reflect.Slice:
		for i := range node.Len() {
			replaceConcats(node.Index(i))
		}
	case reflect.Struct:
		for i := range node.NumField() {
			if node.Field(i).CanSet() {
				replaceConcats(node.Field(i))
			}
		}
	case reflect.Interface:
		if concat, found := node.Interface().(*ast.StringConcatOpExpr); found {
			node.Set(reflect.ValueOf(callOf(concat)))
		}
		replaceConcats(node.Elem())
	case reflect.Pointer:
		replaceConcats(node.Elem())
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
