package gocmd

import (
	"cmp"
	"slices"

	"github.com/facet/facet"
	"github.com/facet/facet/codegen"
	"github.com/facet/facet/codegen/gosrc"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/gossa"
	"github.com/facet/facet/ir/target"
)

// A kernel is the fast version of one instance of a loop.
type kernel struct {
	goarch         string
	instance       *gossa.Instance
	nest           *gossa.Nest
	scalar, vector *variant // either may be nil
	// composite says that the loop holds nests that gain by themselves.
	composite bool
}

// A variant is a kernel for one kind of processor.
type variant struct {
	nest  *gossa.Nest
	code  *codegen.Result // nil if the variant was read from the cache, or is not the pipeline's
	shape string          // is the same for variants with the same code
	worth worth
	// entry has the parameters of the nest. It does all the work and returns true, or returns false and leaves it to the original.
	entry      *ir.Func
	worthwhile *ir.Func // describes the size test; it may be nil
	args       []int    // for each parameter of worthwhile, that of the nest which it is, or -1
}

// worth is what the pipeline's report says of a variant.
type worth struct {
	Composite, Ragged bool
	Depth, Operations int
	SpeedUp           float64
}

func worthOf(report facet.ScopReport) worth {
	w := worth{Composite: report.Composite, Depth: report.Depth, SpeedUp: report.SpeedUp}
	for _, stmt := range report.Model.Stmts {
		w.Operations += len(stmt.Body)
		w.Ragged = w.Ragged || stmt.End() != nil
	}
	return w
}

func newVariant(nest *gossa.Nest, code *codegen.Result) (*variant, error) {
	entry := newEntry(nest)
	var params ir.CloneMap
	for i, param := range nest.Func.Params {
		params.Set(param, entry.Params[i])
	}
	b := ir.NewBuilder(entry.Entry())
	v := &variant{nest: nest, code: code, entry: entry, worthwhile: code.DescribeSizeTest()}
	var args []ir.Value
	for _, arg := range code.Args {
		if local := ir.AsInstr(arg, ir.OpAlloca); local != nil { // the kernel gives it its first value
			params.Set(local, b.Insert(local.Clone()))
		}
		v.args = append(v.args, slices.IndexFunc(nest.Func.Params, func(param *ir.Param) bool { return arg == ir.Value(param) }))
		args = append(args, params.Value(arg))
	}
	b.Ret(b.Call(code.Func, args...))
	return v, ir.VerifyFunc(entry)
}

func newEntry(nest *gossa.Nest) *ir.Func {
	entry := nest.Func.Module().NewFunc("go.entry", ir.FuncType(ir.I1))
	for _, param := range nest.Func.Params {
		entry.AddParam(param.Name, param.Type())
	}
	entry.NewBlock("entry")
	return entry
}

// shape is the same for kernels with the same code.
func (k *kernel) shape() string {
	none := &variant{}
	return cmp.Or(k.vector, none).shape + " " + cmp.Or(k.scalar, none).shape
}

func hasAssembly(goarch string) bool { return target.Go(goarch, true).VectorBits > 0 }

func (k *kernel) printable(name string) gosrc.Func {
	printed := gosrc.Func{Name: name}
	switch {
	case k.vector == nil:
	case k.goarch == "arm64":
		printed.NEON = k.vector.entry
	default:
		printed.AVX2 = k.vector.entry
	}
	if k.scalar != nil {
		printed.IR = k.scalar.entry
	} else { // without vectors the user's loop is as good
		printed.IR = newEntry(k.nest)
		ir.NewBuilder(printed.IR.Entry()).Ret(ir.Bool(false))
	}
	return printed
}
