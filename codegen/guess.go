package codegen

import (
	"slices"

	"github.com/facet/facet/codegen/internal/check"
	"github.com/facet/facet/ir"
)

// DescribeSizeTest adds a function of Args that makes the size test, for a front end to translate into its own
// guard. It returns nil if there is no test. The function loads what it needs with no check before, so it is safe
// to run only if it has no loads or divisions. Func makes the test in any case.
func (r *Result) DescribeSizeTest() *ir.Func {
	test := check.SizeTest(r.scop, r.options.MinWork)
	if test == nil {
		return nil
	}
	setup := slices.Clone(r.scop.Setup)
	for _, i := range check.Needs(setup, test) {
		always := *setup[i].Hoist
		always.When, setup[i].Hoist = nil, &always
	}
	b := r.Func.Module().Define(r.Func.Name()+".worthwhile", ir.I1, r.Func.Sig().Params()[:len(r.Args)]...)
	b.Func().Linkage = "internal"
	outside := func(v ir.Value) ir.Value {
		if i := slices.Index(r.Args, v); i >= 0 {
			return b.Param(i)
		}
		return v
	}
	b.Ret(check.NewWriter(b, outside, nil, false).Guess(setup, test))
	return b.Func()
}
