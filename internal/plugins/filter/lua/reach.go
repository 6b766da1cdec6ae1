package lua

import (
	"math"
	"reflect"
	"slices"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
)

// Making a table costs more than most functions do. So a function that only ever names keys of its
// record, as in record.level, and returns it, gets a table of those keys alone.

// reach is the keys of a record that a function can see or change.
type reach struct{ keys []string }

// reachOf returns the reach of a compiled function, or nil if it may use the whole record.
func reachOf(statements []ast.Stmt, compiled *glua.FunctionProto) *reach {
	function := sourceOf(statements, compiled)
	if function == nil || len(function.ParList.Names) != 3 || compiled.NumParameters != 3 {
		return nil
	}
	parameter := function.ParList.Names[2]
	isRecord := func(node any) bool {
		variable, isVariable := node.(*ast.IdentExpr)
		return isVariable && variable.Value == parameter
	}
	r, otherUses := new(reach), 0
	walk(reflect.ValueOf(function.Stmts), func(node reflect.Value) bool {
		if isRecord(node.Interface()) {
			otherUses++
		}
		if index, isIndex := node.Interface().(*ast.AttrGetExpr); isIndex && isRecord(index.Object) {
			if key, isFixed := index.Key.(*ast.StringExpr); isFixed {
				r.keys = append(r.keys, key.Value)
				return false
			}
		}
		return true
	})
	walk(reflect.ValueOf(function.Stmts), func(node reflect.Value) bool {
		if result, returns := node.Interface().(*ast.ReturnStmt); returns && len(result.Exprs) == 3 && isRecord(result.Exprs[2]) {
			otherUses--
		}
		return functionOf(node) == nil // an inner function returns to the script
	})
	if otherUses > 0 {
		return nil
	}
	return r
}

// sourceOf returns the syntax of a compiled function, unless another starts on the same line.
func sourceOf(statements []ast.Stmt, compiled *glua.FunctionProto) *ast.FunctionExpr {
	var found []*ast.FunctionExpr
	walk(reflect.ValueOf(statements), func(node reflect.Value) bool {
		if function := functionOf(node); function != nil && function.Line() == compiled.LineDefined {
			found = append(found, function)
		}
		return true
	})
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// functionOf returns the function that a statement or an expression defines, or nil.
func functionOf(node reflect.Value) *ast.FunctionExpr {
	if definition, defines := node.Interface().(*ast.FuncDefStmt); defines {
		return definition.Func
	}
	function, _ := node.Interface().(*ast.FunctionExpr)
	return function
}

// covers reports whether a field goes through Lua. A whole float does, since it comes back an integer.
func (r *reach) covers(f *event.Field) bool {
	return slices.Contains(r.keys, f.Key) || holdsWholeFloat(f.Value)
}

func holdsWholeFloat(v event.Value) bool {
	switch v.Kind() {
	case event.KindArray:
		return slices.ContainsFunc(v.Items(), holdsWholeFloat)
	case event.KindObject:
		return slices.ContainsFunc(v.Object().Fields(), func(f event.Field) bool { return holdsWholeFloat(f.Value) })
	}
	return v.Kind() == event.KindFloat && v.Float() == math.Trunc(v.Float())
}

// merge returns a record with what came back from Lua in place of the fields that went in.
func (r *reach) merge(a *event.Arena, whole, returned *event.Object) *event.Object {
	merged := record.Edit(a, whole, func(f *event.Field) bool {
		_, cameBack := returned.Get(f.Key)
		return cameBack || !r.covers(f)
	})
	for _, f := range returned.Fields() {
		merged.Set(a, f.Key, f.Value)
	}
	return merged
}
