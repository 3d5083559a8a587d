package check

import (
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

func constant(n int64) *scop.Expr { return &scop.Expr{Op: scop.ExprConst, Int: n} }

// apply returns the operation on args. A nil first operand is the operation's identity.
func apply(op scop.ExprOp, args ...*scop.Expr) *scop.Expr {
	is := func(i int, n int64) bool { return args[i].Op == scop.ExprConst && args[i].Int == n }
	switch {
	case args[0] == nil, op == scop.ExprMul && is(0, 1):
		return args[1]
	case op == scop.ExprMul && is(1, 1), op == scop.ExprAdd && is(1, 0):
		return args[0]
	}
	return &scop.Expr{Op: op, Args: args}
}

// linear returns row[0] + Σ row[1+i]·vars[i].
func linear(row []int64, vars []*scop.Expr) *scop.Expr {
	var sum *scop.Expr
	for i, coef := range row[1:] {
		if coef != 0 {
			sum = apply(scop.ExprAdd, sum, apply(scop.ExprMul, vars[i], constant(coef)))
		}
	}
	return apply(scop.ExprAdd, sum, constant(row[0]))
}

// piecewise returns a function of the parameters, given in pieces. Outside them all its value is arbitrary.
func piecewise(forms []iset.Form, params []*scop.Expr) *scop.Expr {
	result := constant(0)
	for i, form := range forms {
		vars := params[:len(params):len(params)]
		for _, div := range form.Where.Divs {
			vars = append(vars, apply(scop.ExprFloorDiv, linear(div.Num, vars), constant(div.Den)))
		}
		var where *scop.Expr
		for _, row := range form.Where.Eqs {
			where = apply(scop.ExprAnd, where, apply(scop.ExprEQ, constant(0), linear(row, vars)))
		}
		for _, row := range form.Where.Ineqs {
			where = apply(scop.ExprAnd, where, apply(scop.ExprLE, constant(0), linear(row, vars)))
		}
		if value := linear(form.Row, vars); i == 0 || where == nil {
			result = value
		} else {
			result = apply(scop.ExprSelect, where, value, result)
		}
	}
	return result
}
