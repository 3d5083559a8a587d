package codegen

import (
	"fmt"
	"slices"

	"github.com/facet/facet/codegen/internal/check"
	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/codegen/internal/lower"
	"github.com/facet/facet/codegen/internal/rtcall"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// maxParam bounds parameters well above the size of any array. Knowing that, the check needs few tests for overflow.
const maxParam = 1 << 48

// A frame is the new function while it is being written.
type frame struct {
	*Result
	b      *ir.Builder
	check  *check.Writer
	params map[ir.Value]ir.Value // what stands for each argument and helper
	err    error

	declined     *ir.Block // where failed checks end
	hasOtherwise bool
}

func (r *Result) writeFrame(budget *iset.Budget, loops *looptree.Tree, otherwise *Result) error {
	s := r.scop
	probes, err := probeLoops(budget, s)
	if err != nil {
		return err
	}
	limit := min(loops.ParamLimit, maxParam)
	for _, probe := range probes {
		limit = min(limit, probe.ParamLimit)
	}
	f := &frame{Result: r, b: ir.NewBuilder(r.Func.NewBlock("entry")), params: map[ir.Value]ir.Value{}}
	f.b.CopyLoc(anchor(s))
	declined := r.Func.NewBlock("declined")
	f.declined = declined
	f.hasOtherwise = otherwise != nil
	f.check = check.NewWriter(f.b, f.outside, declined, !r.options.Target.SimpleBackEnd)
	f.setUp(limit)
	if gain := r.options.Gain; gain != nil && gain.Busy != nil {
		f.explain("the loops whose trips come from data are not mostly empty")
		f.check.RequireValue(f.check.Eval(gain.Busy))
		f.check.Flush()
	}

	env := lower.Env{Value: f.check.Value, Target: r.options.Target, NewFunc: r.outline}
	// LLVM would put a pair of vectors in one register that is wider than the function allows.
	env.SingleVectors = target.VectorLimit(s.Func) <= env.Target.VectorBits
	for _, p := range s.ParamValues {
		env.Params = append(env.Params, f.check.Eval(p))
	}
	f.explain("no size overflows")
	env.Arrays = f.placeArrays()
	for i, probe := range probes {
		f.explain("a condition on data has the same value throughout")
		lower.Probe(f.b, probe, env, s.Probes[i].Value, f.check.Failure())
	}
	scratch, err := f.placeTemps(budget, loops, env.Arrays)
	if err != nil {
		return err
	}
	if scopes := newAliasScopes(s); scopes != nil {
		env.Annotate, env.AnnotateTable = scopes.annotate, scopes.annotateTable
	}
	if err := lower.Emit(f.b, loops, env); err != nil {
		return err
	}
	f.finish(env, scratch, declined, otherwise)
	return f.err
}

// finish writes the two ways out: with the results, and from declined, where another schedule may get its turn.
func (f *frame) finish(env lower.Env, scratch ir.Value, declined *ir.Block, otherwise *Result) {
	var args []ir.Value
	if otherwise != nil {
		for _, arg := range otherwise.Args {
			args = append(args, f.argument(arg))
		}
	}
	for _, out := range f.scop.LiveOuts {
		result := f.Func.AddParam("result", ir.Ptr)
		args = append(args, result)
		f.b.Store(f.b.Load(out.Array.Elem, env.Arrays[out.Array].Base), result)
	}
	if scratch != nil {
		rtcall.Free(f.b, scratch)
	}
	f.b.Ret(ir.Bool(true))

	declined.MoveAfter(f.b.Block())
	f.b.SetBlock(declined)
	if otherwise == nil {
		f.b.Ret(ir.Bool(false))
	} else {
		f.b.Ret(f.b.Call(otherwise.Func, args...))
	}
	if len(declined.Preds()) == 0 {
		declined.Erase()
	}
}

// setUp runs the model's steps. The size test and the limits on parameters come as early as their values allow.
func (f *frame) setUp(limit int64) {
	s, w := f.scop, f.check
	readyAt := func(e *scop.Expr, reorder bool) (step int) {
		if check.Loads(e) {
			return len(s.Setup)
		}
		for _, i := range check.Needs(s.Setup, e) {
			if !reorder || !check.CanComeFirst(s.Setup, i) {
				step = i + 1
			}
		}
		return step
	}
	tests := map[int][]*scop.Expr{}
	earliest := 0 // the cheap test goes first
	for _, test := range f.gainTests() {
		earliest = max(earliest, readyAt(test, true))
		tests[earliest] = append(tests[earliest], test)
	}
	// With monitoring, the test is left to the new function, which tells of its failure.
	if test := f.enoughTest(); test != nil && readyAt(test, true) == 0 && !check.Loads(test) && f.Failed == nil {
		f.sizeTest = test
	}
	params := map[int][]*scop.Expr{}
	for _, p := range s.ParamValues {
		at := readyAt(p, false)
		params[at] = append(params[at], p)
	}
	for i := range len(s.Setup) + 1 {
		for _, test := range tests[i] {
			if test == f.options.Gain.Expects {
				f.explain(test.String(), test)
			} else {
				f.explain(gainCheck, test)
			}
			w.RequireValue(w.Guess(s.Setup, test))
			w.Flush()
		}
		if len(params[i]) > 0 {
			f.explain("no size is huge", params[i]...)
			w.Limit(params[i], limit)
		}
		switch {
		case i == len(s.Setup):
		case s.Setup[i].Hoist != nil:
			f.explain("no size overflows")
			w.Hoist(s.Setup[i].Hoist)
		default:
			f.explain(s.Setup[i].Assumption.Text, s.Setup[i].Assumption.Exprs()...)
			w.Assume(s.Setup[i].Assumption, f.outline)
			w.Flush()
		}
	}
}

// outside returns what stands for a value defined before the region: itself, or a parameter.
func (f *frame) outside(v ir.Value) ir.Value {
	switch v := v.(type) {
	case *ir.Instr, *ir.Param:
		return f.argument(v)
	case *ir.Func:
		if v.Module() != f.Func.Module() {
			return f.adopt(v)
		}
	}
	return v
}

func (f *frame) argument(v ir.Value) ir.Value {
	if p, ok := f.params[v]; ok {
		return p
	}
	p := f.Func.AddParam("", v.Type())
	switch v := v.(type) {
	case *ir.Param:
		if p.Name = v.Name; v.Attrs.Has("noundef") {
			p.Attrs = ir.Attrs{{Key: "noundef"}}
		}
	case *ir.Instr:
		if p.Name = v.Name; v.Func() != f.scop.Func || f.region.defines(v) {
			f.err = fmt.Errorf("%w: %s is not defined before the region", ErrStale, v.Ref())
		}
	}
	f.params[v], f.Args = p, append(f.Args, v)
	return p
}

// mentions reports whether test holds for v, or for a part of it if it is a constant.
func mentions(v ir.Value, test func(ir.Value) bool) bool {
	if c, ok := v.(*ir.Const); ok {
		return slices.ContainsFunc(c.Elems(), func(part ir.Value) bool { return mentions(part, test) })
	}
	return test(v)
}

func isThreadLocal(v ir.Value) bool {
	g, ok := v.(*ir.Global)
	return ok && g.ThreadLocal != ""
}

func (f *frame) placeArrays() map[*scop.Array]lower.Storage {
	places := make(map[*scop.Array]lower.Storage, len(f.scop.Arrays))
	for _, array := range f.scop.Arrays {
		switch array.Kind {
		case scop.Scalar:
			places[array] = lower.Storage{Base: f.b.Alloca(array.Elem)}
		case scop.Memory:
			place := lower.Storage{Base: f.check.Value(array.Base), RowOffsets: array.RowOffsets}
			if mentions(array.Base, isThreadLocal) {
				place.Base = f.argument(array.Base) // the workers must use the caller's
			}
			for _, stride := range array.Strides {
				place.Strides = append(place.Strides, f.check.Eval(stride))
			}
			places[array] = place
		}
	}
	return places
}

// placeTemps ends the check by allocating the scratch arrays. It returns their block, or nil if there are none.
func (f *frame) placeTemps(budget *iset.Budget, loops *looptree.Tree, places map[*scop.Array]lower.Storage) (ir.Value, error) {
	f.explain("the scratch arrays fit in memory", f.scop.ParamValues...)
	inMemory := *f.scop
	inMemory.Arrays = slices.DeleteFunc(slices.Clone(inMemory.Arrays), func(a *scop.Array) bool { return slices.Contains(loops.Private, a) })
	temps, bytes, err := f.check.PlaceTemps(budget, &inMemory, loops.Windows)
	if err != nil || len(temps) == 0 {
		return nil, err
	}
	scratch := rtcall.Alloc(f.b, bytes)
	f.check.RequireValue(f.b.ICmp(ir.NE, scratch, ir.Zero(ir.Ptr)))
	f.check.Flush()
	for _, t := range temps {
		places[t.Array] = lower.Storage{Base: scratch, Offset: t.Offset, Strides: t.Strides}
	}
	return scratch, nil
}
