package codegen

import (
	"slices"

	"github.com/facet/facet/codegen/internal/check"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
)

// DescribeSizeTest adds a function of Args that makes the size test, for a front end to translate into its own
// guard. It returns nil if there is no test. The function loads what it needs with no check before, so it is safe
// to run only if it has no loads or divisions. Func makes the test in any case.
func (r *Result) DescribeSizeTest() *ir.Func {
	test := r.tester.enoughTest()
	if test == nil {
		return nil
	}
	setup := slices.Clone(r.tester.scop.Setup)
	for _, i := range check.Needs(setup, test) {
		always := *setup[i].Hoist
		always.When, setup[i].Hoist = nil, &always
	}
	sig := ir.FuncType(ir.I1, r.Func.Sig().Params()[:len(r.Args)]...)
	b := ir.NewBuilder(r.Func.Module().NewFunc(r.Func.Name()+".worthwhile", sig).NewBlock("entry"))
	b.Func().Linkage = "internal"
	params := make([]ir.Value, len(r.Args))
	for i := range params {
		params[i] = b.Param(i)
	}
	b.Ret(check.NewWriter(b, r.given(params), nil, false).Guess(setup, test))
	return b.Func()
}

// writeSizeTest emits the size test, given what stands for each of Args.
func (r *Result) writeSizeTest(b *ir.Builder, args []ir.Value) ir.Value {
	return check.NewWriter(b, r.given(args), nil, true).Guess(r.tester.scop.Setup, r.tester.sizeTest)
}

// given returns a function that replaces each of Args by its counterpart in args.
func (r *Result) given(args []ir.Value) func(ir.Value) ir.Value {
	return func(v ir.Value) ir.Value {
		if i := slices.Index(r.Args, v); i >= 0 {
			return args[i]
		}
		return v
	}
}

// enoughTest returns the cheap test of size, or nil.
func (r *Result) enoughTest() *scop.Expr {
	if r.options.Gain == nil {
		return nil
	}
	return r.options.Gain.Enough
}

// gainTests lists the tests that the new code is faster, the cheapest first.
func (r *Result) gainTests() []*scop.Expr {
	if r.options.Gain == nil {
		return nil
	}
	gain := r.options.Gain
	return slices.DeleteFunc([]*scop.Expr{gain.Expects, gain.Enough, gain.Pays}, func(e *scop.Expr) bool { return e == nil })
}
